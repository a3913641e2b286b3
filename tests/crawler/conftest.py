from contextlib import AsyncExitStack
from functools import partial

import pytest

from newsift_shared.backend import Backend
from newsift_shared.bus.sqlite import SqliteBus
from newsift_shared.database import open_database
from newsift_shared.state.sqlite import SqliteState
from tests.crawler.support import ARTICLE, closed_port, crawling
from tools.fixtures.sites import Answer, Site, serving


@pytest.fixture
async def serve():
    """Start a site that has no robots.txt, and an article at every other path."""
    async with AsyncExitStack() as stack:

        async def start(routes=(), other=ARTICLE, **options):
            site = Site({"/robots.txt": Answer(status=404), **dict(routes)}, other)
            return await stack.enter_async_context(serving(site, **options))

        yield start


@pytest.fixture
def dead_host():
    holders = []

    def make():
        holder, url = closed_port()
        holders.append(holder)
        return url

    yield make
    for holder in holders:
        holder.close()


@pytest.fixture
def folder(tmp_path):
    with open_database(tmp_path / "folder") as db:
        yield Backend(SqliteBus(db), SqliteState(db))


@pytest.fixture
def crawl(folder):
    """Start a crawler on the data folder. Starting another is a restart, or a second replica."""
    return partial(crawling, folder)


@pytest.fixture
def crawl_on_each_state(folder, state):
    return partial(crawling, Backend(folder.bus, state))
