"""From values to HTML. Every template escapes, and none is given markup."""

import json
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse

from newsift_shared.messages.enrichment import BiasSpan
from newsift_shared.runner.tally import INPUT_STAGE, Result
from newsift_shared.urls import is_web_url

BIAS_TYPES = {
    "content": "Loaded or judging words, or opinion stated as fact",
    "partisan": "For or against a party, politician or ideology",
    "corporate": "Promotes or shields a company or product",
    "demographic": "Stereotypes or belittles a group of people",
    "ventriloquism": "The writer's view, voiced through vague sources",
    "false_balance": "A supported and an unsupported view treated as equals",
    "undue_weight": "A large conclusion from a minor fact",
}


class Piece(NamedTuple):
    text: str
    span: BiasSpan | None = None


class FunnelStep(NamedTuple):
    name: str
    reached: int
    lost: list[tuple[str, int]]
    """What ended on the way to the next step, by reason."""


def pieces(text: str, spans: Sequence[BiasSpan] | None) -> Iterator[Piece]:
    """Split a text at its highlights. The pieces add up to it, whatever the spans say."""
    done = 0
    for span in sorted(spans or [], key=lambda span: span.start):
        start, end = max(span.start, done), min(span.end, len(text))
        if start < end:
            yield Piece(text[done:start])
            yield Piece(text[start:end], span)
            done = end
    yield Piece(text[done:])


def funnel(tally: Counter[Result]) -> list[FunnelStep]:
    def lost(*stages: str) -> list[tuple[str, int]]:
        reasons: Counter[str] = Counter()
        for (stage, outcome, reason), count in tally.items():
            if stage in stages and (outcome in ("rejected", "dead_letter") or reason == "seen"):
                reasons["failed" if outcome == "dead_letter" else reason] += count
        return reasons.most_common()

    def forwarded(stage: str) -> int:
        return tally[Result(stage, "forwarded")]

    pages = sum(count for result, count in tally.items() if result.stage == "extractor")
    unfetched = lost(INPUT_STAGE, "crawler")
    return [
        FunnelStep("URLs and rows", pages + sum(count for _, count in unfetched), unfetched),
        FunnelStep("Pages", pages, lost("extractor")),
        FunnelStep("Articles", forwarded("extractor"), lost("classifier")),
        FunnelStep("News", forwarded("classifier"), lost("enricher")),
        FunnelStep("Feed", forwarded("enricher"), []),
    ]


def is_clickable(url: str | None) -> bool:
    return bool(url and url.lower().startswith(("http://", "https://")) and is_web_url(url))


def link(path: str, query: Mapping[str, Any] | None = None, **changes: Any) -> str:
    kept = {name: value for name, value in {**(query or {}), **changes}.items() if value}
    return f"{path}?{urlencode(kept)}" if kept else path


templates = Environment(
    loader=PackageLoader("newsift.review"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: "" if value is None else value,
)
templates.globals.update(link=link, pieces=pieces, funnel=funnel, bias_types=BIAS_TYPES)
templates.tests["clickable"] = is_clickable
templates.filters.update(
    number="{:,}".format,
    quoted=shlex.quote,
    score="{:.2f}".format,
    moment=lambda text: text.replace("T", " ")[:16] + " UTC" * ("T" in text),
    readable=lambda value: value if type(value) is str else json.dumps(value, ensure_ascii=False),
)


def render(name: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(templates.get_template(name).render(values), status)
