"""Rows that share a URL are different articles, and what 0.1.0 forwarded stays forwarded."""

import json
from datetime import timedelta

import pytest

from newsift.demo.site import PAGES, render_site
from newsift.pipeline.earlier_rows import earlier_outcomes
from newsift_enricher.dedup.claims import Claims
from newsift_shared.runner import marks
from newsift_shared.runner.stage import SEEN
from newsift_shared.state import Put
from newsift_shared.urls import url_id
from tests.inputs.test_tables import as_csv, as_json_lines
from tests.support import json_lines, newsift
from tests.upgrade import v1
from tests.upgrade.test_unfinished_work import copy_of_folder
from tools.fixtures.offers import article, offer, original_of

URL = "https://news.example/world/storm-closes-harbour"


@pytest.mark.parametrize("url", [URL, "https://news.example/", f"{URL}#item-%d"])
def test_a_row_is_known_by_what_it_says_whatever_stands_beside_it(read, url):
    rows = [
        {"url": url.replace("%d", str(n)), "title": title, "text": text, "lead": f"Lead {n}"}
        for n, (title, text) in enumerate([("A", "One"), ("A", "Two"), ("B", "Two")])
    ]
    ids = [page.id for page in read("a.csv", as_csv(rows))]
    assert [read("b.jsonl", json.dumps(row))[0].id for row in rows] == ids
    assert len({*ids, *(page.id for page in read("a.csv", text="lead"))}) == 6


def test_spacing_and_the_spelling_of_the_url_make_no_other_row(read):
    rows = [{"url": URL, "text": "One two"}, {"url": f"{URL}/?utm_source=a", "text": "One\n two "}]
    first, second = read("a.csv", as_csv(rows))
    assert first.id == second.id


async def test_a_mark_stands_in_for_a_claim_only_where_claims_expire(read, state, state_settings):
    rows = read("a.csv", as_csv([{"url": URL, "text": text} for text in ("One", "Two")]))
    await state.apply([Put(marks.mark_key(url_id(URL)), b'["seen",0,"pages:0:7"]')])
    first = SEEN if state.in_memory else None
    assert await earlier_outcomes(rows, state, state_settings) == [first, None]
    assert await earlier_outcomes(rows[::-1], state, state_settings) == [None, first]


async def test_a_row_is_compared_with_the_page_that_was_crawled_from_its_url(
    read, state, state_settings
):
    text, other = (row["text"] for row in v1.rows("feed.jsonl")[:2])
    claims = Claims(state, state_settings)
    await offer(claims, article(url_id(URL), text, url=URL))
    rows = read("a.csv", as_csv([{"url": URL, "text": each} for each in (other, text)]))
    assert await earlier_outcomes(rows, state, state_settings) == [None, None]
    originals = [await original_of(claims, article(row.id, row.text, url=URL)) for row in rows]
    assert originals == [None, url_id(URL)]


@pytest.mark.parametrize("days", [1, 400], ids=["texts can be compared", "sketches have expired"])
def test_of_the_rows_under_a_forwarded_url_only_the_forwarded_one_stays_out(tmp_path, days):
    storm = next(row for row in v1.rows("feed.jsonl") if row["url"] == v1.url_of("storm-closes"))
    measles = next(page for page in PAGES if "measles" in page.path)
    html = render_site("https://news.example")[measles.path][1]
    rows = [{name: storm[name] for name in ("url", "title", "text")}]
    rows.append({"url": storm["url"], "html": html})
    (tmp_path / "rows.jsonl").write_text(as_json_lines(rows))
    env = {"NEWSIFT_DATA_DIR": str(copy_of_folder(tmp_path)), **v1.clock(timedelta(days=days))}
    # No address is allowed, so the folder's waiting URLs are rejected without a request.
    flags = ["--skip-enrichments", "all", "--max-age", "0", "--rejected", "rejected.jsonl"]
    done = newsift("run", "rows.jsonl", *flags, env=env, program=v1.SHIFTED_NEWSIFT, cwd=tmp_path)

    feed, rejected = map(json_lines, (done.stdout, (tmp_path / "rejected.jsonl").read_text()))
    assert [each["title"] for each in feed if each["url"] == storm["url"]] == [measles.title]
    (copy,) = [each for each in rejected if each["url"] == storm["url"]]
    assert (copy["reason"], copy["duplicate_of"]) == ("duplicate", storm["id"])

    again = newsift("run", "rows.jsonl", *flags, env=env, program=v1.SHIFTED_NEWSIFT, cwd=tmp_path)
    assert not again.stdout
    assert json_lines((tmp_path / "rejected.jsonl").read_text()) == rejected


def test_a_url_that_rows_share_does_not_count_against_them(tmp_path):
    storm = next(row for row in v1.rows("feed.jsonl") if row["url"] == v1.url_of("storm-closes"))
    urls = [None, "https://news.example/", "https://news.example/latest#item-7"]
    rows = [{"url": url, "title": storm["title"], "text": storm["text"]} for url in urls]
    verdicts = json_lines(newsift("classify", "-", input=as_json_lines(rows)).stdout)
    assert [each["url"] for each in verdicts] == urls
    assert {(each["relevant"], each["score"]) for each in verdicts} == {
        (True, verdicts[0]["score"])
    }
