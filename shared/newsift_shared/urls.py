"""Ids from URLs and texts. Ids are stored, so a change of these rules needs a migration."""

import hashlib
import re
import string
from contextlib import suppress
from functools import lru_cache
from urllib.parse import SplitResult, quote, urljoin, urlsplit

from newsift_shared.limits import MAX_URL_CHARACTERS

DEFAULT_PORTS = {"http": 80, "https": 443}

# Only names that never choose the page: `ref`, `source`, `cid` and `sid` sometimes do.
TRACKING_NAMES = (
    r"utm_\w+|guce_\w+|wt\.\w+|__twitter_impression|_ga|_gl|_hsenc|_hsmi|(?:fb|g|d|ms|tw|tt|y)clid"
    r"|[gw]braid|igshid|mc_[ce]id|mkt_tok|xtor|intcmp|ref_src|guccounter|jsessionid|phpsessid"
    r"|(?:mtm|pk|ns|at|itm)_(?:campaign|source|medium|keyword)|ns_(?:mchannel|linkname|fee)"
    r"|at_(?:custom\d|(?:link|campaign|bbc|ptr)_\w+)|wt_z?mc|hsa_(?:acc|cam|grp|ad|src|tgt|kw|mt|net|ver)"
)
# A site may use one of these for an article's number, so they count when they hold a bare number.
SHORT_TRACKING_NAMES = (
    r"(?:mtm|pk|itm)_(?:cpn|kwd|cid|vid|content|term|group|placement)|at_(?:format|variant|creation)"
    r"|cmpid|icid|ncid|ocid|smid|smtyp|ito"
)
TRACKING = re.compile(
    rf"(?:{TRACKING_NAMES}|(?:{SHORT_TRACKING_NAMES})(?!=\d+$))(?:=|$)", re.IGNORECASE
)
EDITIONS = (
    "ar|at|au|be|bg|br|ca|ch|cn|cs|da|de|el|en|es|et|eu|fa|fi|fr|he|hi|hr|hu|id|ie|in|it|ja|jp|ko"
    "|lt|lv|ms|mx|nb|nl|no|nz|pl|pt|ro|ru|sk|sl|sr|sv|th|tr|ua|uk|ur|us|vi|za|zh"
)
HOME_PATH = re.compile(
    rf"(?:/(?:{EDITIONS})(?:[-_][a-z]{{2}})?)?"
    r"(?:/(?:index|default|home|homepage)(?:\.\w{2,5})?)?/?",
    re.IGNORECASE,
)
FEED_LIKE = re.compile(
    r"(?:\.(?:xml|rss|atom|rdf|opml|json|gz)|/(?:feeds?|rss2?|atom|sitemap))/?$", re.IGNORECASE
)
HOST = re.compile(r"[\w.-]{1,253}|[0-9a-f:.]+")
ESCAPE = re.compile(r"%([0-9a-fA-F]{2})")
UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")


def url_id(url: str) -> str:
    """Give 32 hex digits that are the same for every spelling of one address."""
    return _digest(f"url:{normal_form(url)}")


def text_id(text: str) -> str:
    """Give 32 hex digits for a text without a URL, whatever its spacing."""
    return _digest(f"text:{' '.join(text.split())}")


def is_web_url(url: str) -> bool:
    """Tell whether this is a whole http or https URL."""
    return _split(url) is not None


def site_of(url: str | None) -> str | None:
    """Give the host, without `www.`."""
    parts = _split(url or "")
    return parts and _site(parts)


def host_of(url: str) -> str:
    """Give a web URL's host and any unusual port. Its http and https sides are one host."""
    parts = urlsplit(url)
    name = _host(parts)
    name = f"[{name}]" if ":" in name else name
    return name if parts.port in (None, DEFAULT_PORTS[parts.scheme]) else f"{name}:{parts.port}"


def origin_of(url: str) -> str:
    return f"{urlsplit(url).scheme}://{host_of(url)}"


def is_feed_like(url: str) -> bool:
    """Tell whether the path is spelt like a feed's or a sitemap's."""
    parts = _split(url)
    return bool(parts and FEED_LIKE.search(parts.path))


def is_home_page(url: str) -> bool:
    """Tell whether this is the top of a site, or of one of its languages."""
    parts = _split(url)
    top = parts and HOME_PATH.fullmatch(parts.path) and not _route(parts).strip("#!/")
    return bool(parts and top and not _parameters(parts))


def without_login(url: str) -> str:
    """Drop `user:password@`."""
    return re.sub(r"^([^/?#]*//)[^/?#]*@", r"\1", url) if "@" in url else url


def as_requested(url: str) -> str:
    """Give the path and query that a server acts on, with dot segments resolved."""
    parts = urlsplit(url)
    folder = "/" if parts.path.endswith(("/.", "/..")) else ""
    query = "?" if "?" in url.partition("#")[0] else ""
    return f"{_resolved(parts.path) + folder or '/'}{query}{_escaped(parts.query)}"


def believed_canonical(url: str | None, link: str | None) -> str | None:
    """Resolve a page's canonical link, unless it could make different articles share an id."""
    page = _split(url or "")
    try:
        canonical = urljoin(url or "", (link or "").strip())
    except ValueError:
        return None
    target = _split(canonical)
    if not link or not page or not target or is_home_page(canonical):
        return None
    if _edition(page) != _edition(target):
        return None
    # Careless templates name the section, or the script without the article's number.
    path, target_path = _path(page), _path(target)
    if path.startswith(f"{target_path}/") and path != f"{target_path}/amp":
        return None
    drops_query = _parameters(page) and not _parameters(target)
    if path == target_path and drops_query and not re.search(r"\d{4}|-\w+-", path):
        return None
    return canonical


def normal_form(url: str) -> str:
    """Spell a URL for comparing, never for fetching. What is no web URL stays as it is."""
    parts = _split(url)
    if parts is None:
        return url.strip()
    port = "" if parts.port in (None, DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
    query = "&".join(sorted(_parameters(parts), key=lambda pair: pair.partition("=")[0]))
    return f"{_site(parts)}{port}{_path(parts)}{'?' if query else ''}{query}{_route(parts)}"


def _split(url: str) -> SplitResult | None:
    return None if len(url) > MAX_URL_CHARACTERS else _parts(url)


@lru_cache(maxsize=1024)
def _parts(url: str) -> SplitResult | None:
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in DEFAULT_PORTS and parts.port != 0
    except ValueError:
        return None
    return parts if usable and HOST.fullmatch(_host(parts)) else None


def _host(parts: SplitResult) -> str:
    """Spell a host in ASCII, by IDNA 2008 as the HTTP client does."""
    host = (parts.hostname or "").rstrip(".")
    if host.isascii():
        return host
    import idna

    with suppress(UnicodeError):
        return idna.encode(host, uts46=True).decode()
    # Archives also hold pages from names that only IDNA 2003 allows, such as those with an emoji.
    with suppress(UnicodeError):
        return host.encode("idna").decode()
    return ""


def _site(parts: SplitResult) -> str:
    return _host(parts).removeprefix("www.")


def _edition(parts: SplitResult) -> str:
    return re.sub(r"^(?:m|amp|mobile)\.(?=.+\.)", "", _site(parts))


def _path(parts: SplitResult) -> str:
    return _resolved(re.sub(r"(?i);jsessionid=[^/]*", "", parts.path)).rstrip("/")


def _resolved(path: str) -> str:
    segments: list[str] = []
    for segment in _escaped(path).split("/")[1:]:
        if segment == "..":
            del segments[-1:]
        elif segment != ".":
            segments.append(segment)
    return "".join(f"/{segment}" for segment in segments)


def _route(parts: SplitResult) -> str:
    return f"#{parts.fragment}" if parts.fragment.startswith(("!", "/")) else ""


def _parameters(parts: SplitResult) -> list[str]:
    pairs = _escaped(parts.query).split("&")
    return [pair for pair in pairs if pair and not TRACKING.match(pair)]


def _escaped(text: str) -> str:
    """Percent-encode in the one way that makes equal paths compare equal."""

    def respell(escape: re.Match[str]) -> str:
        character = chr(int(escape[1], 16))
        return character if character in UNRESERVED else escape[0].upper()

    return ESCAPE.sub(respell, quote(text, safe="%/:?@!$&'()*+,;=", errors="surrogatepass"))


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).hexdigest()
