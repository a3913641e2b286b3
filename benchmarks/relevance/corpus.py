"""The labelled pages and articles, as the extractor reads them."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel
from rich.progress import track

import newsift_extractor
from benchmarks.data import SCRATCH, cached_rows, read_rows, real_pages
from newsift.cli.terminal import stderr
from newsift_classifier.training.examples import RelevanceExample, RelevanceLabel
from newsift_extractor.extract import extract
from newsift_shared.messages import Article, Hints, Page
from newsift_shared.urls import text_id

T = TypeVar("T")

CACHE = SCRATCH / "relevance"
STUB = "paywall"


class LabelledRow(BaseModel):
    url: str
    article: Article | None
    """None where the extractor refused the page."""
    relevant: bool | None
    kind: str
    site: str
    news_site: bool
    lang: str | None
    source: str
    part: str
    """`pages`, `articles`, `world`, or the name of a set of `world/genre`."""

    def example(self) -> RelevanceExample:
        label = RelevanceLabel(
            self.relevant, self.site, self.kind, self.news_site, False, self.lang
        )
        # A stub's label says that either verdict will do, which would teach that it is news.
        return RelevanceExample(label, None if self.kind == STUB else self.article)


def shown(steps: Iterable[T], doing: str) -> Iterable[T]:
    return track(steps, doing, console=stderr, transient=True, disable=not stderr.is_terminal)


def load_split(split: str) -> list[LabelledRow]:
    parts = {part: _pages(split, part) for part in ("pages", "world")}
    parts["articles"] = _articles(split)
    return [row for part, rows in parts.items() for row in _cached(f"{part}-{split}", rows)]


def load_genre(name: str) -> list[LabelledRow]:
    """Read a set that its publishers' sections label. These only measure."""
    return _cached(name, _genre(name))


def _read(page: Page) -> Article | None:
    result = extract(page)
    return result if isinstance(result, Article) else None


def _pages(split: str, part: str) -> Iterator[LabelledRow]:
    labels = {row["url"]: row for row in read_rows(f"{part}/{split}.labels.jsonl")}
    for page in real_pages(split, part):
        if label := labels.pop(page.url, None):
            article = _read(page if label.get("url_known", True) else page.replace(url=None))
            yield LabelledRow(**label, article=article, part=part)
    yield from (LabelledRow(**label, article=None, part=part) for label in labels.values())


def _genre(name: str) -> Iterator[LabelledRow]:
    for row in read_rows(f"world/genre/{name}.jsonl.gz"):
        hints = Hints(title=row["title"])
        page = Page(id=text_id(row["text"]), url=row["url"], text=row["text"], hints=hints)
        relevant = {"news": True, "opinion": False}.get(row["kind"])
        given = {"url": row["url"] or "", "news_site": True, "source": name, "part": name}
        yield LabelledRow(**row | given, article=_read(page), relevant=relevant)


def _articles(split: str) -> Iterator[LabelledRow]:
    for row in read_rows(f"articles/{split}.jsonl.gz"):
        hints = Hints(title=row["title"], language="en")
        article = _read(
            Page(id=text_id(row["text"]), url=row["url"], text=row["text"], hints=hints)
        )
        yield LabelledRow(
            **row, article=article, news_site=True, lang="en", source="articles", part="articles"
        )


def _extractor_digest() -> str:
    package = Path(newsift_extractor.__file__).parent
    sources = sorted([*package.rglob("*.py"), *package.rglob("*.toml")])
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:10]


def _cached(name: str, rows: Iterable[LabelledRow]) -> list[LabelledRow]:
    """Extract again when the extractor's code changes, unless BENCH_EXTRACTION names a run."""
    run = os.environ.get("BENCH_EXTRACTION") or _extractor_digest()
    made = (row.model_dump(mode="json") for row in shown(rows, f"Extracting {name}"))
    return [LabelledRow(**row) for row in cached_rows(f"relevance/{name}-{run}", made)]
