"""The labelled pages and articles, as the extractor reads them."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel
from rich.progress import track

import newsift_extractor
from benchmarks.data import SCRATCH, data_path, read_rows
from newsift.cli.terminal import stderr
from newsift.inputs import read_input
from newsift_classifier.training.examples import RelevanceExample, RelevanceLabel
from newsift_extractor.extract import extract
from newsift_shared.messages import Article, Hints, Page
from newsift_shared.urls import text_id

T = TypeVar("T")

CACHE = SCRATCH / "relevance"
ARCHIVES = {"train": ("train-1", "train-2", "train-3"), "test": ("test",)}


class LabelledRow(BaseModel):
    url: str
    article: Article | None
    """None where the extractor refused the page."""
    relevant: bool | None
    kind: str
    site: str
    news_site: bool
    lang: str
    source: str
    part: str
    """`pages` or `articles`."""

    def example(self) -> RelevanceExample:
        return RelevanceExample(
            RelevanceLabel(self.relevant, self.site, self.kind, self.news_site), self.article
        )


def shown(steps: Iterable[T], doing: str) -> Iterable[T]:
    return track(steps, doing, console=stderr, transient=True, disable=not stderr.is_terminal)


def warc_pages(split: str) -> Iterator[Page]:
    for name in ARCHIVES[split]:
        items = read_input(str(data_path(f"pages/{name}.warc.gz")))
        yield from (item for item in items if isinstance(item, Page))


def load_split(split: str) -> list[LabelledRow]:
    pages = _cached(f"pages-{split}", _pages(split))
    return pages + _cached(f"articles-{split}", _articles(split))


def _read(page: Page) -> Article | None:
    result = extract(page)
    return result if isinstance(result, Article) else None


def _pages(split: str) -> Iterator[LabelledRow]:
    labels = {row["url"]: row for row in read_rows(f"pages/{split}.labels.jsonl")}
    for page in warc_pages(split):
        yield LabelledRow(**labels.pop(page.url), article=_read(page), part="pages")
    yield from (LabelledRow(**label, article=None, part="pages") for label in labels.values())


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
    path = CACHE / f"{name}-{os.environ.get('BENCH_EXTRACTION') or _extractor_digest()}.jsonl"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        rows = shown(rows, f"Extracting {name}")
        draft = path.with_suffix(".draft")
        draft.write_bytes(b"".join(row.model_dump_json().encode() + b"\n" for row in rows))
        draft.replace(path)
    return [LabelledRow.model_validate_json(line) for line in path.read_bytes().splitlines()]
