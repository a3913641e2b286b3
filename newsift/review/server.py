"""Running the page: the listening socket, the web server, and the work beside it."""

import asyncio
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn

from newsift.review.context import PageContext
from newsift.review.guard import Guard, require_token
from newsift.review.views import build_app
from newsift_shared.errors import NewsiftError
from newsift_shared.ops.concurrency import first_of
from newsift_shared.ops.lifecycle import Lifecycle
from newsift_shared.settings import Settings


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The command handles signals, as it does for every other long run."""
        yield


async def serve(
    settings: Settings, port: int, lifecycle: Lifecycle, announce: Callable[[str], None]
) -> None:
    with _listen(settings, port) as listener:
        context = PageContext.open(settings)
        # No access log: the first request may carry the token in its URL.
        config = uvicorn.Config(
            Guard(build_app(context), settings),
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            server_header=False,
            limit_concurrency=200,
            timeout_graceful_shutdown=2,
        )
        server = _Server(config)

        async def run() -> None:
            serving = asyncio.create_task(server.serve([listener]))
            await first_of(lifecycle.stop.wait(), asyncio.wait([serving]))
            server.should_exit = True
            await serving

        lifecycle.running.set()
        announce(_address(listener))
        context.explainer.warm_up()
        await first_of(run(), context.follower.run())


def _listen(settings: Settings, port: int) -> socket.socket:
    host = settings.review_host
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        require_token(str(address[0]), settings)
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise NewsiftError(
            f"Cannot listen on {host}:{port}: {cause}. Try another --port or --review-host."
        ) from None


def _address(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{shown}]:{port}/" if ":" in shown else f"http://{shown}:{port}/"
