"""The labelled web pages, as the pipeline reads them."""

from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from benchmarks.data import data_path
from newsift.inputs import read_input
from newsift_shared.messages import Page


def real_pages(split: str) -> Iterator[Page]:
    for archive in sorted(data_path("pages").glob(f"{split}*.warc.gz")):
        yield from (item for item in read_input(str(archive)) if isinstance(item, Page))


def write_warc(path: Path, pages: Iterable[Page]) -> Path:
    with path.open("wb") as file:
        writer = WARCWriter(file)
        for page in pages:
            headers = [("Content-Type", page.content_type or "text/html")]
            http = StatusAndHeaders("200 OK", headers, protocol="HTTP/1.1")
            payload = BytesIO(page.body or b"")
            writer.write_record(
                writer.create_warc_record(page.url, "response", payload, http_headers=http)
            )
    return path
