"""Fetching through a real tinyproxy on loopback."""

import asyncio
import signal
import ssl

import pytest
import trustme

from newsift_crawler.frontier.queues import frontier_size
from newsift_crawler.http.errors import FetchError
from newsift_crawler.http.proxy import check_target, warn_once
from newsift_shared.errors import NewsiftError
from newsift_shared.settings import load_settings
from tests.crawler.support import reason, redirect
from tests.support import require
from tools import servers

# It may ask for loopback alone, whatever a test does.
CONFIG = """Port {port}
Listen 127.0.0.1
BasicAuth ann horse
LogLevel Connect
LogFile "requests"
Filter "hosts"
FilterDefaultDeny Yes
"""


@pytest.fixture(autouse=True)
def fresh_warnings():
    warn_once.cache_clear()


@pytest.fixture
def proxy(tmp_path):
    port = servers.free_port()
    (tmp_path / "config").write_text(CONFIG.format(port=port))
    (tmp_path / "hosts").write_text("^127\\.0\\.0\\.1$\n")
    server = servers.Server(tmp_path, port, [require("tinyproxy"), "-d", "-c", "config"])
    server.start()
    yield server
    server.stop(signal.SIGKILL)


def requests_to(proxy):
    return (proxy.folder / "requests").read_text()


@pytest.fixture(params=["http", "https"])
async def site(request, serve, proxy, tmp_path, monkeypatch):
    if request.param == "http":
        yield await serve()
        return
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    yield await serve(tls=tls)
    # The site's side of a tunnel closes only once the proxy's has.
    proxy.stop(signal.SIGKILL)
    await asyncio.sleep(0.05)


@pytest.mark.parametrize("variable", ["NEWSIFT_PROXY", "HTTPS_PROXY"])
async def test_pages_come_through_the_proxy_with_a_login_from_the_environment(
    crawl, proxy, site, monkeypatch, variable
):
    monkeypatch.setenv(variable, f"http://ann:horse@{proxy.address}")
    flags = {} if variable == "NEWSIFT_PROXY" else {"proxy": proxy.address}
    site.routes["/a"] = redirect("/b")
    async with crawl(**flags) as crawler:
        await crawler.drain(f"{site.url}/a", f"{site.url}/c")
        assert await crawler.fetched() == ["b", "c"]
    assert site.url.partition("//")[2] in requests_to(proxy)
    assert not any("proxy-authorization" in hit.headers for hit in site.hits)


async def test_a_target_that_is_not_public_never_reaches_the_proxy(proxy, site):
    login = f"ann:horse@{proxy.address}"
    assert await reason(f"{site.url}/a", proxy=login, allow_network=[]) == "private_address"
    assert site.url.partition("//")[2] not in requests_to(proxy)


async def test_nor_does_the_target_of_a_redirect(proxy, site, network):
    network[0]["inner.test"] = [["127.0.0.1", "127.0.0.2"]]
    site.routes["/a"] = redirect("http://inner.test/")
    assert await reason(f"{site.url}/a", proxy=f"ann:horse@{proxy.address}") == "private_address"
    assert "inner.test" not in requests_to(proxy)


@pytest.mark.parametrize("host", ["wiki", "wiki.corp", "db.internal.", "a.localhost", "127.0.0.1."])
async def test_a_name_that_only_the_proxy_can_look_up_must_look_public(network, host):
    await check_target("news.example", [])
    with pytest.raises(FetchError, match="local name"):
        await check_target(host, [])


@pytest.mark.parametrize(("login", "fault"), [("", "login"), ("ann:x@", "login"), ("", "reached")])
async def test_a_fault_of_the_proxy_is_named_and_loses_no_url(
    crawl, proxy, site, dead_host, caplog, login, fault
):
    async with crawl(proxy=login + proxy.address if fault == "login" else dead_host()) as crawler:
        await crawler.drain(f"{site.url}/a", f"{site.url}/b")
        assert await frontier_size(crawler.state) == 2
    assert [fault in line for line in caplog.messages] == [True]
    async with crawl(proxy=f"ann:horse@{proxy.address}") as crawler:
        await crawler.drain()
        assert sorted(await crawler.fetched()) == ["a", "b"]


async def test_a_tunnel_that_the_proxy_forbids_is_rejected(proxy, network):
    assert (
        await reason("https://news.test/a", proxy=f"ann:horse@{proxy.address}") == "proxy_refused"
    )


async def test_a_proxy_in_the_environment_is_not_used_and_that_is_said_once(
    serve, monkeypatch, caplog
):
    unused, site = await serve(), await serve()
    monkeypatch.setenv("HTTPS_PROXY", unused.url)
    monkeypatch.setenv("HTTP_PROXY", unused.url)
    assert [await reason(f"{site.url}/{name}") for name in "ab"] == [None, None]
    assert unused.hits == []
    assert ["HTTPS_PROXY is set but not used" in line for line in caplog.messages] == [True]


@pytest.mark.parametrize("url", ["socks5://ann:horse@host:1", "http://ann:horse/1@host", "http://"])
def test_a_bad_proxy_is_named_without_its_password(url):
    with pytest.raises(NewsiftError, match="proxy: ") as raised:
        load_settings(proxy=url)
    assert "horse" not in str(raised.value)
