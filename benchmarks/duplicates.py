"""Errors and costs of duplicate detection.

python -m benchmarks.duplicates [news|world|crowds|revisions|costs] [train|test]
"""

import asyncio
import random
import re
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchmarks.data import read_rows
from newsift_enricher.dedup import sketch_v1
from newsift_enricher.dedup.anchors import anchors_of
from newsift_enricher.dedup.claims import Claims
from newsift_enricher.dedup.comparison import Relation, compare
from newsift_enricher.dedup.fingerprint import fingerprint
from newsift_enricher.dedup.index import ANCHOR_KEY, SKETCH_KEY
from newsift_enricher.step import Pending
from newsift_shared.messages import Article, Origin
from newsift_shared.runner.stage import Forward
from newsift_shared.settings import Settings
from newsift_shared.state import Delete, Transaction
from newsift_shared.state.redis import open_redis
from newsift_shared.state.sqlite import temporary_state
from newsift_shared.urls import text_id
from tools import servers
from tools.fixtures import crowds, edits
from tools.fixtures.offers import article, errors_in_crowd, offer, original_of, originals_among

STORY_SETS = ("basil", "allsides2021", "ecbplus")
WORLD_SETS = ("stories/ntrex", "genre/lawtimes", "genre/saudinewsnet", "genre/inshorts_briefs")
CROWD = 2000


@contextmanager
def empty_claims() -> Iterator[Claims]:
    with temporary_state() as state:
        yield Claims(state, Settings())


def articles(rows: Iterable[dict[str, Any]]) -> list[Article]:
    return [
        article(text_id(str(n)), row["text"], row.get("title"), row.get("site") or "a.example")
        for n, row in enumerate(rows)
    ]


def news(split: str) -> list[Article]:
    relevant = {row["url"] for row in read_rows(f"pages/{split}.labels.jsonl") if row["relevant"]}
    pages = [
        row for row in read_rows(f"pages/{split}.extraction.jsonl.gz") if row["url"] in relevant
    ]
    texts = [row for row in read_rows(f"articles/{split}.jsonl.gz") if row["relevant"]]
    return articles(row for row in pages + texts if len((row.get("text") or "").split()) >= 50)


def elsewhere(original: Article, **changes: object) -> Article:
    return original.replace(id="new", site="b.example", **changes)


def show(what: str, count: int, total: int) -> None:
    print(f"| {what} | {count:,} of {total:,} | {count / total:.1%} |", flush=True)


async def count_copies(claims: Claims, offered: Iterable[Article]) -> int:
    return sum([await original_of(claims, each) is not None for each in offered])


async def on_news(split: str) -> None:
    rng, real = random.Random(0), news(split)
    with empty_claims() as claims:
        natural = await originals_among(claims, real)
        kept = [each for each in real if each.id not in natural]
        print("| Copies | Missed | |\n|---|---|---|")
        for name, edit in edits.COPIES.items():
            copies = (elsewhere(each, text=edit(each.text, rng)) for each in kept)
            show(name, len(kept) - await count_copies(claims, copies), len(kept))
        copies = (elsewhere(each, title=headline_from(each.text)) for each in kept)
        show("another headline", len(kept) - await count_copies(claims, copies), len(kept))
        print("\n| Other texts | Taken for copies | |\n|---|---|---|")
        show("the unedited texts, among themselves", len(natural), len(real))
        numeric = [each for each in kept if len(set(edits.NUMBER.findall(each.text))) >= 10]
        for name, edit, chosen in (
            ("other numbers and three other names", edits.refill, kept),
            ("other numbers alone (ten or more)", edits.renumber, numeric),
        ):
            others = (elsewhere(each, text=edit(each.text, rng)) for each in chosen)
            show(name, await count_copies(claims, others), len(chosen))
    for name in STORY_SETS:
        reports = articles(read_rows(f"stories/{name}.{split}.jsonl.gz"))
        with empty_claims() as claims:
            found = await originals_among(claims, (each.replace(site=None) for each in reports))
        show(f"reports of shared events, {name}", len(found), len(reports))


def headline_from(text: str) -> str:
    """Make up a headline, of words from the text's start and of one that it lacks."""
    return " ".join(["Exclusive:", *text.split()[4:16:2]])[:40]


def lead_of(text: str) -> str:
    words = re.findall(r"[\u3040-\u9fff]{1,2}\s*|[^\s\u3040-\u9fff]+\s*", text)
    return "".join(words[:22]).replace("\n", " ").strip() + "."


async def on_world(split: str) -> None:
    """Put real leads under a site's boilerplate, and copy real texts, in many languages."""
    rng, rows = random.Random(0), [r for s in WORLD_SETS for r in read_rows(f"world/{s}.jsonl.gz")]
    rows = rows[split == "test" :: 2]
    print("| Language | Texts | Leads taken for copies | Copies missed |\n|---|---|---|---|")
    for language in crowds.LANGUAGES:
        real = articles({**row, "site": None} for row in rows if row["lang"] == language)
        header, footer = crowds.boilerplate(language)
        dropped = missed = 0
        for layout in (f"{{}}\n{footer}", f"{header}\n{{}}"):
            leads = {lead_of(each.text): each for each in real}
            with empty_claims() as claims:
                offered = (each.replace(text=layout.format(lead)) for lead, each in leads.items())
                dropped += len(await originals_among(claims, offered))
        with empty_claims() as claims:
            await originals_among(claims, real)
            copies = (
                elsewhere(each, text=edits.syndicate(edits.cut(each.text, rng) or each.text, rng))
                for each in real
            )
            missed = len(real) - await count_copies(claims, copies)
        if real:
            print(f"| {language} | {len(real)} | {dropped} of {2 * len(leads)} | {missed} |")


async def on_crowds(split: str) -> None:
    ways: Counter[str] = Counter()
    missed: Counter[str] = Counter()
    print("| Crowd | Wrongly dropped | Copies missed |\n|---|---|---|")
    for language in crowds.LANGUAGES:
        for kind in crowds.kinds(language):
            with empty_claims() as claims:
                errors = await errors_in_crowd(claims, kind, language, CROWD, int(split == "test"))
            ways, missed = ways + errors.copies, missed + errors.missed
            rates = errors.dropped / CROWD, errors.missed.total() / errors.copies.total()
            print("| {} {} | {:.2%} | {:.2%} |".format(language, kind, *rates), flush=True)
    for way, count in ways.items():
        show(f"all crowds, {way}", missed[way], count)


async def on_revisions(split: str) -> None:
    rng = random.Random(0)
    real = [each for each in news(split) if each.title and edits.NUMBER.search(each.text)]
    header, footer = crowds.boilerplate("en")

    def edited(edit: edits.Edit, label: str = "") -> Callable[[Article], tuple[Article, Article]]:
        return lambda a: (a, a.replace(text=edit(a.text, rng), title=f"{label}{a.title}"))

    def visited(a: Article) -> tuple[Article, ...]:
        return tuple(a.replace(text=edits.add_asides(a.text, rng)) for _ in "12")

    def grown(a: Article) -> tuple[Article, Article]:
        parts = edits.sentences(a.text)
        first = edits.NUMBER.sub("10", " ".join(parts[: len(parts) // 3 + 1]), count=1)
        return a.replace(text=first), a.replace(title="Toll rises to 56")

    def passed_on(a: Article) -> tuple[Article, Article]:
        other = rng.choice([each for each in real if each is not a])
        return a.replace(text=f"{header}\n{a.text}\n{footer}"), a.replace(
            title=other.title, text=f"{header}\n{other.text}\n{footer}"
        )

    cases: dict[str, tuple[Callable[[Article], Sequence[Article]], Relation]] = {
        "other teasers, time stamp and counter": (visited, Relation.SAME),
        "one word changed": (edited(edits.change_word), Relation.REVISED),
        "one figure changed": (edited(edits.change_figure), Relation.REVISED),
        "the same, marked CORRECTED": (
            edited(edits.change_figure, "CORRECTED: "),
            Relation.REVISED,
        ),
        "three times as long, with a new headline and figure": (grown, Relation.REVISED),
        "another article in the same boilerplate": (passed_on, Relation.OTHER),
    }
    print(
        f"| Of {len(real)} | Should be | Right at its own URL | At a new URL |\n|---|---|---|---|"
    )
    for name, (versions, expected) in cases.items():
        pairs = [(fingerprint(old).sketch, new) for old, new in map(versions, real)]
        own, moved = (
            sum(
                compare(fingerprint(b.replace(id=i or b.id)), a).relation == expected
                for a, b in pairs
            )
            for i in ("", "new")
        )
        print(f"| {name} | {expected.name} | {own / len(real):.1%} | {moved / len(real):.1%} |")


class SomeStory(Pending):
    """Takes a story's room in the claim, and stores nothing else."""

    async def resolve(self, article_id: str, transaction: Transaction) -> object:
        return {"id": article_id[:16], "first": True}


async def costs(split: str) -> None:
    real = news(split)
    started = time.process_time()
    for each in real:
        anchors_of(fingerprint(each))
    now = time.process_time() - started
    started = time.process_time()
    for each in real:
        sketch_v1.fingerprint(each.text)
    then = time.process_time() - started
    print(f"Fingerprint and anchors: {now / len(real) * 1e3:.2f} ms, {now / then:.2f} of 0.1.0's")

    sets = ("articles/train", "articles/test", "summary/cnndm.train")
    stream = articles(row for name in sets for row in read_rows(f"{name}.jsonl.gz"))
    with tempfile.TemporaryDirectory() as folder:
        server = servers.redis_server(Path(folder), servers.free_port())
        server.start()
        try:
            await weigh(Settings(redis=server.address), stream)
        finally:
            server.stop(signal.SIGKILL)


async def weigh(settings: Settings, stream: Sequence[Article]) -> None:
    """Weigh what forwarded articles leave in Redis, by deleting one part at a time."""
    now, origin = datetime.now(UTC), Origin(source="https://a.example/feed.xml")
    usual = {"fetched_at": now, "published_at": f"{now:%FT%TZ}", "origin": origin}

    async with open_redis(settings) as state:

        async def used() -> int:
            return int((await state.call("INFO"))["used_memory"])

        claims, forwarded = Claims(state, settings), 0
        for number, each in enumerate(stream[:CROWD]):
            position = f"3.{1_234_567 + number}.1a2b3c4d5e6"
            outcome = await offer(claims, each.replace(**usual), position, {"story": SomeStory()})
            forwarded += isinstance(outcome, Forward)
        for what, starts in (
            ("its claim", ["claim:"]),
            ("finding copies", [ANCHOR_KEY, SKETCH_KEY]),
        ):
            keys = [key for start in starts async for keys in state.scan(start) for key in keys]
            before = await used()
            for at in range(0, len(keys), 100):
                await state.apply([*map(Delete, keys[at : at + 100])])
            # Redis shrinks its tables in the background.
            await asyncio.sleep(2)
            print(f"Redis, for {what}: {(before - await used()) / forwarded:,.0f} bytes an article")


PARTS = {
    "news": on_news,
    "world": on_world,
    "crowds": on_crowds,
    "revisions": on_revisions,
    "costs": costs,
}


async def main(words: Sequence[str]) -> None:
    for part in [word for word in words if word in PARTS] or PARTS:
        await PARTS[part]("train" if "train" in words else "test")
        print()


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:]))
