"""The Sources view: how each is doing; adding, importing and removing them."""

import asyncio
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.responses import Response

from newsift.inputs.sources import read_sources
from newsift.review.context import Flash, PageContext, filters_of, form_of, one_page
from newsift.review.follower import TROUBLED
from newsift_crawler.sources.registry import (
    SourceReport,
    add_sources,
    find_source,
    migrate_sources,
    remove_sources,
    source_reports,
)
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Origin

MAX_ADDED = 10_000
MAX_SHOWN_FAULTS = 5
MAX_NAME_CHARACTERS = 60
ORDER = (*TROUBLED, "silent", "new", "healthy")


async def listing(context: PageContext, request: Request, **values: Any) -> Response:
    async with context.backend() as backend:
        reports = [report async for report in source_reports(backend.state)]
    context.follower.sources = Counter(report.health for report in reports)
    filters = filters_of(request, "q", "state")
    found = [report for report in reports if _matches(report, **filters)]
    found.sort(key=lambda report: (ORDER.index(report.health), report.source.shown))
    shown, pager = one_page(request, found)
    values = {"typed": {}, "reports": shown, "order": ORDER, "filters": filters, **pager, **values}
    return await context.page(request, "sources.html", **values)


def _matches(report: SourceReport, q: str = "", state: str = "") -> bool:
    about = " ".join([report.source.shown, *report.source.origin.tags])
    return state in ("", report.health) and q.casefold() in about.casefold()


async def add(context: PageContext, request: Request) -> Response:
    async with request.form(max_files=1, max_fields=10) as form:
        typed = {name: str(form.get(name, "")) for name in ("urls", "tags")}
        files = {"The list": typed["urls"].encode()}
        if isinstance(upload := form.get("file"), UploadFile) and upload.filename:
            files[upload.filename] = await upload.read()
    tags = [tag.strip() for tag in typed["tags"].split(",") if tag.strip()]
    try:
        given, faults = await asyncio.to_thread(_read, files, tags, context.settings.encoding)
    except NewsiftError as error:
        notices = [Flash(str(error), bad=True)]
        return await listing(context, request, status=400, typed=typed, notices=notices)
    async with context.backend() as backend:
        await migrate_sources(backend.state)
        added = await add_sources(backend.state, given)
    known = f" {len(given) - added:,} of those given were there already." * (added < len(given))
    if more := len(faults[MAX_SHOWN_FAULTS:]):
        faults[MAX_SHOWN_FAULTS:] = [f"{more:,} more lines name no source."]
    told = Flash(f"Added {added:,} source{'s' * (added != 1)}.{known}")
    return context.done("/sources", told, *(Flash(fault, bad=True) for fault in faults))


def _read(
    files: dict[str, bytes], tags: list[str], encoding: str | None
) -> tuple[list[tuple[str, Origin]], list[str]]:
    """Read what was sent as files of their own. Nothing typed is ever taken for a path."""
    with tempfile.TemporaryDirectory() as folder:
        paths = {
            Path(folder, _file_name(name)): data for name, data in files.items() if data.strip()
        }
        for path, data in paths.items():
            path.write_bytes(data)
        return read_sources([*map(str, paths)], tags, encoding, MAX_ADDED)


def _file_name(given: str) -> str:
    """Keep the name, whose ending helps to tell the format, and which errors quote."""
    kept = "".join(each if each.isalnum() or each in " .-" else "_" for each in given)
    return kept[-MAX_NAME_CHARACTERS:].lstrip(".") or "upload"


async def remove(context: PageContext, request: Request) -> Response:
    source_id = (await form_of(request)).get("id", "")
    async with context.backend() as backend:
        await migrate_sources(backend.state)
        if (source := await find_source(backend.state, source_id)) is None:
            return context.done("/sources", Flash("That source is gone already."))
        await remove_sources(backend.state, [source.url])
    told = f"Removed {source.shown}. Links that are queued already are still fetched."
    return context.done("/sources", Flash(told))
