"""Finding the link to an article's next page, as against the next article or a listing's pager.

The link's URL must be the first page's with a page number added, or its label must name that page.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple
from urllib.parse import urldefrag, urlsplit

from lxml import etree, html
from w3lib.encoding import html_to_unicode

from newsift_crawler.listings.home_page import ARTICLE_PATH
from newsift_crawler.listings.links import plain_text, web_url
from newsift_shared.urls import host_of, is_home_page, normal_form, without_login

MAX_TAGS = 50_000
MAX_HREF_BYTES = 1_000
MAX_NUMBERS = 10
PAGE_WORD = (
    r"p|pg|pn|pag|page[sd]?|page[_-]?(?:no|num|number|index)|cur_?page|seite|pagina|strona"
    r"|strana|stranka|sayfa|sida|side|sivu|oldal|halaman|hal|trang"
)
# As in `?page=2`, `/seite-2` and `-p2.html`; or without a word, as in `/2/` and `_2.html`.
PAGE_NUMBER = re.compile(
    rf"(?:(?P<named>[?&](?:{PAGE_WORD})=|(?<!comment)[/,_.-](?:{PAGE_WORD})[/_-]?)"
    r"|[?&](?!cpage|\w{0,20}comment)\w{0,20}page\w{0,20}=|//?|[,_-][a-z]?)0?(?P<number>\d\d?)(?=[/.,?&]|$)",
    re.IGNORECASE,
)
NEXT_PAGE = re.compile(
    r"next page|nächste seite|page suivante|p[aá]gina (?:siguiente|seguinte|successiva)"
    r"|siguiente página|próxima página|volgende pagina|następna strona|sonraki sayfa|nästa sida"
    r"|следующая страница|halaman (?:selanjutnya|berikutnya)|الصفحة التالية"
    r"|下一?[页頁]|次の?ページ|다음 ?페이지",
    re.IGNORECASE,
)
COMMENTS = re.compile(r"comment(?!ary|s-open)|komment|coment", re.IGNORECASE)
HREF = re.compile(rb"""href ?= ?["']?([^"'\s<>]{1,2000})""")
SHORT_HREF = re.compile(rb"""href ?= ?["']?((?:\./)?(?:\?|page|[12][/."'])[^"'\s<>]{0,2000}|2)""")
EARLY_NUMBER = re.compile(rb"[=/,_a-zA-Z-]0?[12](?:[/.,?&#]|$)|^[12]")
REL_NEXT_LABEL = re.compile(rb"""rel ?= ?["']?next[^<>]{0,500}>(.{0,300}?)</a""", re.DOTALL)
DECLARED_ARTICLE = re.compile(rb"""content=["']article["']|"@type": ?"\w*(?:Article|Posting)\"""")
# Sizes are in bytes of UTF-8, in which a sentence is about as long in any script.
HEADLINE_BYTES, PARAGRAPH_BYTES, BODY_BYTES = 20, 60, 800
FEW_TEASERS, MANY_TEASERS = 3, 10
REPEATED_SHARE = 0.95


class NextPage(NamedTuple):
    url: str
    certain: bool
    """The URL says that it is a page of this article. Otherwise its headline has to."""


def may_have_pages(url: str, body: bytes) -> bool:
    """Rule out most pages without parsing them."""
    if is_home_page(url):
        return False
    for label in REL_NEXT_LABEL.findall(body):
        if _names_page(plain_text(label.decode(errors="replace")) or "", 2):
            return True
    # The link holds the longest word of this page's own name, unless it is short and relative.
    name = urlsplit(url).path.rstrip("/01").rpartition("/")[2]
    word = max(re.findall(rb"[a-zA-Z0-9]*", name.encode(errors="replace")), key=len).rstrip(b"01")
    hrefs = set(SHORT_HREF.findall(body))
    for found in islice(re.finditer(word if len(word) > 2 else b"href", body), MAX_TAGS):
        start = body.rfind(b"href", max(0, found.start() - MAX_HREF_BYTES), found.end())
        if start >= 0 and (href := HREF.match(body, start)) and href.end() >= found.end():
            hrefs.add(href[1])
    written = (href.decode(errors="replace") for href in hrefs if EARLY_NUMBER.search(href))
    targets = filter(None, (web_url(url, href.replace("&amp;", "&")) for href in written))
    return any(_numbering(url, target, number) for target in targets for number in (1, 2))


def next_page(
    first_url: str, url: str, body: bytes, content_type: str | None, number: int
) -> NextPage | None:
    """Give the link from an article's page with this number to the one after it."""
    if (tree := _parse(body, content_type)) is None:
        return None
    base = next((web_url(url, tag.get("href")) for tag in tree.iter("base")), None) or url
    here = {normal_form(first_url), normal_form(url)}
    found, numbered = [], re.compile(rf"(?<![1-9])(?:{number}|{number + 1})\b")
    for tag in tree.iter("a", "link"):
        href, is_next = tag.get("href", ""), "next" in tag.get("rel", "").lower().split()
        if not is_next and (tag.tag == "link" or not numbered.search(href)):
            continue
        target = web_url(base, href)
        if not target or host_of(target) != host_of(url) or normal_form(target) in here:
            continue
        label = " ".join((tag.text_content().strip() or tag.get("aria-label", "")).split())
        certain = _certainty(first_url, target, label, is_next, number + 1)
        if certain is not None and not _among_comments(tag):
            # Old pages link to http from https.
            rest = without_login(urldefrag(target).url).partition(":")[2]
            found.append(NextPage(f"{urlsplit(url).scheme}:{rest}", certain))
    if not found or (number == 1 and _is_listing(url, body, tree)):
        return None
    return max(found, key=lambda link: link.certain)


def belongs(first: bytes, later: bytes, content_type: str | None, certain: bool) -> bool:
    """Tell whether a fetched page goes on with the article that the first one began."""
    trees = [_parse(body, content_type) for body in (first, later)]
    own_titles, titles = map(_titles, trees)
    # Besides the headline, a title holds the site's name and perhaps the page's number.
    headline = max(re.split(r" [–—»·:-]+ |[|｜_(（]", "".join(own_titles[:1])), key=len).strip()
    if not certain and not any(headline in title for title in titles):
        return False
    # Where only the comments have pages, each repeats the whole text.
    ours, theirs = ({text for run in _runs(tree) for text in run} for tree in trees)
    return sum(map(len, ours & theirs)) <= REPEATED_SHARE * sum(map(len, ours))


def _certainty(first_url: str, target: str, label: str, is_next: bool, number: int) -> bool | None:
    """Say whether a link is certain to lead to the page with this number. None: it does not."""
    numbering = _numbering(first_url, target, number)
    if numbering == "named":
        return True
    # A bare number may be the next article's, or tell apart two that have the same title.
    if _names_page(label, number):
        counts_from_zero = _numbering(first_url, target, number - 1)
        return False if numbering or counts_from_zero or is_next else None
    return False if is_next and numbering == "folder" else None


def _names_page(label: str, number: int) -> bool:
    numeral = rf"\W*(?:(?:{PAGE_WORD})\W*|第)?{number}[页頁]?\W*"
    return bool(re.fullmatch(numeral, label[:50], re.IGNORECASE) or NEXT_PAGE.search(label))


def _numbering(
    first_url: str, target: str, number: int
) -> Literal["named", "folder", "bare"] | None:
    """Tell how a URL differs from the first page's, if it only does so by this page number."""
    first = normal_form(first_url)
    for rest, marker in _unnumbered(normal_form(target), number):
        if rest == first:
            return "named" if marker["named"] else "folder" if marker[0].startswith("/") else "bare"
        if any(rest == other for start in (0, 1) for other, _ in _unnumbered(first, start)):
            return "bare"
    return None


def _unnumbered(form: str, number: int) -> Iterator[tuple[str, re.Match[str]]]:
    """Give a URL's normal form without each part that may be this page number."""
    for marker in islice(PAGE_NUMBER.finditer(form), MAX_NUMBERS):
        if int(marker["number"]) == number:
            before, after = form[: marker.start()], form[marker.end() :]
            yield before + (after.replace("&", "?", 1) if marker[0][0] == "?" else after), marker


def _among_comments(tag: html.HtmlElement) -> bool:
    around = [tag, *tag.iterancestors("div", "nav", "ol", "ul", "li", "span", "section")][:4]
    names = " ".join(f"{each.get('class', '')} {each.get('id', '')}" for each in around)
    return bool(COMMENTS.search(f"{names} {tag.get('href', '').partition('#')[2]}"))


def _is_listing(url: str, body: bytes, tree: html.HtmlElement) -> bool:
    """Tell whether a page is a row of linked headlines, with no more than a teaser after each."""
    parts = urlsplit(url)
    signs = [ARTICLE_PATH.search(f"{parts.path}?{parts.query}"), DECLARED_ARTICLE.search(body)]
    *others, longest = sorted(sum(map(len, run)) for run in _runs(tree))
    if all(signs) or len(others) < FEW_TEASERS:
        return False
    stands_out = longest >= min(BODY_BYTES, max(PARAGRAPH_BYTES, sum(others[-2:])) * 2)
    return not stands_out or (not any(signs) and len(others) >= MANY_TEASERS)


def _runs(tree: html.HtmlElement | None) -> list[list[bytes]]:
    """Give the paragraphs between each linked headline and the next. It prunes the tree."""
    runs: list[list[bytes]] = [[]]
    if tree is None:
        return runs
    etree.strip_elements(tree, "head", "script", "style", "nav", "footer", "aside", with_tail=False)
    for tag in tree.iter("a", "p", "br", "div"):
        if tag.tag == "a":
            parent = tag.getparent()
            beside = f"{'' if parent is None else parent.text or ''}{tag.tail or ''}"
            if not beside.strip() and len(_packed(tag.text_content())) >= HEADLINE_BYTES:
                runs.append([])
            continue
        own = tag.text_content() if tag.tag == "p" else tag.text if tag.tag == "div" else tag.tail
        if len(text := _packed(own or "")) >= PARAGRAPH_BYTES and not _among_comments(tag):
            runs[-1].append(text)
    return runs


def _packed(text: str) -> bytes:
    return " ".join(text.split()).encode(errors="replace")


def _titles(tree: html.HtmlElement | None) -> list[str]:
    if tree is None:
        return []
    texts = [
        *(tag.get("content", "") for tag in tree.iter("meta") if tag.get("property") == "og:title"),
        *(tag.text_content() for tag in tree.iter("title", "h1")),
    ]
    return [" ".join(text.split()) for text in texts]


def _parse(body: bytes, content_type: str | None) -> html.HtmlElement | None:
    if body.count(b"<") > MAX_TAGS:
        return None
    source = html_to_unicode(content_type, body)[1].encode(errors="replace")
    try:
        return html.document_fromstring(source, html.HTMLParser(encoding="utf-8"))
    except etree.ParserError:
        return None
