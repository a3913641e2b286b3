"""Pages on loopback, a fifth of them copies and URL variants."""

import random
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import quote, urlsplit

HOSTS = 4


class Original(NamedTuple):
    path: str
    html: bytes


@contextmanager
def serve_corpus(originals: Sequence[Original], rng: random.Random) -> Iterator[dict[str, int]]:
    """Give each URL, shuffled, with the number of the original that it shows."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            number = self.path.split("/")[1]
            body = originals[int(number)].html if number.isdigit() else b""
            self.send_response(HTTPStatus.OK if body else HTTPStatus.NOT_FOUND)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            """Keep requests off the terminal."""

    with ExitStack() as servers:
        sites = []
        for host in range(1, HOSTS + 1):
            server = servers.enter_context(ThreadingHTTPServer((f"127.0.0.{host}", 0), Handler))
            threading.Thread(target=server.serve_forever, daemon=True).start()
            servers.callback(server.shutdown)
            sites.append(f"http://127.0.0.{host}:{server.server_port}")

        def url(number: int, site: int) -> str:
            path = quote(urlsplit(originals[number].path).path)
            return f"{sites[site % HOSTS]}/{number}{path}"

        urls = [(url(number, number), number) for number in range(len(originals))]
        for turn, number in enumerate(rng.sample(range(len(originals)), len(originals) // 4)):
            elsewhere, here = url(number, number + 1), url(number, number)
            urls.append(
                ((elsewhere, f"{here}?view=full", f"{here}?utm_source=x")[turn % 3], number)
            )
        # Copies stay near their originals, so that replicas race for them.
        urls.sort(key=lambda pair: pair[1] + rng.uniform(0, 20))
        yield dict(urls)
