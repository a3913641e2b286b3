"""Saved pages, alone or in a folder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from newsift.inputs.files import OpenFile
from newsift.inputs.items import TOO_LARGE, Item, refusal
from newsift_shared.gzip_reader import DamagedError
from newsift_shared.limits import MAX_PAGE_BYTES
from newsift_shared.messages import Origin, Page
from newsift_shared.urls import text_id

HTML_SUFFIXES = (".html", ".htm", ".xhtml")
HTML_TAG = re.compile(rb"<(?:!doctype\s+html|html|head|body|article)[\s>]", re.IGNORECASE)


def is_html(file: OpenFile) -> bool:
    return file.suffix in HTML_SUFFIXES or bool(
        file.start.startswith(b"<") and HTML_TAG.search(file.head)
    )


def read_html(file: OpenFile, source: str) -> Item:
    try:
        body = file.stream.read(MAX_PAGE_BYTES + 1)
    except DamagedError as damage:
        return refusal(source, "damaged", f"{source} {damage}.")
    if len(body) > MAX_PAGE_BYTES:
        return refusal(source, "too_large", f"{source} {TOO_LARGE}.")
    if not body.strip():
        return refusal(source, "empty", f"{source} is empty.")
    # The page names its own encoding to the extractor. For an id, any fixed reading will do.
    page_id = text_id(body.decode("latin-1"))
    return Page(id=page_id, origin=Origin(source=source), body=body, from_file=True)


def files_under(folder: Path) -> Iterator[Path]:
    """List files in a fixed order, without hidden ones or what a browser saved beside a page."""

    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=refuse):
        extras = {f"{Path(name).stem}_files" for name in names}
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in extras)
        paths = (Path(parent, name) for name in sorted(names) if name[0] != ".")
        yield from filter(Path.is_file, paths)
