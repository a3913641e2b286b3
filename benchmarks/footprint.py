"""Memory and processor time of the four services on real pages: python -m benchmarks.footprint.

The resource requests in k8s/ come from these figures.
"""

import signal
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from pathlib import Path
from urllib.parse import quote, urlsplit

import lxml.html
import psutil
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.data import data_path
from newsift.inputs import read_input
from newsift_shared.limits import MEGABYTE
from newsift_shared.messages import Page
from tools import servers
from tools.cluster import Cluster, Service, open_cluster


@contextmanager
def serving(bodies: Mapping[str, bytes]) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200 if self.path in bodies else 404)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(bodies.get(self.path, b""))

        def log_message(self, format: str, *args: object) -> None:
            """Keep requests off the terminal."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def usage(service: Service) -> tuple[float, float]:
    """Give the resident megabytes and the processor seconds of a service and its workers."""
    process = psutil.Process(service.process.pid)
    memory = seconds = 0.0
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            memory += each.memory_info().rss / MEGABYTE
            seconds += sum(each.cpu_times()[:4])
    return memory, seconds


def outcomes(service: Service, *kinds: str) -> float:
    families = text_string_to_metric_families(service.get("/metrics") or "")
    return sum(
        sample.value
        for family in families
        for sample in family.samples
        if sample.name == "newsift_outcomes_total" and sample.labels["outcome"] in kinds
    )


def drained(services: Sequence[Service], urls: int) -> bool:
    handled = [outcomes(each, "forwarded", "rejected", "dead_letter") for each in services]
    handed = [urls, *(outcomes(each, "forwarded") for each in services[:-1])]
    return all(done >= given for done, given in zip(handled, handed, strict=True))


def measure(cluster: Cluster, urls: Sequence[str], parse_ms: float) -> None:
    services = cluster.start_all()
    (cluster.folder / "urls.txt").write_text("\n".join(urls))
    idle = [usage(service) for service in services]
    peaks = [memory for memory, _ in idle]
    cluster.newsift("submit", str(cluster.folder / "urls.txt"))
    while all(service.ready() for service in services) and not drained(services, len(urls)):
        peaks = [max(peak, usage(each)[0]) for peak, each in zip(peaks, services, strict=True)]
        time.sleep(1)
    print(f"{len(urls)} URLs. Parsing one page with lxml takes {parse_ms:.1f} ms.")
    print("stage       idle MB  peak MB  CPU ms per URL  times the parse")
    for service, (memory, seconds), peak in zip(services, idle, peaks, strict=True):
        spent = (usage(service)[1] - seconds) * 1000 / len(urls)
        print(f"{service.stage:11}{memory:8.0f}{peak:9.0f}{spent:16.1f}{spent / parse_ms:17.1f}")


def main(limit: int | None) -> None:
    items = islice(read_input(str(data_path("pages/test.warc.gz"))), limit)
    bodies = {
        quote(f"/{number}{urlsplit(page.url or '').path}"): page.body
        for number, page in enumerate(items)
        if isinstance(page, Page) and page.body
    }
    started = time.process_time()
    for body in bodies.values():
        lxml.html.document_fromstring(body)
    parse_ms = (time.process_time() - started) * 1000 / len(bodies)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        kafka = servers.kafka_server(folder / "kafka", servers.free_port(), servers.free_port())
        redis = servers.redis_server(folder / "redis", servers.free_port())
        for server in (kafka, redis):
            server.start()
            stack.callback(server.stop, signal.SIGKILL)
        site = stack.enter_context(serving(bodies))
        addresses = kafka.address, f"redis://{redis.address}"
        with open_cluster(folder, *addresses, partitions=6, group_timeout=30) as cluster:
            measure(cluster, [site + path for path in bodies], parse_ms)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else None)
