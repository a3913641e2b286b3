"""Pages that only forward: a meta refresh, a line of script, or a link that wraps another."""

import re
from urllib.parse import unquote, urlsplit

import httpx2
from w3lib.html import get_meta_refresh

from newsift_crawler.listings import parse_listing
from newsift_crawler.listings.links import ListingError, web_url
from newsift_shared.urls import without_login

# A page with a slower refresh, or with more to read, is meant to be read.
MAX_DELAY_SECONDS = 15
MAX_TEXT_CHARACTERS = 400
MAX_BYTES = 256 * 1024
# A larger page is an application's shell, whose scripts and <noscript> lead to no article.
TINY_BYTES = 4 * 1024

NO_TEXT = re.compile(rb"<(script|style|title)\b.*?(?:</\1|\Z)[^<>]*>?|<[^<>]*>|\s+", re.I | re.S)
REFRESH_HEADER = re.compile(r"""(\d{1,4})[\d.]*\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.I)
SCRIPTED = re.compile(
    rb"""<script[^<>]*>\s*(?:(?:window|document|top|self)\.)*location"""
    rb"""(?:\.(?:replace|assign)\(|(?:\.href)?\s*=)\s*["']([^"']+)["']\s*\)?[;\s]*</script""",
    re.IGNORECASE,
)
# Not `next` or `continue`: with those, a login or consent page names the page that sent us there.
WRAPPED = re.compile(
    r"(?:^|&)(?:url|u|q|link|target|to|dest|destination)=(https?(?::|%3a)[^&]+)", re.IGNORECASE
)


def wrapped_url(url: str) -> str | None:
    """Give the URL that an alert service's or a click counter's link holds in its query."""
    found = WRAPPED.search(urlsplit(url).query)
    target = web_url(None, unquote(found[1])) if found else None
    return target and without_login(target)


def forwarding_target(url: str, body: bytes, headers: httpx2.Headers) -> str | None:
    """Give the URL to which a page forwards, unless it has something to say itself."""
    if len(body) > MAX_BYTES:
        return None
    tiny = len(body) <= TINY_BYTES
    delay, refresh = get_meta_refresh(
        body, url, ignore_tags=["script"] if tiny else ["script", "noscript"]
    )
    if header := REFRESH_HEADER.match(headers.get("refresh", "")):
        delay, refresh = int(header[1]), header[2]
    scripted = SCRIPTED.search(body) if tiny else None
    target = web_url(
        url,
        refresh if (delay or 0) <= MAX_DELAY_SECONDS else None,
        wrapped_url(url),
        scripted and scripted[1].decode(errors="replace").replace("\\/", "/"),
    )
    if target is None or target.partition("#")[0] == url.partition("#")[0]:
        return None
    text = NO_TEXT.sub(b"", body).decode(errors="replace")
    has_text = len(text) > MAX_TEXT_CHARACTERS or b"articleBody" in body
    return None if has_text or _is_listing(body) else without_login(target)


def _is_listing(body: bytes) -> bool:
    """A service that makes a feed of a site has that site in its query, too."""
    try:
        return parse_listing(body) is not None
    except ListingError:
        return True
