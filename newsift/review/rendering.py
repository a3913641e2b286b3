"""From values to HTML. Every template escapes, and none is given markup."""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse

from newsift.review import commands, wording
from newsift.review.entries import FEED
from newsift.review.queries import Ending
from newsift_shared.dates import format_date
from newsift_shared.limits import MEGABYTE, MIN_RELEVANCE_LABELS
from newsift_shared.messages.enrichment import BiasSpan
from newsift_shared.runner.tally import INPUT_STAGE
from newsift_shared.urls import is_web_url

# The longest text that is kept, in any script, once a form has escaped it.
MAX_FORM_BYTES = MEGABYTE
TOO_LARGE = "That is more than 1 MB. Send less at a time, or give the file to the newsift command."
STEPS = {
    "URLs and rows": (INPUT_STAGE, "crawler"),
    "Pages": ("extractor",),
    "Articles": ("classifier",),
    "News": ("enricher",),
    "Feed": (FEED,),
}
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
    lost: list[Ending]
    """What ended on the way to the next step."""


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


def funnel(endings: Sequence[Ending]) -> list[FunnelStep]:
    """Each step is reached by what ended at it or after it, so the steps add up to the lists."""
    steps: list[FunnelStep] = []
    reached = 0
    for name, stages in reversed(STEPS.items()):
        ended = [each for each in endings if each.stage in stages]
        reached += sum(each.articles for each in ended)
        steps.insert(0, FunnelStep(name, reached, ended if steps else []))
    return steps


def moment(when: str | float) -> str:
    """Write a record's date, or a time in seconds, to the minute."""
    text = when if isinstance(when, str) else format_date(datetime.fromtimestamp(when, UTC))
    return text.replace("T", " ")[:16] + " UTC" * ("T" in text)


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
templates.globals.update(
    link=link,
    pieces=pieces,
    bias_types=BIAS_TYPES,
    apart=wording.apart,
    command=commands.command,
    after_training=partial(commands.after_training, Path("models")),
    demo_folder=commands.DEMO_FOLDER,
    min_labels=MIN_RELEVANCE_LABELS,
    max_form_bytes=MAX_FORM_BYTES,
    too_large=TOO_LARGE,
)
templates.tests["clickable"] = is_clickable
templates.filters.update(
    number="{:,}".format,
    score="{:.2f}".format,
    moment=moment,
    unescaped=unquote,
    shortened=wording.shortened,
    direction=wording.direction,
    scoring=wording.scoring,
    readable=lambda value: value if type(value) is str else json.dumps(value, ensure_ascii=False),
)


def render(name: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(templates.get_template(name).render(values), status)
