"""The pages of a WARC archive. A damaged record is reported and the next one is looked for."""

import io
import re
from collections.abc import Iterator
from datetime import datetime

import httpx2
from warcio.bufferedreaders import ChunkedDataReader
from warcio.statusandheaders import StatusAndHeaders, StatusAndHeadersParser

from newsift.inputs.files import OpenFile
from newsift.inputs.items import TOO_LARGE, Item, refusal
from newsift_shared.dates import read_date
from newsift_shared.gzip_reader import DamagedError
from newsift_shared.limits import MAX_PAGE_BYTES, MEGABYTE
from newsift_shared.messages import Origin, Page
from newsift_shared.urls import is_web_url, url_id

RECORD_START = re.compile(rb"WARC/\d\.\d+\s*$")
MAX_HEADER_BYTES = 65_536
# A page at the limit, with its HTTP headers and chunk sizes.
MAX_BLOCK_BYTES = MAX_PAGE_BYTES + MEGABYTE
PAGE_TYPES = ("text/html", "application/xhtml+xml", "")
HEADERS = StatusAndHeadersParser([], verify=False)


class Unusable(Exception):
    """Carries a record's rejection reason and its cause in words."""


def read_warc(file: OpenFile) -> Iterator[Item]:
    number, lost = 0, False
    while True:
        url = None
        try:
            line = file.stream.readline(MAX_HEADER_BYTES)
            if not line:
                return
            if not RECORD_START.search(line[-16:]):
                if line.strip() and not lost:
                    raise DamagedError("followed by something that is no record")
                continue
            number, lost = number + 1, False
            record = _headers(file.stream)
            url = (record.get_header("WARC-Target-URI") or "").strip("<> ")
            block = _block(file.stream, record)
            if page := _page(record, url, block, file.name):
                yield page
        except DamagedError as damage:
            if not lost:
                # Between two records, the damage has taken the next one's start.
                place = f"record {number}" if url is not None else f"the part after record {number}"
                yield refusal(file.name, "damaged", f"{file.name}, {place} {damage}.", url)
            lost = True
        except Unusable as unusable:
            reason, cause = unusable.args
            yield refusal(file.name, reason, f"{file.name}, record {number} {cause}.", url)


def _headers(stream: io.BufferedIOBase) -> StatusAndHeaders:
    lines = bytearray(b"WARC\n")
    while (line := stream.readline(MAX_HEADER_BYTES)).strip():
        lines += line
        if len(lines) > MAX_HEADER_BYTES:
            raise DamagedError("damaged")
    if not line:
        raise DamagedError("cut off")
    return HEADERS.parse(io.BytesIO(lines))


def _block(stream: io.BufferedIOBase, record: StatusAndHeaders) -> bytes:
    """Read a record's content, and keep just enough of a huge one to know that it is."""
    stated = record.get_header("Content-Length") or ""
    if not re.fullmatch(r"[0-9]{1,15}", stated):
        raise DamagedError("damaged: it states no length")
    block = stream.read(min(int(stated), MAX_BLOCK_BYTES + 1))
    left = int(stated) - len(block)
    while left and (skipped := stream.read(min(left, MEGABYTE))):
        left -= len(skipped)
    if left:
        raise DamagedError("cut off")
    if stream.readline(2).strip():
        raise DamagedError("damaged: it does not end where it says")
    return block


def _page(record: StatusAndHeaders, url: str, block: bytes, source: str) -> Page | None:
    kind = (record.get_header("WARC-Type") or "").lower()
    # Requests, notes and DNS answers are the archive's bookkeeping, not attempts at a page.
    if kind not in ("response", "resource", "conversion") or not url.lower().startswith("http"):
        return None
    if not is_web_url(url):
        raise Unusable("bad_url", "has no usable URL")
    content, headers = io.BytesIO(block), record
    if kind == "response" and block.startswith(b"HTTP/"):
        headers = HEADERS.parse(io.BytesIO(block[:MAX_HEADER_BYTES]))
        end = re.search(rb"\r?\n\r?\n", block)
        content.seek(end.end() if end else len(block))
        if (status := headers.get_statuscode()) != "200":
            code = status if re.fullmatch(r"[1-5][0-9][0-9]", status) else "error"
            raise Unusable(f"http_{code}", f"is an answer with status {status[:20]}")
    content_type = (headers.get_header("Content-Type") or "")[:200]
    media_type = content_type.partition(";")[0].strip().lower()
    is_text = kind == "conversion" and media_type == "text/plain"
    if media_type not in PAGE_TYPES and not is_text:
        raise Unusable("not_html", f"holds {media_type}")
    if len(block) > MAX_BLOCK_BYTES or len(body := _body(content, headers)) > MAX_PAGE_BYTES:
        raise Unusable("too_large", TOO_LARGE)
    fetched = read_date(record.get_header("WARC-Date") or "")
    return Page(
        id=url_id(url),
        url=url,
        origin=Origin(submitted_url=url, source=source),
        fetched_at=fetched if isinstance(fetched, datetime) else None,
        content_type=content_type or None,
        body=None if is_text else body,
        text=body.decode(errors="replace") if is_text else None,
        from_file=True,
    )


def _body(content: io.BytesIO, headers: StatusAndHeaders) -> bytes:
    """Undo chunking and compression, stopping just past the size limit."""
    chunked = "chunked" in (headers.get_header("Transfer-Encoding") or "").lower()
    sent: bytes = (ChunkedDataReader(content) if chunked else content).read()
    encoding = headers.get_header("Content-Encoding")
    # Some archivers unpack the body and leave the header.
    if not encoding or not encoding.isascii() or sent.lstrip(b"\xef\xbb\xbf \r\n\t")[:1] == b"<":
        return sent
    stated = {"Content-Encoding": encoding.lower().replace("x-gzip", "gzip")}
    body = bytearray()
    try:
        for part in httpx2.Response(200, headers=stated, content=iter([sent])).iter_bytes():
            body += part
            if len(body) > MAX_PAGE_BYTES:
                break
    except httpx2.DecodingError:
        raise Unusable("damaged", f"has a body that is not valid {encoding[:20]}") from None
    return bytes(body)
