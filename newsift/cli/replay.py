"""`newsift dead-letters` and `newsift rejected`."""

import asyncio
import re
from collections import Counter
from collections.abc import AsyncIterator
from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer
from pydantic_core import to_json

from newsift.cli.app import group
from newsift.cli.options import MODEL_FLAGS, PLACE_FLAGS, with_settings
from newsift.cli.status import on_backend
from newsift.cli.terminal import say, write_json_line
from newsift.pipeline import replay
from newsift_shared.backend import Backend
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Rejected, now
from newsift_shared.settings import Settings
from newsift_shared.settings.classifier import ClassifierSettings

VERDICT_FLAGS = (*MODEL_FLAGS, *ClassifierSettings.model_fields)
UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks", "": "days"}

dead_letters = group("dead-letters", "Messages that newsift failed on.", "Look and mend")
rejected = group("rejected", "Inputs that were turned away, and why.", "Look and mend")


def _moment(text: str) -> datetime:
    try:
        if age := re.fullmatch(r"(\d{1,5}(?:\.\d+)?) ?([mhdw]?)", text.strip().lower()):
            return now() - timedelta(**{UNITS[age[2]]: float(age[1])})
        moment = datetime.fromisoformat(text)
    except (ValueError, OverflowError):
        raise typer.BadParameter(
            "give an age such as 12h or 7d, or a date such as 2026-03-25"
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


Since = Annotated[
    datetime | None,
    typer.Option(
        parser=_moment, metavar="WHEN", help="Only since then: 12h, 7d, or a date or time in UTC."
    ),
]
Reasons = Annotated[
    list[str] | None,
    typer.Option(
        "--reason", metavar="CODE", help="Only this reason, such as not_news. Repeatable."
    ),
]


def _say_replayed(count: int, what: str, settings: Settings) -> None:
    next_step = "" if settings.kafka or not count else " `newsift run` takes them up."
    say(f"{count:,} {what} queued again.{next_step}")


@dead_letters.command("list")
@with_settings(*PLACE_FLAGS)
def list_dead_letters(settings: Settings) -> None:
    """Print the dead letters that have not been replayed, as JSON Lines."""

    async def work(backend: Backend) -> None:
        async for _, letter in replay.dead_letters(backend):
            write_json_line(letter.model_dump_json(exclude={"payload"}).encode())

    on_backend(settings, work)


@dead_letters.command("replay")
@with_settings(*PLACE_FLAGS)
def replay_dead_letters(settings: Settings) -> None:
    """Send each dead letter back to the stage that failed on it."""

    async def work(backend: Backend) -> None:
        _say_replayed(await replay.replay_dead_letters(backend), "dead letters", settings)

    on_backend(settings, work)


@rejected.command("list")
@with_settings(*PLACE_FLAGS)
def list_rejected(settings: Settings, since: Since = None, reasons: Reasons = None) -> None:
    """Print rejected records as JSON Lines. `newsift tail rejected` has their articles too."""

    async def work(backend: Backend) -> None:
        async for record in replay.rejects(backend, since, reasons or ()):
            write_json_line(record.model_dump_json(exclude={"article"}).encode())

    on_backend(settings, work)


@rejected.command("replay")
@with_settings(*PLACE_FLAGS, "remember", *VERDICT_FLAGS)
def replay_rejected(
    settings: Settings,
    context: typer.Context,
    since: Since = None,
    reasons: Reasons = None,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Queue nothing; print each with the verdict it would get."),
    ] = False,
) -> None:
    """Have kept articles judged again, and the URLs of other rejects fetched again."""
    given = [name for name in VERDICT_FLAGS if context.params[name]]
    if given and not dry_run:
        judge = "newsift serve classifier" if settings.kafka else "newsift run"
        raise NewsiftError(
            f"Here --{given[0].replace('_', '-')} only works with --dry-run. "
            f"Give it to `{judge}`, which judges what is replayed."
        )

    async def work(backend: Backend) -> None:
        counts: Counter[str] = Counter()

        async def usable() -> AsyncIterator[Rejected]:
            async for record in replay.replayable_rejects(backend, settings, since, reasons or ()):
                way = "kept" if record.article else "url" if replay.can_be_fetched(record) else ""
                counts[way] += 1
                if way:
                    yield record

        if dry_run:
            await _preview(usable(), settings)
        else:
            sender = await replay.RejectReplay.open(backend)
            async for record in usable():
                await sender.send(record)
            _say_replayed(counts["kept"] + counts["url"], "articles", settings)
        if counts["url"]:
            say(f"{counts['url']:,} {'would be' if dry_run else 'will be'} fetched again.")
        if counts[""]:
            say(f"{counts['']:,} left nothing to replay. Give their inputs again, with --again.")

    on_backend(settings, work)


async def _preview(kept: AsyncIterator[Rejected], settings: Settings) -> None:
    from newsift_classifier.model import load_relevance

    model = await asyncio.to_thread(load_relevance, settings)
    count = passing = 0
    async for record in kept:
        if record.article is None:
            continue
        verdict = await asyncio.to_thread(model.judge, record.article)
        line = record.model_dump(mode="json", exclude={"article"})
        line["now"] = {
            "relevant": verdict.relevant,
            "reason": verdict.reason,
            **verdict.relevance.model_dump(),
        }
        write_json_line(to_json(line))
        count, passing = count + 1, passing + verdict.relevant
    say(f"{count:,} articles would be judged again. With these settings, {passing:,} would pass.")
