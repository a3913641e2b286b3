"""What the same pages cost with other tools, on one thread."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import newspaper
import torch
import trafilatura
from bs4 import BeautifulSoup
from sentence_transformers import SentenceTransformer

from newsift_shared.messages import Page

# N and P are slow, so they get every tenth page and are scaled by T's cost on those pages.
SAMPLE_STEP = 10
CHUNK_TOKENS = 512


class Baselines(NamedTuple):
    """Seconds of CPU for a page."""

    trafilatura: float
    newspaper: float
    plain: float


def _timed(work: Callable[[Page], object], pages: Sequence[Page]) -> list[float]:
    work(pages[0])
    seconds = []
    for page in pages:
        started = time.process_time()
        work(page)
        seconds.append(time.process_time() - started)
    return seconds


def _trafilatura(page: Page) -> list[str]:
    found = trafilatura.bare_extraction(page.body or b"", url=page.url, with_metadata=True)
    return [getattr(found, name, None) or "" for name in ("title", "description", "text")]


def _newspaper(page: Page) -> None:
    # Left to detect the language, it stops at pages whose tokenizer is not installed.
    article = newspaper.Article(page.url, language="en", fetch_images=False)
    article.download(input_html=(page.body or b"").decode(errors="replace"), ignore_read_more=True)
    article.parse()


def _plain_way() -> Callable[[Page], object]:
    torch.set_num_threads(1)
    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    model.max_seq_length = CHUNK_TOKENS
    room = CHUNK_TOKENS - 2

    def work(page: Page) -> object:
        soup = BeautifulSoup(page.body or b"", "lxml")
        features = [len(soup.find_all(tag)) for tag in ("a", "p", "h1", "meta")], soup.get_text()
        for text in _trafilatura(page):
            ids = model.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
            for start in range(0, len(ids), room):
                model.encode(model.tokenizer.decode(ids[start : start + room]))
        return features

    return work


def measure_baselines(pages: Sequence[Page]) -> Baselines:
    each = _timed(_trafilatura, pages)
    mean, sample = sum(each) / len(each), pages[::SAMPLE_STEP]
    scale = mean / sum(each[::SAMPLE_STEP])
    return Baselines(
        mean, *(scale * sum(_timed(work, sample)) for work in (_newspaper, _plain_way()))
    )
