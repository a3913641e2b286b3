"""Watches, from their store to the feed."""

import asyncio
import json

import pytest
from confluent_kafka import Consumer

import newsift
from newsift.demo.site import FEED_PATH
from newsift.inputs.watch_rows import read_watches
from newsift_enricher.reading import Reading
from newsift_enricher.record_size import within_limit
from newsift_enricher.service import open_stage
from newsift_enricher.watches.matching import LiveWatchlist, Watchlist
from newsift_enricher.watches.store import list_watches, new_watch, put_watches, remove_watches
from newsift_enricher.watches.subjects import with_vectors
from newsift_shared.backend import open_backend
from newsift_shared.bus import Record
from newsift_shared.errors import NewsiftError
from newsift_shared.limits import MAX_FEED_BYTES
from newsift_shared.messages import Article, Topic
from newsift_shared.ops.concurrency import first_of
from newsift_shared.runner.context import StageContext
from newsift_shared.runner.loop import run_stage
from newsift_shared.settings import Settings
from tests.core.support import RELEVANCE
from tests.enricher.samples import FINAL, FLOOD, GERMAN, OTHER_FLOOD, content
from tests.llm.support import LOCAL, record
from tests.support import json_lines
from tests.support import newsift as command


def names(watchlist, sample, language="en"):
    return [match.name for match in watchlist.match(Reading(content(sample, language)))]


async def test_a_replica_follows_every_change(state):
    live = LiveWatchlist(state, Settings())
    assert names(await live.current(), FLOOD) == []
    many = [new_watch(name=f"w{n}", terms=[f"term{n}"]) for n in range(1_500)]
    assert await put_watches(state, [*many, new_watch(name="River", terms=["Kessa"])]) == 1_501
    assert names(watchlist := await live.current(), FLOOD) == ["River"]
    assert await live.current() is watchlist

    assert await put_watches(state, [new_watch(name="river", terms=["Tamsi"])]) == 0
    assert names(await live.current(), FLOOD) == []
    assert names(await live.current(), OTHER_FLOOD) == ["river"]
    assert await remove_watches(state, ["RIVER", "none"]) == [True, False]
    assert names(await live.current(), OTHER_FLOOD) == []
    assert len(await list_watches(state)) == 1_500


def test_a_match_has_its_evidence_and_without_rules_it_out():
    watches = [
        new_watch(name="a", terms=["Valbrenta", "Porto", "Red Cross"]),
        new_watch(name="b", terms=["Valbrenta"], without=["boat"]),
    ]
    (match,) = Watchlist(watches, Settings()).match(Reading(content(FLOOD)))
    assert match.model_dump() == {"name": "a", "terms": ["Valbrenta", "Red Cross"], "score": None}


def test_a_subject_matches_by_meaning_in_any_language():
    watches = [
        new_watch(name="floods", about="Floods and other natural disasters"),
        new_watch(name="fútbol", about="Partidos de fútbol"),
        new_watch(name="trams", about="New tram lines and public transport"),
        new_watch(name="not Nepal", about="Flooding", without=["Nepal"]),
        new_watch(name="strict", about="Flooding", min_score=0.99),
    ]
    # The last ones come without a vector, as from a replica with another encoder.
    watchlist = Watchlist([*with_vectors(watches[:2], Settings()), *watches[2:]], Settings())
    assert names(watchlist, FLOOD) == ["floods", "not Nepal"]
    assert names(watchlist, OTHER_FLOOD) == ["floods"]
    assert names(watchlist, FINAL) == ["fútbol"]
    assert names(watchlist, GERMAN, "de") == ["trams"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": "a"}, "needs a term"),
        ({"name": "a", "terms": ["*"]}, "no letter or digit"),
        ({"name": "a\x1b[2J", "terms": ["b"]}, "control character"),
        ({"name": "a" * 101, "terms": ["b"]}, "more than 100 characters"),
    ],
)
def test_a_watch_that_cannot_work_is_refused(fields, cause):
    with pytest.raises(NewsiftError, match=cause):
        new_watch(**fields)


def test_a_table_gives_watches_and_names_its_bad_rows(tmp_path):
    path = tmp_path / "watches.csv"
    path.write_text(
        "Our watches\n\nWatch,Keywords,Description,Exclude\n"
        'acme,"Acme, Inc., Roadrunner",,cartoon\n'
        'ACME,"Smith, Jones; Coyote",Desert logistics,\n'
        "empty,,NaN,\n,orphan,,\n"
    )
    (acme,), faults = read_watches(str(path), {})
    assert acme.terms == ["Acme, Inc.", "Roadrunner", "Smith, Jones", "Coyote"]
    assert (acme.about, acme.without) == ("Desert logistics", ["cartoon"])
    assert ["line 7 has no name" in faults[0], "line 6: The watch empty" in faults[1]] == [True] * 2


def test_a_record_gives_up_vectors_before_watches():
    chunks = [{"start": n, "end": n + 1, "embedding": [0.12345] * 1_000} for n in range(200)]
    whole = record("a", watches=[{"name": "w"}], enrichment={"chunks": chunks})
    fitted = within_limit(whole)
    assert MAX_FEED_BYTES * 0.9 < len(fitted.encode()) <= MAX_FEED_BYTES
    assert (fitted.watches, len(fitted.enrichment.chunks)) == (whole.watches, 200)
    assert fitted.enrichment.chunks[0].embedding
    assert fitted.enrichment.chunks[-1].embedding is None
    crowded = record("a", watches=[{"name": f"{n:0100}"} for n in range(10_000)])
    assert len(within_limit(crowded).encode()) < MAX_FEED_BYTES


def test_the_commands_from_a_watch_to_its_articles(site, tmp_path):
    def run(*words, **options):
        return command(*words, cwd=tmp_path, env=LOCAL, **options)

    async def read(watch):
        articles = newsift.feed(data_dir=tmp_path / ".newsift", watch=watch, follow=False)
        return [article.title async for article in articles]

    run("watch", "import", "-", input="name,terms\nPlant,Norvane\nHealth,measles\n")
    inputs = (site + FEED_PATH, "--only-watched", "--skip-enrichments", "all")
    feed = json_lines(run("run", *inputs, "--rejected", "no.jsonl").stdout)
    assert sorted(each["watches"][0]["name"] for each in feed) == ["Health", "Plant"]
    reasons = [each["reason"] for each in json_lines((tmp_path / "no.jsonl").read_text())]
    assert reasons.count("unwatched") >= 3
    (plant,) = json_lines(run("tail", "--watch", "plant").stdout)
    assert plant["watches"] == [{"name": "Plant", "terms": ["Norvane"], "score": None}]
    assert asyncio.run(read("Plant")) == [plant["title"]]

    added = run("watch", "add", "jobs", "--term", "620 jobs", "--term", "tram line")
    assert "matched 1 of the 2" in added.stderr
    assert f"{plant['title']}  [620 jobs]" in added.stdout
    # The new watch has a digest at once, and a replay brings what was turned away.
    assert plant["url"] in run("digest", "--watch", "jobs").stdout
    run("rejected", "replay", "--reason", "unwatched")
    (tram,) = json_lines(run("run", *inputs[1:]).stdout)
    assert tram["watches"][0]["terms"] == ["tram line"]

    assert "no watch typo" in run("watch", "remove", "health", "typo", check=False).stderr
    listed = json_lines(run("watch", "list", "--json").stdout)
    assert [each["name"] for each in listed] == ["jobs", "Plant"]


async def test_kafka_headers_name_the_watches(cluster_settings):
    settings = cluster_settings.model_copy(update={"skip_enrichments": ["all"]})
    article = Article(**dict(content(FLOOD)), relevance=RELEVANCE)
    async with open_backend(settings, max_wait=60) as backend:
        context = StageContext("enricher", backend, settings)

        async def add_and_send():
            watches = [new_watch(name=name, terms=["Kessa"]) for name in ("one", "二")]
            await put_watches(backend.state, watches)
            await backend.bus.publish([Record(Topic.RELEVANT, article.id, article.encode())])
            while not (message := await asyncio.to_thread(consumer.poll, 1)):
                pass
            received.append(message)

        received = []
        options = {"group.id": "router", "auto.offset.reset": "earliest"}
        consumer = Consumer({"bootstrap.servers": settings.kafka, **options})
        consumer.subscribe([f"{settings.prefix}.feed"])
        try:
            async with open_stage(settings, context) as stage:
                await first_of(run_stage(stage, context, asyncio.Event()), add_and_send())
        finally:
            consumer.close()
    assert received[0].headers() == [("watch", b"one"), ("watch", "二".encode())]
    assert [each["name"] for each in json.loads(received[0].value())["watches"]] == ["one", "二"]
