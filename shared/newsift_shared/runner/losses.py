"""Noticing that Kafka has lost a topic, and opening the way for what was lost to come again."""

import asyncio
import json
import logging
from collections.abc import Mapping

from newsift_shared.bus import LostMessagesError
from newsift_shared.bus.kafka import KafkaBus
from newsift_shared.messages import Topic
from newsift_shared.runner import marks
from newsift_shared.runner.stage import OFFSET_KEYS
from newsift_shared.runner.tally import read_tally
from newsift_shared.settings import Settings
from newsift_shared.state import Delete, Put, State, Write
from newsift_shared.state.redis import RedisState

TOPICS_KEY = "topics"
NEWER_THAN_V1 = (Topic.UPDATES, Topic.BACKFILL)
# A broker may hear of a new topic a moment after the one that created it.
CONFIRM_SECONDS = 2

log = logging.getLogger(__name__)


async def keep_topics(bus: KafkaBus, state: RedisState, settings: Settings) -> None:
    """Create the topics that the cluster never had. One that it had and has lost is an error."""
    for wait in (0, CONFIRM_SECONDS):
        await asyncio.sleep(wait)
        known, ids = await _known_topics(state), await bus.topic_ids()
        if not (lost := [each for each in known if _is_lost(known[each], ids.get(each))]):
            break
    else:
        loss = f"The topic {settings.prefix}.{lost[0]} has been deleted, with all that it held."
        if not settings.skip_lost:
            advice = "Start one service once with --skip-lost, and submit what is missing again."
            raise LostMessagesError(f"{loss} {advice}", len(lost))
        log.error("%s Going on without it.", loss)
        await reopen_unfinished(state, settings)
        # Forgotten before they are created, so that a running service takes no alarm.
        writes: list[Write] = [Delete(OFFSET_KEYS[each]) for each in lost if each in OFFSET_KEYS]
        await state.apply([*writes, _noting({t: known[t] for t in known if t not in lost})])
    if len(ids) < len(Topic):
        await bus.create_topics()
        ids = await bus.topic_ids()
    if ids != known or lost:
        await state.apply([_noting(ids)])


async def reopen_unfinished(state: RedisState, settings: Settings) -> None:
    """Open the marks of all pages that have no verdict yet, since any of them may be lost."""
    async for keys in state.scan(marks.mark_key("")):
        ids = [key.removeprefix(marks.mark_key("")) for key in keys]
        await marks.change_marks(state, settings, [(each, marks.lost) for each in ids])


async def _known_topics(state: State) -> dict[Topic, str]:
    (value,) = await state.get([TOPICS_KEY])
    if value is None and await read_tally(state):
        # Release 0.1.0 has worked here, and kept no note.
        return {each: "" for each in Topic if each not in NEWER_THAN_V1}
    noted = json.loads(value or "{}")
    return {each: noted[each] for each in Topic if each in noted}


def _is_lost(known_id: str, present_id: str | None) -> bool:
    return present_id is None or "" != known_id != present_id != ""


def _noting(ids: Mapping[Topic, str]) -> Put:
    return Put(TOPICS_KEY, json.dumps(ids).encode())
