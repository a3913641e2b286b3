"""The effects of an outcome: a record on a topic, a seen mark, and counts."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from newsift_shared.backend import Backend
from newsift_shared.dates import DAY
from newsift_shared.messages import FeedRecord, Page, Rejected, Update, now
from newsift_shared.ops import metrics
from newsift_shared.runner import marks
from newsift_shared.runner.old_ids import carry_over
from newsift_shared.runner.records import publish_outcomes
from newsift_shared.runner.stage import Absorb, Forward, GiveUp, Outcome, Reject, WithUpdates
from newsift_shared.runner.tally import UPDATE, Result, add_to_tally, result_of
from newsift_shared.runner.yields import add_to_yields
from newsift_shared.settings import Settings
from newsift_shared.state import State

log = logging.getLogger(__name__)


def _subject(outcome: Outcome) -> str | None:
    match outcome:
        case Forward(message):
            return message.id
        case Reject(record):
            return record.id
        case GiveUp(letter):
            return letter.id
        case Absorb(updates=[update, *_]):
            return update.id
    return None


def _mark_change(outcome: Outcome, settings: Settings) -> marks.MarkChange | None:
    match outcome:
        case Forward(Page()):
            return marks.fetched
        case (
            Forward(FeedRecord() as sent)
            | WithUpdates(updates=[Update(article=FeedRecord() as sent), *_])
        ):
            return marks.settled if sent.truncated else marks.forwarded
        case Reject(Rejected(stage="enricher", reason="duplicate")):
            return marks.copied
        case Reject(Rejected(stage="extractor", reason="stale")):
            return partial(marks.too_old, settings)
        case Reject(Rejected(stage="input", reason="duplicate")):
            return marks.held_back
        case Reject(Rejected(stage="input" | "crawler"), permanent=True):
            return marks.refused
        case Reject(permanent=True):
            return marks.settled
        case Reject(Rejected(stage="classifier" | "enricher")) | GiveUp():
            return marks.failed
        case Reject():
            return marks.reopened
    return None


@dataclass(frozen=True)
class StageContext:
    """What the runner lends a stage: its backend, and ways to emit outcomes."""

    stage: str
    backend: Backend
    settings: Settings
    counts: Counter[Result] = field(default_factory=Counter)
    """What this process has done."""

    @property
    def state(self) -> State:
        return self.backend.state

    async def backlog(self) -> int:
        return await self.backend.backlog()

    async def emit(self, outcomes: Sequence[Outcome]) -> None:
        """Publish, mark and count outcomes that belong to no batch, such as a fetch's."""
        outcomes = await publish_outcomes(self.backend.bus, self.stage, outcomes)
        await self.mark(outcomes)
        await self.count(outcomes)

    async def mark(self, outcomes: Sequence[Outcome]) -> None:
        pairs = [(_subject(each), _mark_change(each, self.settings)) for each in outcomes]
        changes = [(subject, change) for subject, change in pairs if subject and change]
        await marks.change_marks(self.state, self.settings, changes)
        for outcome in outcomes:
            if isinstance(outcome, Forward) and isinstance(record := outcome.message, FeedRecord):
                url = record.origin.submitted_url or record.url
                await carry_over(self.state, self.settings, record.id, url)

    async def count(self, outcomes: Sequence[Outcome]) -> None:
        results = [result_of(self.stage, outcome) for outcome in outcomes]
        for outcome, result in zip(outcomes, results, strict=True):
            _observe(outcome, result)
        results += [Result(self.stage, UPDATE, u.kind) for each in outcomes for u in each.updates]
        await self.add(Counter(results))
        await add_to_yields(self.state, outcomes)

    async def add(self, results: Counter[Result]) -> None:
        self.counts.update(results)
        await add_to_tally(self.state, self.stage, +results)


def _observe(outcome: Outcome, result: Result) -> None:
    metrics.OUTCOMES.labels(*result).inc()
    subject = _subject(outcome)
    fields = {"id": subject, **result._asdict()}
    if isinstance(outcome, GiveUp):
        log.error("Dead letter %s: %s", subject, outcome.letter.error, extra=fields)
    elif subject:
        log.info("%s", result.outcome, extra=fields)
    if isinstance(outcome, Forward):
        metrics.LAST_FORWARDED.labels(result.stage).set_to_current_time()
        message = outcome.message
        if isinstance(message, FeedRecord) and message.fetched_at:
            waited = (now() - message.fetched_at).total_seconds()
            # A page from an archive was fetched long before it was handed to us.
            if 0 <= waited < DAY:
                metrics.END_TO_END_SECONDS.observe(waited)
