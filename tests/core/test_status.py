"""`newsift status` reads one queue after another, while work moves between them."""

from itertools import pairwise
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from newsift.cli.status import waiting_work
from newsift_crawler.frontier.queues import ALL_JOBS

PLACES = ["crawler", ALL_JOBS, "extractor", "classifier", "enricher"]


@pytest.mark.parametrize(("start", "end"), list(pairwise(PLACES)))
async def test_work_that_moves_on_just_before_it_is_counted_is_not_missed(start, end):
    place = start

    async def count(name):
        nonlocal place
        place = end if name == start else place
        return int(name == place)

    bus = SimpleNamespace(lag=lambda topic, stage: count(stage))
    lags, frontier = await waiting_work(
        SimpleNamespace(
            bus=bus, state=SimpleNamespace(get=AsyncMock(return_value=[None]), size=count)
        )
    )
    assert frontier + sum(lags.values()) == 1
