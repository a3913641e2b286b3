"""The whole pipeline in one process, over the data folder."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from newsift.inputs import check_inputs
from newsift.pipeline.intake import submit_inputs
from newsift.pipeline.replay import dead_letter_offsets
from newsift.pipeline.sinks import Sink
from newsift.pipeline.stages import open_stage
from newsift_crawler.frontier.queues import frontier_size
from newsift_shared.backend import Backend
from newsift_shared.bus.sqlite import SqliteBus
from newsift_shared.database import open_database, shrink
from newsift_shared.dates import DAY
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Topic
from newsift_shared.ops.concurrency import ReadWriteLock, all_of, first_of
from newsift_shared.ops.lifecycle import Lifecycle
from newsift_shared.runner.context import StageContext
from newsift_shared.runner.loop import run_stage
from newsift_shared.runner.old_ids import migrate_ids
from newsift_shared.runner.stage import ROUTES, Stage
from newsift_shared.runner.tally import INPUT_STAGE, Result
from newsift_shared.settings import Settings
from newsift_shared.state.sqlite import SqliteState

PRUNE_SECONDS = 3_600

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LocalRun:
    inputs: Sequence[str]
    out: Path | None = None
    """None is stdout."""
    rejected: Path | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    again: bool = False
    updates: Path | None = None

    @property
    def side_outputs(self) -> dict[Topic, Path | None]:
        """Give the topics that are written out only if a file is named."""
        return {Topic.REJECTED: self.rejected, Topic.UPDATES: self.updates}


async def run_locally(
    local_run: LocalRun, settings: Settings, lifecycle: Lifecycle, counts: Counter[Result]
) -> None:
    """Run until all is done, or with `settings.follow` until told to stop. Adds to `counts`."""
    settings = settings.model_copy(update={"kafka": None})
    check_inputs(local_run.inputs, local_run.columns)
    _check_outputs(local_run)
    with open_database(settings.data_dir) as db, _only_run(settings.data_dir):
        bus, state = SqliteBus(db), SqliteState(db)
        feed = Sink(bus, state, Topic.FEED, local_run.out)
        others = [Sink(bus, state, *each) for each in local_run.side_outputs.items()]
        for sink in others:
            await sink.recover()
        await migrate_ids(Backend(bus, state), settings)
        sinks = [feed, *(sink for sink in others if sink.path)]
        finished = asyncio.Event()

        async def work() -> None:
            await first_of(
                _run_stages(
                    local_run,
                    StageContext(INPUT_STAGE, Backend(bus, state), settings, counts),
                    lifecycle,
                ),
                _keep_pruning(bus, state, sinks, settings),
            )
            finished.set()

        await all_of(work(), *(sink.run(finished) for sink in sinks))
        if not settings.follow and (waiting := await frontier_size(state)):
            log.warning("%d URLs could not be fetched yet. The next run takes them up.", waiting)


async def _run_stages(local_run: LocalRun, intake: StageContext, lifecycle: Lifecycle) -> None:
    async with AsyncExitStack() as opened:
        contexts = [
            StageContext(name, intake.backend, intake.settings, intake.counts) for name in ROUTES
        ]
        stages = [await opened.enter_async_context(open_stage(context)) for context in contexts]
        lifecycle.running.set()
        stop, lock = lifecycle.stop, ReadWriteLock()
        await all_of(
            first_of(_feed_and_wait(local_run, intake, stages, stop), stop.wait()),
            *(run_stage(*pair, stop, lock) for pair in zip(stages, contexts, strict=True)),
        )


async def _feed_and_wait(
    local_run: LocalRun, intake: StageContext, stages: Sequence[Stage[Any]], stop: asyncio.Event
) -> None:
    backend = intake.backend
    # Pages left by an interrupted run go first; once marked, they are not read in again.
    left = await backend.bus.lag(Topic.PAGES, "extractor")
    while left > sum(n for result, n in intake.counts.items() if result.stage == "extractor"):
        await asyncio.sleep(0.05)
    await submit_inputs(local_run.inputs, local_run.columns, intake, local_run.again)
    while intake.settings.follow or not await _drained(backend, stages):
        await asyncio.sleep(1 if intake.settings.follow else 0.05)
    stop.set()


async def _drained(backend: Backend, stages: Sequence[Stage[Any]]) -> bool:
    """Tell whether no work is left. Upstream is read first, so work that moves is not missed."""
    if await backend.bus.lag(Topic.URLS, "crawler"):
        return False
    idle = [await stage.idle() for stage in stages if stage.idle]
    return all(idle) and not await backend.backlog()


async def _keep_pruning(
    bus: SqliteBus, state: SqliteState, sinks: Sequence[Sink], settings: Settings
) -> None:
    while True:
        await prune(bus, state, sinks, settings)
        await asyncio.sleep(PRUNE_SECONDS)


async def prune(
    bus: SqliteBus, state: SqliteState, sinks: Sequence[Sink], settings: Settings
) -> None:
    """Drop old records, but none that a sink has yet to write or that was never replayed."""
    finished = {
        Topic.REJECTED: bus.end(),
        Topic.UPDATES: bus.end(),
        Topic.DEAD_LETTER: (await dead_letter_offsets(state)).get(0, 0),
        **{sink.topic: (await sink.cursor()).offset for sink in sinks},
    }
    for topic, offset in finished.items():
        bus.prune(topic, time.time() - settings.retention * DAY, offset)
    state.prune()
    shrink(bus.db)


@contextmanager
def _only_run(data_dir: Path) -> Iterator[None]:
    try:
        lock = FileLock(data_dir / "run.lock").acquire(timeout=2)
    except Timeout:
        raise NewsiftError(
            f"Another run is using {data_dir}. Hand it work with `newsift submit`, "
            "or choose another --data-dir."
        ) from None
    with lock:
        yield


def _check_outputs(local_run: LocalRun) -> None:
    taken = {Path(name).resolve() for name in local_run.inputs if "://" not in name}
    for path in filter(None, (local_run.out, *local_run.side_outputs.values())):
        if path.is_dir():
            raise NewsiftError(f"{path} is a folder. Name a file to write.")
        if not path.parent.is_dir():
            raise NewsiftError(f"There is no folder {path.parent} to write {path.name} in.")
        if path.resolve() in taken and not path.is_char_device():
            raise NewsiftError(f"{path} is named twice. Give each output a file of its own.")
        taken.add(path.resolve())
