"""One stage as a service of the cluster, with its metrics and probes."""

import asyncio
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from http.server import ThreadingHTTPServer

from prometheus_client import MetricsHandler

from newsift.pipeline.stages import open_stage
from newsift_shared.backend import Backend, open_backend
from newsift_shared.bus import LostMessagesError
from newsift_shared.errors import NewsiftError
from newsift_shared.ops import metrics
from newsift_shared.ops.concurrency import first_of
from newsift_shared.ops.health import HEALTH
from newsift_shared.ops.lifecycle import Lifecycle
from newsift_shared.runner.breaker import StageBrokenError
from newsift_shared.runner.context import StageContext
from newsift_shared.runner.loop import run_stage
from newsift_shared.runner.stage import ROUTES
from newsift_shared.settings import Settings
from newsift_shared.state import LostStateError

WATCH_SECONDS = 5
LAST_SCRAPE_SECONDS = 45

log = logging.getLogger(__name__)
scraped = threading.Event()


class Probes(MetricsHandler):
    timeout = 10

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        if path == "/metrics":
            super().do_GET()
            # KEDA asks for one metric by its name, and raises no alert.
            if "name" not in query:
                scraped.set()
        elif check := {"/healthz": HEALTH.alive, "/readyz": HEALTH.ready}.get(path):
            status = HTTPStatus.OK if check() else HTTPStatus.SERVICE_UNAVAILABLE
            self.send_response(status)
            self.end_headers()
            self.wfile.write(f"{status.phrase}\n".encode())
        else:
            self.send_error(HTTPStatus.NOT_FOUND)


@contextmanager
def _probes(host: str, port: int) -> Iterator[None]:
    """Answer from threads, so that a stuck event loop is reported rather than silent."""

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

    try:
        server = Server((host, port), Probes)
    except OSError as error:
        raise NewsiftError(f"Cannot listen on {host}:{port}: {error.strerror}.") from None
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield


async def serve_stage(name: str, port: int, settings: Settings, lifecycle: Lifecycle) -> None:
    _start_series(name)
    with _probes(settings.metrics_host, port):
        try:
            await _work(name, settings, lifecycle)
        except (StageBrokenError, LostMessagesError, LostStateError) as error:
            HEALTH.serving = False
            # No batch is left to finish, so a signal need not wait.
            lifecycle.running.clear()
            metrics.HALTED.labels(name).set(1)
            if isinstance(error, LostMessagesError):
                metrics.LOST_MESSAGES.labels(name).set(error.count)
            metrics.STATE_LOST.set(isinstance(error, LostStateError))
            log.error("Halting; the metrics stay up for one more scrape. %s", error)
            # The alert needs to see why the service is about to go.
            scraped.clear()
            await asyncio.to_thread(scraped.wait, LAST_SCRAPE_SECONDS)
            raise


async def _work(name: str, settings: Settings, lifecycle: Lifecycle) -> None:
    async with open_backend(settings, max_wait=None) as backend:
        context = StageContext(name, backend, settings)
        async with open_stage(context) as stage:
            HEALTH.serving = True
            lifecycle.running.set()
            log.info("The %s is ready", name)
            await first_of(run_stage(stage, context, lifecycle.stop), _watch(name, backend))


def _start_series(name: str) -> None:
    """A series that first appears at 1 shows no increase, so its alert would miss the first."""
    for outcome in ("forwarded", "dead_letter"):
        metrics.OUTCOMES.labels(name, outcome, "")
    metrics.HALTED.labels(name)
    metrics.LOST_MESSAGES.labels(name)
    for server in ("Kafka", "Redis"):
        metrics.WAITING_CALLS.labels(server).set_function(
            partial(HEALTH.waiting_calls.__getitem__, server)
        )


async def _watch(name: str, backend: Backend) -> None:
    """Keep trying the servers: an idle stage would not notice a fault, and /readyz should."""
    while True:
        metrics.CONSUMER_LAG.labels(name).set(await backend.bus.lag(ROUTES[name][0], name))
        await backend.check()
        metrics.REDIS_MEMORY.set(await backend.state.fullness())
        # A write, since a Redis that is full or demoted still answers reads.
        await backend.state.apply([])
        await asyncio.sleep(WATCH_SECONDS)
