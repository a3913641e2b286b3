import asyncio
import json
import os

import pytest
from selenium import webdriver

from newsift_shared.database import open_database
from newsift_shared.runner.tally import Result, add_to_tally
from newsift_shared.state.sqlite import SqliteState
from tests.review.support import MARKUP, SLANTED, TEXT, forwarded, publish, rejected, review, update
from tests.support import require

START = TEXT.index(SLANTED)
EVERYTHING = {
    "bias": [{"start": START, "end": START + len(SLANTED), "types": ["partisan"], "score": 0.8}],
    "emotion": {"summary": {"label": "fear", "score": 0.7}},
    "entities": [{"text": "Port Averly", "type": "place"}],
    "keywords": ["girder"],
    "topic": {"id": 3, "words": ["roadworks"]},
    "likely_author": {"label": "Ada Marsh", "score": 0.7},
    "reading_minutes": 42,
}
HOSTILE = {
    "summary": MARKUP,
    "keywords": [MARKUP],
    "entities": [{"text": MARKUP, "type": MARKUP}],
    "bias": [{"start": 3, "end": 20, "types": [MARKUP], "score": 0.8}],
    "emotion": {"summary": {"label": MARKUP, "score": 0.7}},
    MARKUP: MARKUP,
}
WATCHES = [{"name": MARKUP, "terms": [MARKUP]}]
FIELDS = {"title": MARKUP, "text": MARKUP, "url": "javascript:window.hit=1", "authors": [MARKUP]}
REVISED = forwarded("derby", title="derby replayed", text=f"Die Möwen gewinnen.\n\n{MARKUP}")
RECORDS = [
    forwarded("markup", category=MARKUP, more=HOSTILE, language=MARKUP, watches=WATCHES, **FIELDS),
    forwarded("bridge", more=EVERYTHING),
    forwarded("bridge-again", story="bridge"),
    forwarded(
        "derby",
        category="sport",
        tone="positive",
        text="Die Möwen gewinnen.",
        language="de",
        url="https://www.sport.example/1",
    ),
    rejected("far", 0.1),
    rejected("near", 0.79),
    rejected("middle", 0.5),
    rejected("walled", reason="paywall", stage="extractor"),
    rejected("markup-reject", 0.05, **FIELDS),
    update("derby", revision=2, article=json.loads(REVISED.value)),
    update("derby", origin={"source": "https://second.example/feed", "tags": [MARKUP]}),
]
COUNTS = {
    # As after a replay, which judges the rejects a second time.
    Result("crawler", "absorbed", "seen"): 3,
    Result("extractor", "rejected", "paywall"): 1,
    Result("extractor", "forwarded"): 8,
    Result("classifier", "rejected", "not_news"): 8,
    Result("classifier", "forwarded"): 4,
    Result("enricher", "forwarded"): 4,
}


async def fill(data_dir):
    await publish(data_dir, RECORDS)
    with open_database(data_dir) as db:
        for result, count in COUNTS.items():
            await add_to_tally(SqliteState(db), result.stage, {result: count})


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """Only 127.0.0.1 may be fetched, and only the bias enrichment runs."""
    data_dir = tmp_path_factory.mktemp("review") / "data"
    asyncio.run(fill(data_dir))
    skipped = "summary,category,sentiment,emotion,entities,story"
    flags = ["--allow-network", "127.0.0.1/32", "--skip-enrichments", skipped]
    with review(data_dir, *flags, NEWSIFT_HOST_DELAY="0") as site:
        site.shows("Also listed", "/article?id=derby")
        yield site


@pytest.fixture(scope="session")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = require("chromium")
    for flag in (
        "--headless=new",
        # Chromium's sandbox refuses to run as root.
        *["--no-sandbox"] * (os.geteuid() == 0),
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--window-size=1200,900",
    ):
        options.add_argument(flag)
    service = webdriver.ChromeService(require("chromedriver"))
    with webdriver.Chrome(options, service) as driver:
        yield driver
