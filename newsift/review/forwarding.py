"""The enricher's part in the page: forwarding on a person's word, and dry runs for Try.

Both use the stage itself, so its claims keep an article from the feed a second time.
"""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing, suppress
from math import inf

from filelock import FileLock, Timeout

from newsift.pipeline.stages import open_stage
from newsift_shared.backend import Backend
from newsift_shared.bus import Record
from newsift_shared.messages import Article, Relevance, Topic
from newsift_shared.ops.concurrency import all_of
from newsift_shared.runner.context import StageContext
from newsift_shared.runner.loop import run_stage
from newsift_shared.runner.stage import Outcome
from newsift_shared.settings import Settings
from newsift_shared.state import Entry, Expected, State, Write

STAGE = "enricher"
LOOK_SECONDS = 0.1


async def forward(backend: Backend, article: Article, relevance: Relevance) -> None:
    """Send an article past the classifier. It keeps the model's score."""
    decided = article.replace(relevance=relevance.replace(decided_by="person"))
    await backend.bus.publish([Record(Topic.RELEVANT, decided.id, decided.encode())])


async def enrich_forwarded(backend: Backend, settings: Settings) -> None:
    """In a data folder that no run is using, take what people forwarded on to the feed."""
    lock = FileLock(settings.data_dir / "run.lock", timeout=0)
    with suppress(Timeout):
        if not await _only_forwards_wait(backend):
            return
        # Let go again while the models load: a run that starts waits only briefly for the lock.
        lock.acquire()
        lock.release()
        context = StageContext(STAGE, backend, settings)
        async with open_stage(context) as stage:
            with lock:
                if await _only_forwards_wait(backend):
                    stop = asyncio.Event()
                    await all_of(run_stage(stage, context, stop), _stop_when_done(backend, stop))


async def _only_forwards_wait(backend: Backend) -> bool:
    """What an interrupted run has left is the next run's, which may have other settings."""
    found = False
    async with aclosing(backend.bus.read(Topic.RELEVANT)) as deliveries:
        async for delivery in deliveries:
            try:
                relevance = Article.model_validate_json(delivery.value).relevance
            except ValueError:
                return False
            if not (found := relevance is not None and relevance.decided_by == "person"):
                break
    return found


async def _stop_when_done(backend: Backend, stop: asyncio.Event) -> None:
    while await backend.bus.lag(Topic.RELEVANT, STAGE):
        await asyncio.sleep(LOOK_SECONDS)
    stop.set()


class ReadOnlyState(State):
    """Reads another State, and drops every write."""

    in_memory = networked = False

    def __init__(self, state: State) -> None:
        self._state = state

    async def get(self, keys: Sequence[str]) -> list[bytes | None]:
        return await self._state.get(keys)

    async def peek(
        self, queue: str, limit: int, low: float = -inf, high: float = inf
    ) -> list[Entry]:
        return await self._state.peek(queue, limit, low, high)

    async def size(self, queue: str) -> int:
        return await self._state.size(queue)

    async def apply(self, writes: Sequence[Write], expect: Expected | None = None) -> bool:
        return True


async def dry_run(backend: Backend, settings: Settings, article: Article) -> Outcome:
    """Give what the enricher would do with an article now. Nothing is stored."""
    context = StageContext(STAGE, Backend(backend.bus, ReadOnlyState(backend.state)), settings)
    async with open_stage(context) as stage:
        (outcome,) = await stage.process([article])
        return await stage.claim(article, outcome, "dry run") if stage.claim else outcome
