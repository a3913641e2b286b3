from contextlib import AsyncExitStack
from functools import partial
from ipaddress import ip_address

import httpcore2
import pytest

from newsift_crawler.http import address_guard
from newsift_crawler.http.errors import ErrorKind, FetchError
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


@pytest.fixture
def network(monkeypatch):
    """Names resolve as the test says, and a connection to anywhere but 127.0.0.1 is only noted."""
    names, dialled = {}, []
    connect = httpcore2.AnyIOBackend.connect_tcp

    async def resolve(host):
        answers = names.get(host) or [[host]]
        try:
            return [*map(ip_address, answers.pop(0) if answers[1:] else answers[0])]
        except ValueError:
            raise FetchError("dns", "No such name.", ErrorKind.UNREACHABLE) from None

    async def dial(self, host, *more):
        dialled.append(host)
        if host != "127.0.0.1":
            raise httpcore2.ConnectError
        return await connect(self, host, *more)

    monkeypatch.setattr(address_guard, "resolve", resolve)
    monkeypatch.setattr(httpcore2.AnyIOBackend, "connect_tcp", dial)
    return names, dialled
