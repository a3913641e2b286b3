"""What a claim sends to `updates`, on both kinds of state."""

from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from newsift_enricher.dedup.claims import SIGHTING, Candidate, Claims, Unenriched, feed_record
from newsift_enricher.dedup.fingerprint import fingerprint
from newsift_enricher.step import Pending
from newsift_shared.messages import DeadLetter, Origin, Topic, Update
from newsift_shared.messages.enrichment import Enrichment
from newsift_shared.runner.marks import claim_key
from newsift_shared.runner.stage import SEEN, Forward, GiveUp
from newsift_shared.settings import Settings
from newsift_shared.state import Delete, Put
from tests.enricher.test_revisions import CRASH, CRASH_LATER, TITLE
from tests.texts import BRIDGE, earnings
from tools.fixtures.offers import JUDGED, article, offer

CORRECTED, AGAIN = BRIDGE.replace("14,000", "15,000"), BRIDGE.replace("14,000", "16,000")
FIRST, SECOND = Origin(source="https://a.example/feed"), Origin(tags=["second"])
POSITIONS = map(str, count())


def page(text=BRIDGE, minute=None, name="a", title=TITLE, site="a.example", **more):
    fetched = minute and datetime(2026, 3, 25, tzinfo=UTC) + timedelta(minutes=minute)
    return article(name, text, title, site, fetched_at=fetched, **{"origin": FIRST, **more})


def sighting(name="a", origin=SECOND):
    return Update(kind="listed", id=name, origin=origin)


@pytest.fixture
def claims(state):
    return Claims(state, Settings())


@pytest.fixture
def sent(claims):
    """Give the feed and the updates for a batch. A crash and a reset must change neither."""

    async def claim(message, position):
        if isinstance(message, Update):
            return await claims.claim(message, SIGHTING, position)
        return await offer(claims, message, position)

    async def run(*messages):
        batch = [(each, next(POSITIONS)) for each in messages]
        outcomes = [await claim(*each) for each in batch]
        repeats = [await claim(*each) for each in batch]
        assert [(type(e), e.updates) for e in repeats] == [(type(e), e.updates) for e in outcomes]
        for message in messages:
            reread = await claim(message, next(POSITIONS))
            assert not isinstance(reread, Forward) and not reread.updates
        feed = [each.message.id for each in outcomes if isinstance(each, Forward)]
        return feed, [update for each in outcomes for update in each.updates]

    return run


def revisions(updates):
    return [(each.id, each.revision, each.article.id, each.article.text) for each in updates]


@pytest.mark.parametrize("minutes", [(1, 2, 3, 4), (None,) * 4], ids=["fetched", "files"])
async def test_each_change_is_one_revision(sent, minutes):
    texts = (BRIDGE, CORRECTED, f"Updated at 10:42 GMT\n{CORRECTED}", AGAIN)
    feed, updates = await sent(*map(page, texts, minutes))
    assert feed == ["a"]
    assert revisions(updates) == [("a", 2, "a", CORRECTED), ("a", 3, "a", AGAIN)]


async def test_a_publisher_may_go_back_but_an_older_fetch_does_not(sent):
    _, updates = await sent(page(minute=2), page(AGAIN, 1), page(CORRECTED, 3), page(minute=4))
    assert [each.article.text for each in updates] == [CORRECTED, BRIDGE]


async def test_a_new_url_revises_the_article_and_the_old_one_does_not_undo_it(sent):
    feed, updates = await sent(
        page(CRASH, 1, title="Ten killed in bus crash near Keld"),
        page(CRASH_LATER, 2, "b", "Toll rises to 56"),
        page(CRASH, 3, title="Ten killed in bus crash near Keld", revises=True),
        page(later := CRASH_LATER.replace("56", "61"), 4, "b", "Toll rises to 61", revises=True),
    )
    assert feed == ["a"]
    assert revisions(updates) == [("a", 2, "a", CRASH_LATER), ("a", 3, "a", later)]


async def test_an_earlier_version_under_another_url_revises_nothing(sent):
    newer, older = "2026-03-25T09:00:00Z", "2026-03-25T08:00:00Z"
    pages = page(CORRECTED, 1, published_at=newer), page(BRIDGE, 2, "b", published_at=older)
    assert await sent(*pages) == (["a"], [])


@pytest.mark.parametrize("name", ["a", "b"])
async def test_the_whole_article_revises_a_truncated_one(sent, name):
    part = page(BRIDGE[: len(BRIDGE) * 2 // 3], 2, truncated=True)
    feed, updates = await sent(part, page(BRIDGE, 1, name))
    assert (feed, revisions(updates)) == (["a"], [("a", 2, "a", BRIDGE)])


@pytest.mark.parametrize("score", [0.1, 0.9])
async def test_a_page_that_is_all_new_is_a_revision_only_if_it_is_news(sent, score):
    more = {"title": "Norvane beats forecasts", "relevance": JUDGED.replace(score=score)}
    _, updates = await sent(page(minute=1), page(earnings("Norvane", 11), 2, revises=True, **more))
    assert len(updates) == (score > JUDGED.threshold)


async def test_a_revision_never_reaches_the_feed_though_its_claim_has_expired(sent, state):
    await sent(page(minute=1))
    await state.apply([Delete(claim_key("a"))])
    assert await sent(page(CORRECTED, 2, revises=True)) == ([], [])


async def test_an_article_of_the_first_release_is_left_alone(sent, state):
    await state.apply([Put(claim_key("a"), b'{"version":1,"position":"0.1.a"}')])
    assert await sent(page(CORRECTED, 2), sighting()) == ([], [])


@pytest.mark.parametrize("order", ["psSc", "sSpc", "psc", "pcs"])
async def test_a_further_source_is_listed_once_whenever_it_comes(sent, order):
    third = Origin(source="https://b.example/feed")
    messages = {
        "p": [page(), sighting(origin=FIRST), sighting(origin=Origin())],
        "s": [sighting("copy", third)],
        "S": [sighting(), sighting()],
        "c": [page(name="copy", site="b.example", origin=SECOND)],
    }
    feed, updates = await sent(*(each for letter in order for each in messages[letter]))
    assert feed == ["a"]
    assert sorted((each.kind, each.id, each.origin.key) for each in updates) == sorted(
        ("listed", "a", each.key) for each in (SECOND, third)
    )


async def test_a_revision_keeps_the_fields_that_its_claim_resolved(claims):
    class Serial(Pending):
        async def resolve(self, article_id, transaction):
            return next(POSITIONS)

    pending = {"serial": Serial()}
    first = await offer(claims, page(), "1", pending)
    (update,) = (await offer(claims, page(CORRECTED), "2", pending)).updates
    assert update.article.enrichment.serial == first.message.enrichment.serial


async def test_only_what_is_sent_is_enriched(claims):
    enriched = []

    async def claim(subject, position):
        async def enrich():
            enriched.append(position)
            return Candidate(feed_record(subject, Enrichment()), fingerprint(subject), {})

        return await claims.claim(subject, Unenriched("", fingerprint(subject), enrich), position)

    await offer(claims, page(), "1")
    assert await claim(page(), "2") == SEEN
    assert (await claim(page(CORRECTED), "3")).updates
    assert enriched == ["3"]


async def test_a_claimed_revision_is_never_dead_lettered(claims):
    letter = DeadLetter(id="a", stage="enricher", topic=Topic.RELEVANT, error="", payload=b"")
    await offer(claims, page(), "1")
    revised = await offer(claims, page(CORRECTED), "2")
    assert await claims.claim(page(CORRECTED), GiveUp(letter), "2") == revised
    assert await claims.claim(page(AGAIN), GiveUp(letter), "3") == GiveUp(letter)
