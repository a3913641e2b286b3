"""The article's headline on the page, and its title without the name of the site."""

import re

from newsift_extractor.markup.layout import Layout, Line
from newsift_extractor.metadata.structured_data import Metadata, strings
from newsift_extractor.text import count_words, is_dense, size_of, terms_of, tidy
from newsift_shared.calendars import folded
from newsift_shared.limits import MAX_TITLE_CHARACTERS

# Scripts without spaces set none around a separator either.
SEPARATOR = re.compile(
    r" (?:[-–—―•·»«/<>~:]|::|--) | ?[|｜丨│] ?|(?<=[^\x00-\u2dff])(?:[-–－_]|--+|——) ?"
    r"|(?:[-–－_]|--+)(?=[^\x00-\u2dff])"
)
# Only the site's whole name is cut off in these places, where a headline's own words stand too.
SITE_TAG = re.compile(
    r"^[^:：【\[]{1,45}[:：]|[(（【\[][^()（）【】]{1,45}[)）】\]]$|^[【\[].{1,45}?[】\]]"
)
MAX_HEADINGS = 60
MAX_GAP = 40
# How like a declared title a line must be, by its tag.
MIN_LIKENESS = {"h1": 0.3, "h2": 0.6, "h3": 0.6}
MIN_LIKENESS_OTHERWISE = 0.75
MAX_SITE_NAME_SIZE = 45


def metadata_titles(metadata: Metadata) -> list[str]:
    titles = [
        *metadata.all_meta("og:title"),
        *metadata.own("headline"),
        *metadata.all_meta("twitter:title"),
        metadata.title,
    ]
    return list(dict.fromkeys(title[:MAX_TITLE_CHARACTERS] for title in titles if title))[:6]


def find_headline(layout: Layout, metadata: Metadata) -> Line | None:
    """Find the line most like a declared title. A logo or a notice may be an h1 too."""
    declared = metadata_titles(metadata)
    longest = [max(SEPARATOR.split(title), key=size_of) for title in declared]
    titles = [terms_of(title) for title in {*longest, *declared}]
    own_terms = terms_of(" ".join(longest))

    def likeness(line: Line) -> float:
        terms = terms_of(_whole(line, layout))
        if terms.isdisjoint(own_terms):
            return 0
        return max(len(terms & title) / len(terms | title) for title in titles)

    def best(lines: list[Line]) -> Line | None:
        scores = {
            line: score + (line.block.tag == "h1") / 2 - line.linked / 10 - _gap_after(line, layout)
            for line in lines[:MAX_HEADINGS]
            if (score := likeness(line)) >= MIN_LIKENESS.get(line.block.tag, MIN_LIKENESS_OTHERWISE)
        }
        return max(scores, key=scores.__getitem__, default=None)

    firsts = [line for line in layout.lines if line.block.tag == "h1"]
    openings = tuple(title[:8] for title in longest if size_of(title) > 15)
    repeats = [line for line in layout.lines if line.text.startswith(openings)]
    headings = firsts + [line for line in repeats if line.block.tag in ("h2", "h3")]
    seconds = [line for line in layout.lines if line.block.tag in ("h2", "h3")]
    if found := best(headings) or best(seconds) or best(repeats):
        return found
    # Unlike any title and linked, an h1 is a logo or a teaser.
    unlinked = (line for line in firsts if not (titles and line.linked))
    return max(unlinked, key=lambda line: min(count_words(line.text), 5), default=None)


def _gap_after(line: Line, layout: Layout) -> float:
    """Give a penalty for the lines before the next paragraph: a masthead has the title too."""
    following = layout.lines[line.number + 1 : line.number + 1 + MAX_GAP]
    gaps = (n for n, each in enumerate(following) if each.size * (1 - each.linked) > 120)
    return next(gaps, MAX_GAP) / MAX_GAP * 0.7


def heading_of(headline: Line | None, layout: Layout) -> str | None:
    return tidy(_whole(headline, layout)) if headline else None


def _whole(line: Line, layout: Layout) -> str:
    """Give all of a heading that line breaks have split."""
    lines = layout.lines_in(line.block) if line.block.tag in MIN_LIKENESS else []
    return " ".join(each.text for each in lines) if 1 < len(lines) <= 3 else line.text


def choose_title(metadata: Metadata, heading: str | None, site: str | None) -> str | None:
    for title in metadata_titles(metadata):
        if names_site(title, metadata, site) and (heading or SEPARATOR.search(title)):
            continue
        if heading and _is_part(heading, title) and not names_site(heading, metadata, site):
            title = heading
        return _without_site(title, heading, metadata, site)
    return heading or metadata.title


def _is_part(heading: str, title: str) -> bool:
    """Tell whether the title is the heading, with names of a section or a site set off from it."""
    before, found, after = _simple(title).partition(_simple(heading))
    ends = [
        not after or re.match(r" ?[^\w\s,]|_", after),
        not before or re.search(r"[^\w\s] ?$|_$", before),
    ]
    parts = SEPARATOR.split(before) + SEPARATOR.split(after)
    is_main = count_words(heading) > 5 or size_of(heading) >= max(map(size_of, parts))
    return bool(found and all(ends) and is_main)


def _simple(text: str) -> str:
    return re.sub("[‘’“”„«»\"']", "", text.lower())


def _without_site(title: str, heading: str | None, metadata: Metadata, site: str | None) -> str:
    """Cut off parts at either end that name the site, or that the headline does without."""
    shown = terms_of(heading or "")
    host = _letters(max((site or "").split(".")[:-1], key=len, default=""))

    def is_extra(part: str, rest: str, separator: str) -> bool:
        if names_site(part, metadata, site):
            return count_words(rest) > 1
        if size_of(part) > min(size_of(rest), MAX_SITE_NAME_SIZE):
            return False
        terms = terms_of(part)
        is_shown = 2 * len(terms & shown) > len(terms)
        if len(host) > 3 and host in _letters(part) and not is_shown:
            return True
        # After a bar or an underscore comes a name, even where no headline tells.
        told = 2 * len(shown & terms_of(rest)) > len(shown) or bool(re.search("[|｜_]", separator))
        return told and not is_shown

    while breaks := list(SEPARATOR.finditer(title)):
        first, last = breaks[0], breaks[-1]
        if is_extra(title[last.end() :], title[: last.start()], last[0]):
            title = title[: last.start()]
        elif names_site(title[: first.start()], metadata, site):
            title = title[first.end() :]
        else:
            break
    names = {_letters(name) for name in _site_names(metadata)} - {""}
    for tag in SITE_TAG.finditer(title):
        if _letters(tag[0]) in names and tag[0] != title and not terms_of(tag[0]) <= shown:
            title = title.replace(tag[0], "")
    return title.strip()


def site_name(metadata: Metadata) -> str | None:
    return next(iter(_site_names(metadata)), None)


def _site_names(metadata: Metadata) -> list[str]:
    publishers = (
        each for item in metadata.own_items for each in metadata.linked(item.get("publisher"))
    )
    sites = (item for item in metadata.items if item.get("@type") == "WebSite")
    names = [name for item in (*publishers, *sites) for name in strings(item.get("name"))]
    names = [*metadata.all_meta("og:site_name"), *names, *metadata.all_meta("application-name")]
    return [name for name in names if "://" not in name]


def names_site(text: str, metadata: Metadata, site: str | None) -> bool:
    letters = _letters(text)
    least = 2 if is_dense(letters) else 3
    for name in map(_letters, [*_site_names(metadata), site or ""]):
        if letters and name and (letters == name or (len(letters) >= least and letters in name)):
            return True
    return False


def _letters(text: str) -> str:
    return re.sub(r"[\W_]|^the |^www\.", "", folded(text))
