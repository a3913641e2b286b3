"""Pages on loopback, a fifth of them copies and URL variants."""

import random
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from newsift.demo.server import serve_pages

HOSTS = 4


class Original(NamedTuple):
    path: str
    html: bytes


@contextmanager
def serve_corpus(originals: Sequence[Original], rng: random.Random) -> Iterator[dict[str, int]]:
    """Give each URL, shuffled, with the number of the original that it shows."""

    def find(path: str) -> tuple[str, bytes] | None:
        number = path.split("/")[1]
        return ("text/html", originals[int(number)].html) if number.isdigit() else None

    with ExitStack() as servers:
        hosts = (f"127.0.0.{host}" for host in range(1, HOSTS + 1))
        sites = [servers.enter_context(serve_pages(find, host)) for host in hosts]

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
