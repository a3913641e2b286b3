"""The labelled pages, articles and register texts, as the extractor reads them."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from rich.progress import track

import newsift_extractor
from benchmarks.data import SCRATCH, data_path, read_rows
from newsift.cli.terminal import stderr
from newsift.inputs import read_input
from newsift_extractor.extract import extract
from newsift_shared.messages import Article, Hints, Page
from newsift_shared.urls import text_id

CACHE = SCRATCH / "relevance"
ARCHIVES = {"train": ("train-1", "train-2", "train-3"), "test": ("test",)}
REGISTER_KINDS = {
    "NE": "news",
    "SR": "news",
    "OB": "opinion",
    "RV": "evergreen",
    "RS": "opinion",
    "AV": "evergreen",
    "PB": "evergreen",
    "TB": "evergreen",
    "HI": "evergreen",
    "EN": "evergreen",
    "DP": "evergreen",
    "DS": "commercial",
    "EB": "opinion",
    "DT": "evergreen",
    "LT": "evergreen",
    "RA": "evergreen",
    "DF": "forum",
    "ID": "forum",
}


class Row(BaseModel):
    url: str | None = None
    article: Article | None
    """None where the extractor refused the page."""
    relevant: bool | None
    kind: str
    site: str
    news_site: bool
    lang: str
    source: str
    part: str
    """`pages`, `articles` or `registers`."""


def warc_pages(split: str) -> Iterator[Page]:
    for name in ARCHIVES[split]:
        items = read_input(str(data_path(f"pages/{name}.warc.gz")))
        yield from (item for item in items if isinstance(item, Page))


def load_split(split: str) -> list[Row]:
    pages = _cached(f"pages-{split}", _pages(split))
    return pages + _cached(f"articles-{split}", _articles(split))


def load_registers() -> list[Row]:
    return _cached("registers", _registers())


def _read(page: Page) -> Article | None:
    result = extract(page)
    return result if isinstance(result, Article) else None


def _pages(split: str) -> Iterator[Row]:
    labels = {row["url"]: row for row in read_rows(f"pages/{split}.labels.jsonl")}
    for page in warc_pages(split):
        yield Row(**labels.pop(page.url), article=_read(page), part="pages")
    yield from (Row(**label, article=None, part="pages") for label in labels.values())


def _text_page(row: dict[str, Any], language: str) -> Page:
    hints = Hints(title=row.get("title"), language=language)
    return Page(id=text_id(row["text"]), url=row.get("url"), text=row["text"], hints=hints)


def _articles(split: str) -> Iterator[Row]:
    for row in read_rows(f"articles/{split}.jsonl.gz"):
        article = _read(_text_page(row, "en"))
        yield Row(
            **row, article=article, news_site=True, lang="en", source="articles", part="articles"
        )


def _registers() -> Iterator[Row]:
    """Keep the texts whose registers all point to one kind."""
    for language in ("fr", "sv"):
        for number, row in enumerate(read_rows(f"registers/{language}.jsonl.gz")):
            kinds = {REGISTER_KINDS[label] for label in row["labels"] if label in REGISTER_KINDS}
            if len(kinds) == 1 and "MT" not in row["labels"]:
                kind = kinds.pop()
                yield Row(
                    article=_read(_text_page(row, language)),
                    relevant=kind == "news",
                    kind=kind,
                    site=f"{language}-{number}",
                    news_site=False,
                    lang=language,
                    source="registers",
                    part="registers",
                )


def _extractor_digest() -> str:
    sources = sorted(Path(newsift_extractor.__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:10]


def _cached(name: str, rows: Iterable[Row]) -> list[Row]:
    """Extract again when the extractor's code changes, unless BENCH_EXTRACTION names a run."""
    path = CACHE / f"{name}-{os.environ.get('BENCH_EXTRACTION') or _extractor_digest()}.jsonl"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        shown = track(rows, f"Extracting {name}", console=stderr, transient=True)
        draft = path.with_suffix(".draft")
        draft.write_bytes(b"".join(row.model_dump_json().encode() + b"\n" for row in shown))
        draft.replace(path)
    return [Row.model_validate_json(line) for line in path.read_bytes().splitlines()]
