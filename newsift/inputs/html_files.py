"""Saved pages: HTML, and the MHTML of a browser's "single file"."""

import email.errors
import email.parser
import re

from newsift.inputs.files import OpenFile
from newsift.inputs.items import TOO_LARGE, Item, refusal, web_url
from newsift_shared.gzip_reader import DamagedError
from newsift_shared.limits import MAX_PAGE_BYTES
from newsift_shared.messages import Origin, Page
from newsift_shared.urls import text_id, url_id

HTML_SUFFIXES = (".html", ".htm", ".xhtml")
MHTML_SUFFIXES = (".mhtml", ".mht")
HTML_TAG = re.compile(rb"<(?:!doctype\s+html|html|head|body|article)[\s>]", re.IGNORECASE)
# Among the header lines that the file starts with.
MHTML_TYPE = re.compile(rb"(?i)(?:(?:[\w-]+:|[ \t]).*\n)*?content-type:\s*multipart/related")
# The page comes before its pictures, and quoted-printable takes three bytes for one.
MAX_MHTML_BYTES = 4 * MAX_PAGE_BYTES


def is_html(file: OpenFile) -> bool:
    return file.suffix in HTML_SUFFIXES or bool(
        file.start.startswith(b"<") and HTML_TAG.search(file.head)
    )


def is_mhtml(file: OpenFile) -> bool:
    return file.suffix in MHTML_SUFFIXES or bool(MHTML_TYPE.match(file.start))


def read_saved_page(file: OpenFile) -> Item:
    try:
        if is_mhtml(file):
            return _read_mhtml(file)
        return html_page(file.name, file.stream.read(MAX_PAGE_BYTES + 1))
    except DamagedError as damage:
        return refusal(file.name, "damaged", f"{file.name} {damage}.")


def _read_mhtml(file: OpenFile) -> Item:
    try:
        message = email.parser.BytesParser().parsebytes(file.stream.read(MAX_MHTML_BYTES).lstrip())
        parts = list(message.walk())
    except RecursionError:
        raise DamagedError("nested too deeply") from None
    page = next((part for part in parts if "html" in part.get_content_type()), None)
    body = page.get_payload(decode=True) if page else None
    if page is None or not isinstance(body, bytes):
        return refusal(file.name, "not_html", f"{file.name} holds no HTML page.")
    unclosed = email.errors.CloseBoundaryNotFoundDefect
    charset = page.get_content_charset()
    return html_page(
        file.name,
        body,
        # A long header is folded over several lines.
        web_url(re.sub(r"\r?\n\s*", "", str(page["Content-Location"]))),
        f"text/html; charset={charset[:40]}" if charset else None,
        page is parts[-1] and any(isinstance(each, unclosed) for each in message.defects),
    )


def html_page(
    source: str,
    body: bytes,
    url: str | None = None,
    content_type: str | None = None,
    truncated: bool = False,
) -> Item:
    if len(body) > MAX_PAGE_BYTES:
        return refusal(source, "too_large", f"{source} {TOO_LARGE}.", url)
    if not body.strip():
        return refusal(source, "empty", f"{source} is empty.", url)
    return Page(
        # The page names its own encoding to the extractor. For an id, any fixed reading will do.
        id=url_id(url) if url else text_id(body.decode("latin-1")),
        url=url,
        origin=Origin(submitted_url=url, source=source),
        content_type=content_type,
        body=body,
        truncated=truncated,
        from_file=True,
    )
