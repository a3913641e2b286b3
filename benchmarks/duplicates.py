"""Both kinds of duplicate error: python -m benchmarks.duplicates [train|test]."""

import asyncio
import random
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from benchmarks.data import read_rows
from newsift_enricher.dedup.claims import Candidate, Claims, feed_record
from newsift_enricher.dedup.minhash import fingerprint
from newsift_shared.messages import Article, Relevance
from newsift_shared.messages.enrichment import Enrichment
from newsift_shared.runner.stage import Reject
from newsift_shared.settings import Settings
from newsift_shared.state.sqlite import temporary_state
from tools.fixtures import edits

JUDGED = Relevance(score=1, threshold=0, kind="news", model="none")
STORY_SETS = ("basil", "allsides2021", "ecbplus")


@asynccontextmanager
async def empty_claims() -> AsyncIterator[Claims]:
    with temporary_state() as state:
        yield Claims(state, Settings())


async def claim_all(claims: Claims, texts: Sequence[str]) -> dict[int, int]:
    """Offer texts in turn. Give the original of each that was taken for a copy."""
    originals = {}
    for index, text in enumerate(texts):
        article = Article(id=str(index), text=text, relevance=JUDGED)
        candidate = Candidate(feed_record(article, Enrichment()), fingerprint(text), {})
        if isinstance(outcome := await claims.claim(article, candidate, article.id), Reject):
            originals[index] = int(outcome.record.duplicate_of or -1)
    return originals


async def count_copies(claims: Claims, texts: Sequence[str]) -> int:
    found = [await claims.known_copy(Article(id="new", text=t), fingerprint(t)) for t in texts]
    return sum(each is not None for each in found)


def news_texts(split: str) -> list[str]:
    relevant = {row["url"] for row in read_rows(f"pages/{split}.labels.jsonl") if row["relevant"]}
    pages = [
        row for row in read_rows(f"pages/{split}.extraction.jsonl.gz") if row["url"] in relevant
    ]
    articles = [row for row in read_rows(f"articles/{split}.jsonl.gz") if row["relevant"]]
    return [row["text"] for row in pages + articles if len((row.get("text") or "").split()) >= 50]


def show(what: str, count: int, total: int) -> None:
    print(f"| {what} | {count:,} of {total:,} | {count / total:.1%} |")


async def main(split: str = "test") -> None:
    rng, texts = random.Random(0), news_texts(split)
    async with empty_claims() as claims:
        natural = await claim_all(claims, texts)
        kept = [text for index, text in enumerate(texts) if index not in natural]
        print("| Copies | Missed | |\n|---|---|---|")
        for name, edit in edits.COPIES.items():
            found = await count_copies(claims, [edit(text, rng) for text in kept])
            show(name, len(kept) - found, len(kept))
        print("\n| Other texts | Taken for copies | |\n|---|---|---|")
        show("the unedited texts, among themselves", len(natural), len(texts))
        refilled = [edits.refill(text, rng) for text in kept]
        show("other numbers and three other names", await count_copies(claims, refilled), len(kept))
        numeric = [text for text in kept if len(set(edits.NUMBER.findall(text))) >= 10]
        renumbered = [edits.renumber(text, rng) for text in numeric]
        show(
            "other numbers alone (ten or more)",
            await count_copies(claims, renumbered),
            len(numeric),
        )
    for name in STORY_SETS:
        reports = [row["text"] for row in read_rows(f"stories/{name}.{split}.jsonl.gz")]
        async with empty_claims() as claims:
            show(
                f"reports of shared events, {name}",
                len(await claim_all(claims, reports)),
                len(reports),
            )


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
