"""Serves the sample site on loopback. Its dates count back from today, so they stay fresh."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from threading import Event

from jinja2 import Environment, PackageLoader, StrictUndefined

from newsift.demo.server import serve_pages

FEED_PATH, SPANISH_FEED_PATH = "/feed.xml", "/es/feed.xml"
ROBOTS = "User-agent: *\nDisallow: /subscribers/\n"
HTML = "text/html; charset=utf-8"


@dataclass(frozen=True)
class SamplePage:
    path: str
    kind: str
    """What the page is, as its writer meant it. The pipeline never sees this."""
    template: str
    title: str
    hours_old: int
    language: str = "en"
    corrected: bool = False


PAGES = (
    SamplePage("/news/storm-closes-port-alder-harbour", "news", "storm",
               "Storm closes Port Alder harbour and cuts power to 18,000 homes", 2),
    SamplePage("/news/ferry-crew-rescued-as-storm-shuts-harbour", "news", "storm_rescue",
               "Seven rescued from ferry as storm shuts Port Alder harbour", 3),
    SamplePage("/politics/council-approves-tram-line", "news", "tram",
               "Council approves $240 million tram line after nine-hour debate", 5),
    SamplePage("/business/norvane-to-close-battery-plant", "news", "plant",
               "Norvane to close Kestrel Bay battery plant, cutting 620 jobs", 7),
    SamplePage("/health/measles-outbreak-closes-schools", "news", "measles",
               "Measles outbreak closes two schools as cases rise to 31", 9),
    SamplePage("/wire/tram-line-wins-council-vote", "syndicated copy", "tram_copy",
               "Port Alder tram line wins council vote", 6),
    SamplePage("/opinion/the-tram-is-the-easy-part", "editorial", "editorial",
               "Our view: the tram is the easy part", 10),
    SamplePage("/food/smoked-haddock-chowder", "recipe", "recipe",
               "Smoked haddock chowder for a stormy night", 12),
    SamplePage("/business/", "section front", "section", "Business", 14),
    SamplePage("/video/waves-top-the-sea-wall", "video", "video",
               "Watch: waves top the sea wall at Gull Point", 15),
    SamplePage("/subscribers/morning-briefing", "forbidden by robots.txt", "briefing",
               "Your morning briefing", 16),
)  # fmt: skip
SPANISH = SamplePage(
    "/es/temporal-deja-sin-luz-a-port-alder", "news", "storm_spanish",
    "Un temporal deja sin luz a 18.000 hogares y obliga a cerrar el puerto de Port Alder", 1, "es",
)  # fmt: skip
CORRECTED = replace(
    PAGES[3], title="CORRECTED: Norvane to close Kestrel Bay battery plant, cutting 260 jobs",
    corrected=True,
)  # fmt: skip


def render_site(base: str, corrected: bool = False) -> dict[str, tuple[str, str]]:
    """Give the content type and the text of every path, before or after one page's correction."""
    pages = [CORRECTED if corrected and each.path == CORRECTED.path else each for each in PAGES]
    # The Spanish edition has a report of its own, and points to one in English.
    feeds = {FEED_PATH: pages, SPANISH_FEED_PATH: [SPANISH, PAGES[4]]}
    templates = Environment(
        loader=PackageLoader("newsift.demo", "pages"), autoescape=True, undefined=StrictUndefined
    )
    this_hour = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
    dates = {page: this_hour - timedelta(hours=page.hours_old) for page in (*pages, SPANISH)}
    templates.globals.update(base=base, pages=pages, dates=dates, rfc822=format_datetime)
    site = {
        page.path: (HTML, templates.get_template(f"{page.template}.html").render(page=page))
        for page in dates
    }
    for path, listed in feeds.items():
        site[path] = "application/rss+xml", templates.get_template("feed.xml").render(listed=listed)
    return site | {
        "/": (HTML, templates.get_template("home.html").render()),
        "/robots.txt": ("text/plain", ROBOTS),
    }


@contextmanager
def serve_site(port: int = 0, correct: Event | None = None) -> Iterator[str]:
    """Serve the site on a free port, or on this one, and give its URL without a final slash.

    Once `correct` is set, the site shows its correction.
    """

    def find(path: str) -> tuple[str, bytes] | None:
        found = (later if correct and correct.is_set() else site).get(path)
        return found and (found[0], found[1].encode())

    site: dict[str, tuple[str, str]] = {}
    later = site
    with serve_pages(find, port=port) as base:
        site, later = render_site(base), render_site(base, corrected=True)
        yield base
