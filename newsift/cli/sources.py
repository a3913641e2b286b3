"""`newsift sources`: the feeds, sitemaps and sites that are polled."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table

from newsift.cli.app import group
from newsift.cli.options import PLACE_FLAGS, with_settings
from newsift.cli.progress import log_for_people
from newsift.cli.terminal import plain, say, stdout, write_json_line
from newsift_crawler.credentials import Access, parse_headers
from newsift_shared import limits
from newsift_shared.backend import open_backend, open_existing_backend
from newsift_shared.dates import format_date
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Origin
from newsift_shared.settings import Settings
from newsift_shared.state import State
from newsift_shared.urls import origin_of

if TYPE_CHECKING:
    from newsift_crawler.sources.registry import SourceReport

sources = group("sources", "Manage the feeds, sitemaps and sites that are polled.", "Look and mend")

Given = Annotated[
    list[str], typer.Argument(metavar="SOURCE...", help="URLs, OPML files, lists of URLs, or -.")
]
STYLES = {
    "healthy": "green",
    "failing": "red",
    "blocked": "red",
    "empty": "yellow",
    "silent": "yellow",
}


@sources.command()
@with_settings(*PLACE_FLAGS, "encoding")
def add(
    settings: Settings,
    given: Given,
    tag: Annotated[
        list[str] | None, typer.Option(help="A tag for these sources' articles. Repeatable.")
    ] = None,
    header: Annotated[
        list[str] | None,
        typer.Option(
            metavar='"NAME: VALUE"',
            help="A header for requests to this source's own origin. Repeatable.",
        ),
    ] = None,
) -> None:
    """Add feeds, sitemaps or home pages. One that is there already gains the tags and headers."""
    from newsift_crawler.sources.registry import add_sources

    tagged, faults = _read(given, tag or [], settings.encoding)
    access = _access([url for url, _ in tagged], header) if header else None

    async def work(state: State) -> None:
        added = await add_sources(state, tagged, access=access)
        known = f"; {len(tagged) - added:,} already there" if added < len(tagged) else ""
        poller = "The crawler" if settings.kafka else "`newsift run --follow`"
        say(f"Added {_count(added)}{known}. {poller} polls them.")

    _on_state(settings, work, create=True)
    if faults:
        raise typer.Exit(1)


@sources.command()
@with_settings(*PLACE_FLAGS)
def remove(settings: Settings, given: Given) -> None:
    """Stop polling sources. Links that are queued already are still fetched."""
    from newsift_crawler.sources.registry import remove_sources

    urls = [url for url, _ in _read(given)[0]]

    async def work(state: State) -> None:
        found = await remove_sources(state, urls)
        say(f"Removed {_count(sum(found))}.")
        if unknown := [url for url, known in zip(urls, found, strict=True) if not known]:
            more = f" and {len(unknown) - 1:,} more" if unknown[1:] else ""
            raise NewsiftError(f"Not among the sources: {unknown[0]}{more}.")

    _on_state(settings, work)


@sources.command("list")
@with_settings(*PLACE_FLAGS)
def list_sources(
    settings: Settings,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
) -> None:
    """Show each source's state, and how many links it gave and how many were forwarded."""
    from newsift_crawler.sources.registry import source_reports

    async def work(state: State) -> None:
        reports = sorted([each async for each in source_reports(state)], key=lambda r: r.source.url)
        if not reports:
            say("There are no sources yet. Add one with `newsift sources add URL`.")
        elif as_json:
            for report in reports:
                write_json_line(json.dumps(_as_record(report), ensure_ascii=False).encode())
        else:
            _show(reports)

    _on_state(settings, work)


def _on_state(
    settings: Settings, work: Callable[[State], Awaitable[None]], create: bool = False
) -> None:
    from newsift_crawler.sources.registry import migrate_sources

    async def main() -> None:
        async with (open_backend if create else open_existing_backend)(settings) as backend:
            await migrate_sources(backend.state)
            await work(backend.state)

    asyncio.run(main())


def _read(
    names: Sequence[str], tags: Sequence[str] = (), encoding: str | None = None
) -> tuple[list[tuple[str, Origin]], list[str]]:
    from newsift.inputs.sources import read_sources

    log_for_people()
    found, faults = read_sources(names, tags, encoding)
    for fault in faults:
        say(fault, "yellow")
    return found, faults


def _access(urls: Sequence[str], lines: Sequence[str]) -> Access:
    origin, *others = set(map(origin_of, urls))
    if others:
        raise NewsiftError("--header would go to several sites. Add the sources of one at a time.")
    return Access(origin=origin, headers=parse_headers(lines))


def _count(number: int) -> str:
    return f"{number:,} source{'' if number == 1 else 's'}"


def _as_record(report: "SourceReport") -> dict[str, object]:
    source = report.source
    times = {
        "polled_at": source.polled_at,
        "new_link_at": source.new_link_at,
        "next_poll_at": report.next_poll_at,
    }
    return {
        "url": source.shown,
        "state": report.health,
        "links": source.links,
        "forwarded": report.yielded.forwarded,
        "rejected": report.yielded.rejected,
        "tags": source.origin.tags,
        "problem": report.problem,
        **{name: at and format_date(datetime.fromtimestamp(at, UTC)) for name, at in times.items()},
    }


def _show(reports: Sequence["SourceReport"]) -> None:
    table = Table("state", box=None, pad_edge=False)
    for name in ("links", "forwarded", "last new"):
        table.add_column(name, justify="right", no_wrap=True)
    table.add_column("source", overflow="fold")
    for report in reports:
        source = report.source
        about = plain(source.shown) + plain(
            "".join(f" #{tag}" for tag in source.origin.tags), "dim"
        )
        table.add_row(
            plain(report.health, STYLES.get(report.health, "")),
            f"{source.links:,}",
            f"{report.yielded.forwarded:,}",
            _ago(source.new_link_at),
            about + "\n" + plain(report.problem, "dim") if report.problem else about,
        )
    if stdout.is_terminal:
        stdout.print(table)
        return
    # In a pipe, a URL must stay on one line for grep.
    options = stdout.options.update(width=2 * limits.MAX_URL_CHARACTERS)
    for line in stdout.render_lines(table, options, pad=False):
        stdout.out("".join(segment.text for segment in line).rstrip())


def _ago(moment: float | None) -> str:
    if moment is None:
        return "never"
    seconds = time.time() - moment
    size, unit = (
        (86_400, "d") if seconds > 172_800 else (3600, "h") if seconds > 7200 else (60, "min")
    )
    return f"{seconds // size:.0f} {unit} ago"
