"""Small pages for the extractor's tests. Every text is model-written and fictional."""

import json
from datetime import UTC, datetime

from newsift_extractor.extract import extract
from newsift_shared.messages import Page

TITLE = "Harbour bridge closes after crack is found"
STORY = [
    "The harbour bridge in Port Averly was closed on Tuesday after inspectors found a crack in "
    "one of its steel girders, the city council said.",
    "Traffic is being sent through the northern tunnel, where queues reached four kilometres "
    "during the evening rush hour.",
    "Engineers expect the repair to take about six weeks. A free ferry will run every twenty "
    "minutes until the bridge opens again.",
    "The bridge was built in 1968 and carries some forty thousand vehicles a day, according to "
    "the regional transport authority.",
]
FETCHED_AT = datetime(2026, 3, 26, 12, tzinfo=UTC)
MENU = '<nav><a href="/">Home</a> <a href="/world">World</a> <a href="/sport">Sport</a></nav>'


def paragraphs(texts):
    return "".join(f"<p>{text}</p>" for text in texts)


def json_ld(**item):
    data = json.dumps({"@type": "NewsArticle", "headline": TITLE, **item})
    return f'<script type="application/ld+json">{data}</script>'


def document(body, head="", title=TITLE, language="en"):
    return (
        f'<!doctype html><html lang="{language}"><head><title>{title}</title>{head}</head>'
        f"<body>{MENU}{body}<footer>Averly Gazette</footer></body></html>"
    )


def story(texts=STORY, *, top="", end="", beside="", title=TITLE, **more):
    article = f"<article><h1>{title}</h1>{top}<div>{paragraphs(texts)}{end}</div></article>"
    return document(f"<main>{article}</main>{beside}", title=title, **more)


def page(html, **fields):
    body = html.encode() if isinstance(html, str) else html
    usual = {"id": "a", "url": "https://gazette.example/news/bridge", "fetched_at": FETCHED_AT}
    return Page(body=body, **{**usual, "content_type": "text/html", **fields})


def read(html, **fields):
    return extract(page(html, **fields))
