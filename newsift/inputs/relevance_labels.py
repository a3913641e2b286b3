"""Relevance labels: tables of texts or URLs, the archives that hold their pages, corrections."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from pydantic import ValidationError

from newsift.inputs import page_from_row, read_input
from newsift.inputs.detect import holds_pages
from newsift.inputs.files import open_file
from newsift.inputs.items import log, request_for
from newsift.inputs.tables import BadRow, Columns, Row, read_rows
from newsift_classifier.training.examples import RelevanceLabel
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Article, Page, Rejected, UrlRequest
from newsift_shared.settings.classifier import KINDS
from newsift_shared.urls import site_of, url_id

YES = "true yes y 1 news relevant positive wahr ja vrai"
NO = "false no n 0 -1 notnews nonnews notrelevant irrelevant negative other falsch nein faux"
EITHER = "either null none nan na unsure release analysis"
MEANINGS: dict[str, bool | None] = {
    **dict.fromkeys([*KINDS, *NO.split()], False),
    **dict.fromkeys(YES.split(), True),
    **dict.fromkeys(["", *EITHER.split()], None),
}
LABEL_NAMES = ("relevant", "is_relevant", "is_news", "relevance", "labels", "class", "target")
CORRECTIONS_VERSION = 1
# Labelled pages are held in memory.
MAX_LABELS = 50_000


@dataclass(frozen=True)
class Labelled:
    label: RelevanceLabel
    source: UrlRequest | Page | Article


@dataclass(frozen=True)
class Labels:
    by_id: dict[str, Labelled]
    archives: list[str]

    def decided(self) -> "Labels":
        kept = {key: each for key, each in self.by_id.items() if each.label.relevant is not None}
        return replace(self, by_id=kept)

    def marks(self) -> list[tuple[Article, bool]]:
        """Give the articles that were marked on the review page, and whether as news."""
        pairs = ((each.source, bool(each.label.relevant)) for each in self.by_id.values())
        return [(source, is_news) for source, is_news in pairs if isinstance(source, Article)]


def read_labels(names: Sequence[str], overrides: Mapping[str, str]) -> Labels:
    """Read every table. Of two labels for one page the later one counts."""
    roles = _columns(overrides)
    labels = Labels({}, [])
    for name in names:
        with open_file(name) as file:
            if holds_pages(file):
                labels.archives.append(name)
                continue
            for row in read_rows(file, roles):
                if isinstance(row, BadRow):
                    log.warning("Left out: %s", row)
                elif "corrected_at" in row.values:
                    _add_correction(row, labels.by_id)
                else:
                    _add_row(row, labels.by_id)
                if len(labels.by_id) > MAX_LABELS:
                    raise NewsiftError(f"There are more than {MAX_LABELS:,} labels. Give a sample.")
    if not labels.decided().by_id:
        raise NewsiftError(
            "No page is labelled news or not news. Give a table with a text or url column and a "
            "label column, or the review page's corrections.jsonl."
        )
    return labels


def _columns(overrides: Mapping[str, str]) -> Columns:
    optional = ["title", "language", "kind", "site", "news_site"]
    return Columns(["text|url|html", "label"], optional, overrides, {"label": LABEL_NAMES})


def _meaning(row: Row, role: str) -> bool | None:
    value = row.get(role)
    word = re.sub(r"(?<=\w)[\s_/-]+", "", str(value).strip().lower())
    with suppress(ValueError):
        word = f"{float(str(value).replace(',', '.')):g}"
    if word not in MEANINGS:
        raise NewsiftError(
            f"{row.place} has the {role} {str(value)[:40]!r}. Use true or false (also yes/no, 1/0, "
            "news/not news), or leave it empty where either verdict is acceptable."
        )
    return MEANINGS[word]


def _add_row(row: Row, by_id: dict[str, Labelled]) -> None:
    relevant, url = _meaning(row, "label"), row.text("url")
    has_content = row.text("text") or row.text("html") or not url
    source = page_from_row(row) if has_content else request_for(url or "", "", row.place)
    if isinstance(source, Rejected):
        log.warning("Left out: %s", source.detail)
        return
    key = source.id if isinstance(source, Page) else url_id(source.url)
    named = (row.text("kind") or row.text("label") or "").lower()
    label = RelevanceLabel(
        relevant,
        kind=named if "kind" in row.columns or named in KINDS else "",
        site=row.text("site") or site_of(source.url) or key,
        news_site=_meaning(row, "news_site") if "news_site" in row.columns else None,
    )
    by_id[key] = Labelled(label, source)


def _add_correction(row: Row, by_id: dict[str, Labelled]) -> None:
    if row.values.get("schema_version") != CORRECTIONS_VERSION:
        raise NewsiftError(f"{row.place} was written by another version of newsift.")
    if (relevant := _meaning(row, "label")) is None:
        by_id.pop(str(row.values.get("id")), None)
        return
    try:
        article = Article.model_validate(row.values.get("article"))
    except ValidationError:
        log.warning("Left out: %s holds no whole article.", row.place)
        return
    label = RelevanceLabel(relevant, site=article.site or article.id, corrected=True)
    by_id[str(row.values.get("id"))] = Labelled(label, article)


def with_pages(labels: Labels, unread: Counter[str]) -> Iterator[Labelled]:
    """Look URLs up in the archives. Only when there are none are they fetched."""
    wanted = {}
    for key, each in labels.by_id.items():
        if labels.archives and isinstance(each.source, UrlRequest):
            wanted[key] = each
        else:
            yield each
    for name in labels.archives:
        for item in read_input(name):
            if isinstance(item, Page) and item.id in wanted:
                yield replace(wanted.pop(item.id), source=item)
    unread.update("not in the archives" for _ in wanted)
