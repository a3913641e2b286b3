"""The pages of a WARC archive. A damaged record is reported and the next one is looked for."""

import io
import re
from collections.abc import Callable, Iterator
from datetime import datetime

from warcio.statusandheaders import StatusAndHeadersParser

from newsift.inputs.files import OpenFile
from newsift.inputs.http_bodies import decode_body
from newsift.inputs.items import TOO_LARGE, Item, refusal, web_url
from newsift_shared.dates import read_date
from newsift_shared.gzip_reader import DamagedError
from newsift_shared.limits import MAX_PAGE_BYTES, MEGABYTE
from newsift_shared.messages import Origin, Page
from newsift_shared.urls import url_id

RECORD_START = re.compile(rb"WARC/\d\.\d+\s*$")
RECORD_END = re.compile(rb"\r\n\r\n(?=WARC/\d\.\d+\r\n[\w-]+:|\Z)")
MAX_HEADER_BYTES = 65_536
# A page at the limit, with its HTTP headers and chunk sizes.
MAX_BLOCK_BYTES = MAX_PAGE_BYTES + MEGABYTE
PAGE_TYPES = ("text/html", "application/xhtml+xml", "")
# Requests, notes and DNS answers are the archive's bookkeeping, not attempts at a page.
PAGE_RECORDS = ("response", "resource", "conversion", "revisit")
HEADERS = StatusAndHeadersParser([], verify=False)

Headers = Callable[[str], str]
"""Gives a header's value by its name, and "" for one that is missing."""


class Unusable(Exception):
    """Carries a record's rejection reason and its cause in words."""


class _Archive:
    """A stream that takes back what a record's overstated length has swallowed."""

    def __init__(self, file: OpenFile) -> None:
        self.stream, self.limit, self.taken_back = file.stream, file.limit, io.BytesIO()

    def read(self, size: int) -> bytes:
        data = self.taken_back.read(size)
        return data + self.stream.read(size - len(data))

    def readline(self, size: int = MAX_HEADER_BYTES) -> bytes:
        line = self.taken_back.readline(size)
        return line if line.endswith(b"\n") else line + self.stream.readline(size - len(line))

    def take_back(self, data: bytes) -> None:
        data += self.taken_back.read()
        # Record after record may do this, so it counts against the limit on unpacking.
        self.limit.unpacked += len(data)
        self.limit.check()
        self.taken_back = io.BytesIO(data)


def read_warc(file: OpenFile) -> Iterator[Item]:
    archive, number, lost = _Archive(file), 0, False
    while True:
        url = None
        try:
            line = archive.readline()
            if not line:
                return
            if not RECORD_START.search(line[-16:]):
                if line.strip() and not lost:
                    raise DamagedError("followed by something that is no record")
                continue
            number, lost = number + 1, False
            record = _record_headers(archive)
            url = record("WARC-Target-URI").strip("<> ")
            block, short = _block(archive, record)
            if record("WARC-Type").lower() in PAGE_RECORDS and url.lower().startswith("http"):
                yield _page(record, url, block, short, file.name)
        except DamagedError as damage:
            if not lost:
                # Between two records, the damage has taken the next one's start.
                place = f"record {number}" if url is not None else f"the part after record {number}"
                yield refusal(file.name, "damaged", f"{file.name}, {place} {damage}.", url)
            lost = True
        except Unusable as unusable:
            reason, cause = unusable.args
            yield refusal(file.name, reason, f"{file.name}, record {number} {cause}.", url)


def _parse(lines: bytes) -> tuple[str, Headers]:
    """Give the status code and the headers."""
    parsed = HEADERS.parse(io.BytesIO(lines))
    return parsed.get_statuscode(), lambda name: parsed.get_header(name) or ""


def _record_headers(archive: _Archive) -> Headers:
    lines = b"WARC\n"
    while (line := archive.readline()).strip():
        lines += line
        if len(lines) > MAX_HEADER_BYTES:
            raise DamagedError("damaged")
    if not line:
        raise DamagedError("cut off")
    return _parse(lines)[1]


def _block(archive: _Archive, record: Headers) -> tuple[bytes, bool]:
    """Read a record's content, and tell whether it is shorter than stated.

    Of a huge one, just enough is kept to know that it is.
    """
    stated = record("Content-Length")
    if not re.fullmatch(r"[0-9]{1,15}", stated):
        raise DamagedError("damaged: it states no length")
    block = archive.read(min(int(stated), MAX_BLOCK_BYTES + 1))
    left = int(stated) - len(block)
    while left and (skipped := archive.read(min(left, MEGABYTE))):
        left -= len(skipped)
    after = archive.readline(2)
    after += b"" if after.strip() else archive.readline(2)
    ends_well = not left and not after.strip()
    if ends_well and b"\nWARC/" not in block:
        return block, False
    # The length may be wrong. If no record comes next, this one's end is searched for.
    following = archive.readline()
    if ends_well and (not following or RECORD_START.match(following)):
        archive.take_back(following)
        return block, False
    read = block + after + following + archive.readline()
    if len(block) > MAX_BLOCK_BYTES or not (end := RECORD_END.search(read)):
        archive.take_back(read[len(block) :])
        raise DamagedError("cut off" if left else "damaged: it does not end where it says")
    archive.take_back(read[end.end() :])
    return read[: end.start()], end.start() < int(stated)


def _page(record: Headers, written_url: str, block: bytes, short: bool, source: str) -> Page:
    kind, headers, sent = record("WARC-Type").lower(), record, block
    if not (url := web_url(written_url)):
        raise Unusable("bad_url", "has no usable URL")
    if kind == "revisit":
        raise Unusable("revisit", "has no page of its own: it refers to an earlier capture")
    if kind == "response" and block.startswith(b"HTTP/"):
        end = re.search(rb"\r?\n\r?\n", block)
        start = end.end() if end else len(block)
        (status, headers), sent = _parse(block[: min(start, MAX_HEADER_BYTES)]), block[start:]
        if status != "200":
            code = status if re.fullmatch(r"[1-5][0-9][0-9]", status) else "error"
            raise Unusable(f"http_{code}", f"is an answer with status {status[:20]}")
    content_type = headers("Content-Type")[:200]
    media_type = content_type.partition(";")[0].strip().lower()
    is_text = kind == "conversion" and media_type == "text/plain"
    if media_type not in PAGE_TYPES and not is_text:
        raise Unusable("not_html", f"holds {media_type}")
    if (body := decode_body(sent, headers)) is None:
        raise Unusable("damaged", "has a body that cannot be unpacked")
    if len(block) > MAX_BLOCK_BYTES or len(body.data) > MAX_PAGE_BYTES:
        raise Unusable("too_large", TOO_LARGE)
    fetched = read_date(record("WARC-Date"))
    # The first segment of a split record holds only the page's start.
    marked = record("WARC-Truncated") or record("WARC-Segment-Number")
    return Page(
        id=url_id(url),
        url=url,
        origin=Origin(submitted_url=url, source=source),
        fetched_at=fetched if isinstance(fetched, datetime) else None,
        content_type=content_type or None,
        body=None if is_text else body.data,
        text=body.data.decode(errors="replace") if is_text else None,
        truncated=short or bool(marked) or not body.whole,
        from_file=True,
    )
