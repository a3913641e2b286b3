"""`newsift watch`: standing queries."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from newsift.cli.app import group
from newsift.cli.options import ENCODER_FLAGS, PLACE_FLAGS, ColumnOption, with_settings
from newsift.cli.progress import log_for_people
from newsift.cli.status import on_backend
from newsift.cli.terminal import plain, say, stdout, write_json_line
from newsift.inputs import parse_overrides
from newsift_shared.backend import Backend, open_backend
from newsift_shared.bus import Bus
from newsift_shared.errors import NewsiftError
from newsift_shared.settings import Settings

if TYPE_CHECKING:
    from newsift_enricher.watches.store import Watch

watches = group("watch", "Follow companies and subjects through the feed.", "For an LLM")

# A subject has each article encoded again, which takes fifty times as long as its terms.
PREVIEW_RECORDS, PREVIEW_ENCODED = 10_000, 300
PREVIEW_LINES, FAULTS_SHOWN = 20, 20


@watches.command()
@with_settings(*PLACE_FLAGS, *ENCODER_FLAGS)
def add(
    settings: Settings,
    name: Annotated[str, typer.Argument(help="It replaces any watch of this name.")],
    term: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TEXT",
            help="Whole words to find. With capitals, a name; a final * allows any ending. "
            "Repeatable.",
        ),
    ] = None,
    about: Annotated[
        str | None, typer.Option(metavar="TEXT", help="A subject, matched by meaning.")
    ] = None,
    without: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Words that rule an article out. Repeatable."),
    ] = None,
    min_score: Annotated[
        float | None, typer.Option(help="How near to --about an article must be, from 0 to 1.")
    ] = None,
    preview: Annotated[
        int | None,
        typer.Option(
            min=0,
            metavar="N",
            help=f"Try it on the feed's last N records: {PREVIEW_RECORDS:,}, "
            f"or {PREVIEW_ENCODED} with --about.",
        ),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the preview.")] = False,
) -> None:
    """Mark the articles that hold a term or are about a subject, and show what would have matched."""
    from newsift_enricher.watches.store import new_watch, put_watches
    from newsift_enricher.watches.subjects import with_vectors

    log_for_people()
    asked = new_watch(
        name=name, terms=term or [], about=about, without=without or [], min_score=min_score
    )
    (watch,) = with_vectors([asked], settings)
    usual = PREVIEW_ENCODED if about else PREVIEW_RECORDS

    async def work() -> None:
        async with open_backend(settings) as backend:
            if not dry_run:
                is_new = await put_watches(backend.state, [watch])
                say(f"{'Added' if is_new else 'Replaced'} the watch {watch.name}.")
            if preview != 0:
                await _preview(watch, backend.bus, preview or usual, settings)

    asyncio.run(work())


async def _preview(watch: "Watch", bus: Bus, count: int, settings: Settings) -> None:
    from newsift.briefing.stored import newest_records
    from newsift_enricher.reading import Reading
    from newsift_enricher.watches.matching import Watchlist
    from newsift_shared.ops.concurrency import parallel_map

    records, total = await newest_records(bus, count)
    if not records:
        say("The feed is empty, so there is nothing to try it on yet.")
        return
    watchlist = Watchlist([watch], settings)
    results = parallel_map(lambda record: (record, watchlist.match(Reading(record))), records)
    matched = await asyncio.to_thread(lambda: [(r, found[0]) for r, found in results if found])
    among = f"last {len(records):,} of {total:,}" if total > count else f"{len(records):,}"
    say(f"It would have matched {len(matched):,} of the {among} stored articles.")
    for record, match in matched[:PREVIEW_LINES]:
        evidence = [*match.terms, *([] if match.score is None else [f"{match.score:.2f}"])]
        line = plain(record.title or record.text[:80]) + plain(f"  [{', '.join(evidence)}]", "bold")
        stdout.print(line + plain(f"  {record.url or record.id}", "dim"), soft_wrap=True)
    if len(matched) > PREVIEW_LINES:
        say(f"Those are the newest {PREVIEW_LINES}.")


@watches.command("import")
@with_settings(*PLACE_FLAGS, *ENCODER_FLAGS)
def import_watches(
    settings: Settings,
    file: Annotated[
        str, typer.Argument(help="A table with name, and terms or about; perhaps without. Or -.")
    ],
    column: ColumnOption = None,
) -> None:
    """Add the watches of a table, each in place of any of its name."""
    from newsift.inputs.watch_rows import read_watches
    from newsift_enricher.watches.store import put_watches
    from newsift_enricher.watches.subjects import with_vectors

    log_for_people()
    read, faults = read_watches(file, parse_overrides(column))
    for fault in faults[:FAULTS_SHOWN]:
        say(fault, "yellow")
    if not read:
        raise NewsiftError(f"{file} holds no watch that can be used.")
    ready = with_vectors(read, settings)

    async def work() -> int:
        async with open_backend(settings) as backend:
            return await put_watches(backend.state, ready)

    added = asyncio.run(work())
    say(f"Added {_count(added)}, and replaced {len(ready) - added:,}.")
    if faults:
        raise NewsiftError(f"{len(faults):,} more could not be used.")


@watches.command("list")
@with_settings(*PLACE_FLAGS)
def list_all(
    settings: Settings,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON Lines, which `watch import` reads.")
    ] = False,
) -> None:
    """Show the watches."""
    from newsift_enricher.watches.store import list_watches

    shown = {"name", "terms", "about", "without", "min_score"}

    async def work(backend: Backend) -> None:
        if not (stored := await list_watches(backend.state)):
            say("There are no watches yet. Add one with `newsift watch add NAME --term TEXT`.")
        elif as_json:
            for watch in stored:
                write_json_line(watch.model_dump_json(include=shown).encode())
        else:
            stdout.out("\n".join(plain(_described(watch)).plain for watch in stored))

    on_backend(settings, work)


@watches.command()
@with_settings(*PLACE_FLAGS)
def remove(
    settings: Settings, names: Annotated[list[str], typer.Argument(metavar="NAME...")]
) -> None:
    """Remove watches. The records that they have marked stay as they are."""
    from newsift_enricher.watches.store import remove_watches

    async def work(backend: Backend) -> None:
        found = await remove_watches(backend.state, names)
        say(f"Removed {_count(sum(found))}.")
        if unknown := [name for name, known in zip(names, found, strict=True) if not known]:
            raise NewsiftError(f"There is no watch {', '.join(unknown)}.")

    on_backend(settings, work)


def _described(watch: "Watch") -> str:
    parts: dict[str, Sequence[object]] = {
        "terms": watch.terms,
        "about": [watch.about] if watch.about else [],
        "min score": [watch.min_score] if watch.min_score else [],
        "without": watch.without,
    }
    filled = (f"{part}: {'; '.join(map(str, values))}" for part, values in parts.items() if values)
    return "  ".join([watch.name, *filled])


def _count(number: int) -> str:
    return f"{number:,} watch{'' if number == 1 else 'es'}"
