"""Ids from URLs and texts. Ids are stored, so these rules must give the same answers for ever."""

import hashlib
import re
import string
from functools import lru_cache
from urllib.parse import SplitResult, quote, urljoin, urlsplit

from newsift_shared.limits import MAX_URL_CHARACTERS

DEFAULT_PORTS = {"http": 80, "https": 443}

# Only names that never choose the page: `ref`, `source`, `cid` and `sid` sometimes do.
TRACKING = re.compile(
    r"(?:utm|mtm|pk|hsa|ns|at|itm|wt|guce)_\w+|wt\.\w+|__twitter_impression|_ga|_gl|_hsenc|_hsmi"
    r"|(?:fb|g|d|ms|tw|tt|y)clid|[gw]braid|igshid|mc_[ce]id|mkt_tok|cmpid|icid|ncid|ocid|smid"
    r"|smtyp|xtor|ito|intcmp|ref_src|guccounter|jsessionid|phpsessid",
    re.IGNORECASE,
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


def is_home_page(url: str) -> bool:
    """Tell whether this is the top of a site, or of one of its languages."""
    parts = _split(url)
    top = parts and HOME_PATH.fullmatch(parts.path) and not _route(parts).strip("#!/")
    return bool(parts and top and not _parameters(parts))


def without_login(url: str) -> str:
    """Drop `user:password@`. It is never sent, and records must not pass it on."""
    return re.sub(r"^([^/?#]*//)[^/?#]*@", r"\1", url) if "@" in url else url


def as_requested(url: str) -> str:
    """Give the path and query that a server acts on, with dot segments resolved."""
    parts = urlsplit(url)
    folder = "/" if parts.path.endswith(("/", "/.", "/..")) else ""
    query = "?" if "?" in url.partition("#")[0] else ""
    return f"{_path(parts) + folder or '/'}{query}{_escaped(parts.query)}"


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
    host = (parts.hostname or "").rstrip(".")
    return parts if usable and HOST.fullmatch(host if host.isascii() else _ascii(host)) else None


def _ascii(host: str) -> str:
    try:
        return host.encode("idna").decode()
    except UnicodeError:
        return ""


def _site(parts: SplitResult) -> str:
    host = (parts.hostname or "").rstrip(".")
    return (host if host.isascii() else _ascii(host)).removeprefix("www.")


def _edition(parts: SplitResult) -> str:
    return re.sub(r"^(?:m|amp|mobile)\.(?=.+\.)", "", _site(parts))


def _path(parts: SplitResult) -> str:
    segments: list[str] = []
    for segment in _escaped(re.sub(r"(?i);jsessionid=[^/]*", "", parts.path)).split("/")[1:]:
        if segment == "..":
            del segments[-1:]
        elif segment != ".":
            segments.append(segment)
    return "".join(f"/{segment}" for segment in segments).rstrip("/")


def _route(parts: SplitResult) -> str:
    return f"#{parts.fragment}" if parts.fragment.startswith(("!", "/")) else ""


def _parameters(parts: SplitResult) -> list[str]:
    pairs = _escaped(parts.query).split("&")
    return [pair for pair in pairs if pair and not TRACKING.fullmatch(pair.partition("=")[0])]


def _escaped(text: str) -> str:
    """Percent-encode in the one way that makes equal paths compare equal."""

    def respell(escape: re.Match[str]) -> str:
        character = chr(int(escape[1], 16))
        return character if character in UNRESERVED else escape[0].upper()

    return ESCAPE.sub(respell, quote(text, safe="%/:?@!$&'()*+,;=", errors="surrogatepass"))


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).hexdigest()
