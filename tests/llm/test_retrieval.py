"""Chunks and embeddings, and the manual's way from a feed to both."""

import subprocess
import sys
from itertools import pairwise

import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from newsift.demo.site import FEED_PATH, PAGES
from newsift_enricher.nlp.budgets import estimate_tokens, split_to_budget
from newsift_enricher.nlp.sentence_models import load_sentence_model
from newsift_enricher.nlp.sentences import split_sentences
from newsift_enricher.pipeline import load_enricher
from newsift_shared.settings import Settings
from tests.enricher.samples import FLOOD, content
from tests.llm.support import LOCAL
from tests.pipeline.test_docs import ROOT, blocks, shown_commands
from tests.support import newsift
from tools.cluster import clean_environment

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
PIECES = [
    "The council met. ",
    "It voted",
    " ",
    "\n\n",
    "## Costs\n\n",
    "会议结束。",
    "x" * 90,
    "😀",
]


def parts(text, budget):
    return list(split_to_budget(text, split_sentences(text, "en"), budget))


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.integers(8, 60))
def test_chunks_cover_the_text_once_within_the_budget(text, budget):
    spans = parts(text, budget)
    assert all(0 < estimate_tokens(text[start:end]) <= budget for start, end in spans)
    assert all(end <= start for (_, end), (start, _) in pairwise(spans))
    assert "".join("".join(text[start:end] for start, end in spans).split()) == "".join(
        text.split()
    )


def test_chunks_end_at_sentences_and_a_heading_opens_one():
    text = "Dr. Lee spoke first. It was late.\n\n## Costs\n\nThe bill is high. Nobody will pay it."
    assert [text[start:end] for start, end in parts(text, 18)] == [
        "Dr. Lee spoke first. It was late.",
        "## Costs\n\nThe bill is high.",
        "Nobody will pay it.",
    ]


def test_both_are_off_until_asked_for():
    def enrichment(**settings):
        enricher = load_enricher(Settings(skip_enrichments="all", **settings))
        return enricher.enrich(content(FLOOD, "xx")).enrichment

    assert (enrichment().chunks, enrichment().embedding) == (None, None)
    assert [chunk.embedding for chunk in enrichment(chunk_tokens=999).chunks] == [None]


def test_the_model_counts_the_tokens_and_embeds_each_chunk_whole():
    settings = Settings(skip_enrichments="all", chunk_tokens=999, embedding_model=MODEL)
    text, model = " ".join([FLOOD[1]] * 6), load_sentence_model(MODEL)
    enrichment = load_enricher(settings).enrich(content(("Flood", text))).enrichment
    assert len(enrichment.embedding) == 384
    texts = [text[chunk.start : chunk.end] for chunk in enrichment.chunks]
    assert 200 < max(map(model.count, texts)) <= 256
    assert enrichment.chunks[-1].embedding == pytest.approx(model.embed(texts[-1:])[0], abs=1e-4)


def test_the_manual_leads_from_a_feed_to_a_digest_and_to_chunks(site, tmp_path):
    page = ROOT / "docs/llm-pipeline.md"
    printed = {}
    for words in shown_commands(page):
        arguments = (site + FEED_PATH if "://" in word else word for word in words)
        printed[words[0]] = newsift(*arguments, cwd=tmp_path, env=LOCAL).stdout
    told = [page.title for page in PAGES if page.path in printed["digest"]]
    assert told == [PAGES[0].title, PAGES[1].title]
    rows = pyarrow.parquet.read_table(tmp_path / "feed.parquet").to_pylist()
    chunks = [chunk for row in rows for chunk in row["chunks"]]
    assert len(chunks) > len(rows) >= 4
    assert {len(chunk["embedding"]) for chunk in chunks} == {384}

    command = [sys.executable, "-c", blocks(page, "python")[0]]
    output = subprocess.check_output(command, cwd=tmp_path, env=clean_environment(), text=True)
    assert output.count(site) == len(chunks)
