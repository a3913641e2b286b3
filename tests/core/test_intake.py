"""A backfill leaves room for live news, but does not wait for stages that have not started."""

import asyncio
import json

import pytest

from newsift.pipeline import intake
from newsift_shared.backend import open_backend
from newsift_shared.limits import BACKFILL_BACKLOG
from newsift_shared.messages import Topic
from newsift_shared.runner.context import StageContext
from newsift_shared.settings import Settings

ROWS = 2 * BACKFILL_BACKLOG


@pytest.fixture
async def submitting(tmp_path):
    table = tmp_path / "rows.jsonl"
    table.write_text("".join(json.dumps({"text": f"Report {n}"}) + "\n" for n in range(ROWS)))
    settings = Settings(data_dir=tmp_path / "data")
    async with open_backend(settings) as backend:
        yield (
            backend,
            intake.submit_inputs([str(table)], {}, StageContext("input", backend, settings)),
        )


async def test_a_backfill_never_gets_far_ahead_of_the_stages(submitting):
    backend, submit = submitting
    task, taken, backlogs = asyncio.create_task(submit), 0, []
    async with backend.bus.subscribe(Topic.PAGES, "extractor") as subscription:
        while taken < ROWS:
            await asyncio.sleep(0.3)
            backlogs.append(await backend.backlog())
            batch = await subscription.poll(100, 1)
            await subscription.commit(batch, [])
            taken += len(batch)
    await task
    assert max(backlogs) < BACKFILL_BACKLOG + intake.BATCH_ITEMS


async def test_a_modest_file_does_not_wait_for_stages_that_never_moved(submitting, monkeypatch):
    backend, submit = submitting
    monkeypatch.setattr(intake, "STALL_SECONDS", 0)
    await asyncio.wait_for(submit, 60)
    assert await backend.backlog() == ROWS
