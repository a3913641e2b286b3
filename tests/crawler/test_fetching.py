"""The address check, robots.txt, redirects and limits. Only our own servers are dialled."""

import asyncio
import gzip
import ssl
import tracemalloc
import zlib
from contextlib import aclosing, nullcontext
from ipaddress import IPv6Address, ip_address, ip_network

import brotli
import pytest
import trustme
from hypothesis import given
from hypothesis import strategies as st
from protego import Protego

from newsift_crawler.fetcher import LINKS_AHEAD, open_fetcher
from newsift_crawler.http.address_guard import is_allowed
from newsift_crawler.http.client import MAX_REDIRECTS
from newsift_crawler.http.errors import FetchError
from newsift_crawler.http.robots import MAX_ROBOTS_BYTES, parse_robots
from newsift_shared.limits import MEGABYTE
from newsift_shared.messages import Page
from newsift_shared.urls import url_id
from tests.crawler.support import (
    ARTICLE,
    FOLLOW,
    fetch_once,
    gaps,
    in_turn,
    quick,
    reason,
    redirect,
    rss,
    sitemap,
)
from tools.fixtures.sites import Answer

HTML = ARTICLE.body.encode()
NOT_PUBLIC = [
    *("0.0.0.0", "10.1.2.3", "100.64.0.1", "127.0.0.1", "169.254.169.254", "172.16.0.1"),
    *("192.168.1.1", "192.0.0.192", "198.18.0.1", "224.0.0.1", "255.255.255.255", "168.63.129.16"),
    *("::", "::1", "fe80::1", "fec0::1", "fd00:ec2::254", "ff02::1", "::127.0.0.1", "2001::1"),
    *(
        "::ffff:100.64.0.1",
        "::ffff:0:10.0.0.1",
        "64:ff9b::10.0.0.1",
        "64:ff9b:1::1",
        "2002:7f00:1::",
    ),
]


def test_only_public_addresses_are_allowed():
    public = ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::93.184.216.34"]
    assert [each for each in NOT_PUBLIC + public if is_allowed(ip_address(each))] == public


@given(st.ip_addresses(v=4) | st.ip_addresses(network="10.0.0.0/14"))
def test_wrapping_an_address_in_ipv6_changes_nothing(address):
    allowed = [ip_network("10.1.0.0/16")]
    wrapped = [f"::ffff:{address}", f"64:ff9b::{address}", 0x2002 << 112 | int(address) << 80]
    assert {is_allowed(IPv6Address(each), allowed) for each in wrapped} == {
        is_allowed(address, allowed)
    }


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"])
async def test_our_own_server_is_refused_by_default_under_any_name(serve, name):
    site = await serve()
    assert await reason(site.url.replace("127.0.0.1", name), allow_network=[]) == "private_address"
    assert site.hits == []


@pytest.mark.parametrize("path", ["/a", "/robots.txt"])
async def test_every_redirect_is_checked(serve, network, path):
    names, dialled = network
    names["inner.test"] = [["127.0.0.2"]]
    site = await serve({path: redirect("http://inner.test/secret")})
    assert await reason(f"{site.url}/a") == "private_address"
    assert set(dialled) == {"127.0.0.1"}


async def test_a_name_that_changes_its_address_is_checked_again(serve, network):
    names, dialled = network
    names["rebind.test"] = [["127.0.0.2", "127.0.0.1"], ["127.0.0.2"]]
    site = await serve({"/robots.txt": Answer(headers={"Connection": "close"})})
    assert await reason(site.url.replace("127.0.0.1", "rebind.test")) == "private_address"
    assert (dialled, site.paths) == (["127.0.0.1"], ["/robots.txt"])


async def test_certificates_are_checked_against_the_name(serve, network, tmp_path, monkeypatch):
    network[0].update({"right.test": [["127.0.0.1"]], "wrong.test": [["127.0.0.1"]]})
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("right.test").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    site = await serve(tls=tls)
    async with open_fetcher(quick()) as fetcher:
        assert (await fetcher.fetch(site.url.replace("127.0.0.1", "right.test"))).body == HTML
        wrong = await fetcher.fetch(site.url.replace("127.0.0.1", "wrong.test"))
    assert wrong.reason == "bad_certificate"


async def test_the_user_agent_is_honest(serve):
    site = await serve()
    await fetch_once(f"{site.url}/a", quick(contact="desk@news.example"))
    agent = site.hits[-1].headers["user-agent"]
    assert agent.startswith("newsift/") and "desk@news.example" in agent


@pytest.mark.parametrize(("encoding", "path"), [("utf-8", "/caf%C3%A9"), ("latin-1", "/caf%E9")])
async def test_a_raw_location_is_requested_byte_for_byte(serve, encoding, path):
    site = await serve({"/a": redirect("/café".encode(encoding).decode("latin-1"))})
    assert (await fetch_once(f"{site.url}/a", quick())).url == site.url + path
    assert site.paths[-1] == path


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (redirect("file:///notes.txt"), "bad_redirect"),
        (redirect("mailto:a@news.example"), "bad_redirect"),
        (redirect("http://[broken"), "bad_redirect"),
        (redirect("/a"), "too_many_redirects"),
        (redirect("/"), "soft_404"),
        (Answer(status=302), "http_302"),
        (Answer(status=304), "http_304"),
        (Answer("x" * 99, drip=0.5), "timeout"),
        (Answer(headers={"Content-Length": str(17 * MEGABYTE)}), "too_large"),
        (Answer("x" * 99, headers={"Content-Type": "video/mp4"}, drip=9), "not_html"),
        (Answer(gzip.compress(HTML)[:-12], headers={"Content-Encoding": "gzip"}), "unreadable"),
        (Answer(headers={"Content-Length": "many"}), "broken_answer"),
        (rss("/b"), "not_html"),
    ],
)
async def test_useless_answers_are_named(serve, answer, expected):
    site = await serve({"/a": answer})
    assert (
        await reason(f"{site.url}/a", fetch_timeout=5 if expected == "timeout" else 30) == expected
    )
    assert len(site.hits) <= MAX_REDIRECTS + 2


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("gzip", gzip.compress(HTML) + b"<!-- cached -->"),
        ("gzip", gzip.compress(gzip.compress(HTML))),
        ("gzip", HTML),
        ("utf-8", HTML),
        ("deflate", zlib.compress(HTML)),
        ("br", brotli.compress(HTML)),
    ],
    ids=range(6),
)
async def test_content_encodings_as_servers_send_them(serve, encoding, body):
    site = await serve({"/a": Answer(body, headers={"Content-Encoding": encoding})})
    assert (await fetch_once(f"{site.url}/a", quick())).body == HTML


@pytest.mark.parametrize("encoding", ["gzip", "gzip, gzip", "br"])
async def test_a_compression_bomb_takes_little_memory(serve, encoding):
    packed = gzip.compress(bytes(MEGABYTE)) * 500
    bombs = {"gzip": packed, "gzip, gzip": gzip.compress(packed)}
    body = bombs.get(encoding) or brotli.compress(bytes(60 * MEGABYTE), quality=1)
    site = await serve({"/a": Answer(body, headers={"Content-Encoding": encoding})})
    await reason(f"{site.url}/warm-up")
    tracemalloc.start()
    assert await reason(f"{site.url}/a") == "too_large"
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * MEGABYTE


@pytest.mark.parametrize(
    ("rules", "allowed", "forbidden"),
    [
        ("\ufeffUser-agent: *\nDisallow: /", [], ["/a"]),
        (
            "User-agent: *\rDisallow: /a\rAllow: /a/b\rDisallow: /*.pdf$",
            ["/a/b", "/x.pdf?1"],
            ["/a", "/x.pdf"],
        ),
        ("User-agent: news\nUser-agent: mozilla\nDisallow: /", ["/a"], []),
        ("User-agent: *\nDisallow: /\nUser-agent: NewSift/1.0\nDisallow:", ["/a"], []),
        (
            "User-agent: newsift\n\nUser-agent: x\nDisallow: /a\nuser-agent: newsift\ndisallow: /b",
            ["/c"],
            ["/a", "/b"],
        ),
        (
            "User-agent: *\nDisallow: /p/ # note\nDisallow: /é",
            ["/p"],
            ["/x/../p/a", "/%70/a", "/%C3%A9"],
        ),
        ("User-agent: *\nDisallow: /*?", ["/a"], ["/a?x=1"]),
        ("User agent *\nDissallow: a\nDisallow: https://news.example/b", ["/c"], ["/a", "/b"]),
        ("User-agent: *\nDisallow: /a%2A\nDisallow: /*q=é$", ["/ab"], ["/a*", "/s?q=%c3%a9"]),
        (
            "User-agent: *\nDisallow: /*;jsessionid=",
            ["/a"],
            ["/a;jsessionid=12", "/;jsessionid=1/a"],
        ),
        ("User-agent: *\nDisallow: /a//$\nDisallow: /*utm_", ["/a/"], ["/a//", "/b?utm_source=x"]),
        ("<html><body>Not found</body></html>", ["/a"], []),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_robots_rules(rules, allowed, forbidden, encoding):
    robots = parse_robots(
        (rules.lstrip("\ufeff") if encoding == "utf-16" else rules).encode(encoding)
    )
    for path in allowed:
        robots.check(f"https://news.example{path}")
    for path in forbidden:
        with pytest.raises(FetchError, match="forbids"):
            robots.check(f"https://news.example{path}")


PATTERNS = st.from_regex(r"/[ab/*.]{0,5}(\?a)?\$?", fullmatch=True)


@given(
    st.lists(st.tuples(st.sampled_from(["Allow", "Disallow"]), PATTERNS), max_size=5),
    st.from_regex(r"(/[ab]{1,2}(\.a)?){1,2}/?(\?a)?", fullmatch=True),
)
def test_repairs_change_no_well_formed_rule(rules, path):
    text = "User-agent: *\n" + "".join(f"{field}: {pattern}\n" for field, pattern in rules)
    url = f"https://news.example{path}"
    allowed = Protego.parse(text).can_fetch(url, "newsift")
    with nullcontext() if allowed else pytest.raises(FetchError):
        parse_robots(text.encode()).check(url)


@pytest.mark.parametrize(("written", "delay"), [("2.5", 2.5), ("10s", 10), ("-1", 0), ("nan", 0)])
def test_crawl_delay(written, delay):
    assert parse_robots(f"User-agent: *\nCrawl-delay: {written}".encode()).delay == delay


@pytest.mark.parametrize(
    ("robots", "expected"),
    [
        (Answer("\ufeffUser-agent: *\nDisallow: /"), "robots"),
        (
            Answer(f"User-agent: *\n{'#' * 500_000}\nDisallow: /\n{'#' * MAX_ROBOTS_BYTES}"),
            "robots",
        ),
        (Answer(status=403), None),
        (redirect("/robots.txt"), None),
        (Answer(status=503), "robots_unavailable"),
    ],
)
async def test_robots_answers(serve, robots, expected):
    site = await serve({"/robots.txt": robots})
    assert await reason(f"{site.url}/a") == expected
    assert ("/a" in site.paths) == (expected is None)


async def test_a_url_may_hold_any_letter_and_its_joiners(serve):
    site = await serve()
    assert await reason(f"{site.url}/می\u200cشود a") is None
    assert site.paths[-1].endswith("%E2%80%8C%D8%B4%D9%88%D8%AF%20a")


async def test_a_fetcher_paces_concurrent_calls_and_reads_the_rules_once(serve):
    site = await serve({"/robots.txt": Answer("User-agent: *\nCrawl-delay: 0.05")})
    async with open_fetcher(quick()) as fetcher:
        await asyncio.gather(*(fetcher.fetch(f"{site.url}/{n}") for n in range(4)))
    assert len(site.hits) == 5
    assert min(gaps(site)) >= 0.05


async def test_a_fetcher_expands_listings(serve):
    home = Answer('<html><link rel="alternate" type="application/rss+xml" href="/feed"></html>')
    site = await serve({"/": home, "/feed": rss("/a", ("/old", 30), "/a")})
    async with open_fetcher(quick()) as fetcher:
        stale, page = [item async for item in fetcher.pages(site.url)]
    assert stale.reason == "stale"
    assert isinstance(page, Page) and (page.url, page.origin.source) == (f"{site.url}/a", site.url)


@pytest.mark.parametrize("path", ["/robots.txt", "/a"])
async def test_a_fetcher_tries_again_after_a_transient_failure(serve, path):
    site = await serve({path: in_turn(Answer(status=503), ARTICLE)})
    async with open_fetcher(quick()) as fetcher:
        pages = [await fetcher.fetch(f"{site.url}/{name}") for name in "ab"]
    assert [page.body for page in pages] == [HTML, HTML]


@pytest.mark.parametrize(
    ("routes", "expected"),
    [
        ({"/robots.txt": Answer(status=500)}, "robots_unavailable"),
        ({"/robots.txt": Answer("User-agent: *\nCrawl-delay: 3600")}, "host_busy"),
        ({"/a": Answer(status=429, headers={"Retry-After": "3600"})}, "host_busy"),
        ({"/a": Answer(status=500)}, "http_500"),
    ],
)
async def test_a_fetcher_answers_where_a_run_would_leave_a_url_waiting(serve, routes, expected):
    site, healthy = await serve(routes), await serve()
    healthy.routes["/moved"] = redirect(f"{site.url}/a")
    urls = [f"{site.url}/a", f"{healthy.url}/moved", f"{healthy.url}/b"]
    async with open_fetcher(quick()) as fetcher:
        *failed, page = await asyncio.gather(*map(fetcher.fetch, urls))
    assert [(each.id, each.reason) for each in failed] == [(url_id(u), expected) for u in urls[:2]]
    assert page.body == HTML


async def test_a_fetcher_answers_each_caller_that_asks_for_one_url(serve):
    site = await serve()
    async with open_fetcher(quick(**FOLLOW)) as fetcher:
        pages = await asyncio.gather(*(fetcher.fetch(f"{site.url}/a") for _ in range(3)))
    assert [page.id for page in pages] == [url_id(f"{site.url}/a")] * 3


async def test_a_listings_links_are_fetched_side_by_side_and_given_in_order(serve):
    """The first link only works once the last one has been asked for."""
    late, early = await serve(), await serve()
    late.other = lambda hit: ARTICLE if "/2" in early.paths else Answer(status=503)
    urls = [f"{late.url}/0", f"{early.url}/1", f"{early.url}/2"]
    site = await serve({"/map": sitemap(*urls)})
    async with open_fetcher(quick(retry_delay=1)) as fetcher:
        pages = [page async for page in fetcher.pages(f"{site.url}/map")]
    assert [(page.url, page.body) for page in pages] == [(url, HTML) for url in urls]


async def test_a_dead_host_costs_a_listing_one_round_of_tries(serve, network, dead_host):
    dead = dead_host()
    site = await serve({"/map": sitemap(*(f"{dead}/{n}" for n in range(200)), "/a")})
    async with open_fetcher(quick(retry_delay=0.1)) as fetcher:
        *failed, page = [page async for page in fetcher.pages(f"{site.url}/map")]
    assert [each.url for each in failed] == [f"{dead}/{n}" for n in range(200)]
    assert page.body == HTML
    assert len(network[1]) < 15


async def test_a_reader_that_stops_leaves_most_of_a_listing_unfetched(serve):
    site = await serve({"/map": sitemap(*(f"/{n}" for n in range(200)))})
    async with (
        open_fetcher(quick()) as fetcher,
        aclosing(fetcher.pages(f"{site.url}/map")) as pages,
    ):
        await anext(pages)
        await asyncio.sleep(0.3)
    assert len(site.hits) <= 2 + LINKS_AHEAD
