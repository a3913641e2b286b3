"""The Try view."""

from dataclasses import replace

from starlette.requests import Request
from starlette.responses import Response

from newsift.review.context import Flash, PageContext, form_of, keep
from newsift.review.entries import Case
from newsift.review.explainer import TRY_PREFIX
from newsift.review.forwarding import STAGE, dry_run
from newsift_shared.errors import NewsiftError
from newsift_shared.limits import MAX_TITLE_CHARACTERS
from newsift_shared.messages import Article, FeedRecord, rejection
from newsift_shared.runner.stage import Forward, Outcome, Reject


async def form(context: PageContext, request: Request) -> Response:
    return await context.page(request, "try.html", given="", title="")


async def judge(context: PageContext, request: Request) -> Response:
    sent = await form_of(request)
    given, title = sent.get("input", "").strip(), sent.get("title", "")[:MAX_TITLE_CHARACTERS]
    try:
        if not given:
            raise NewsiftError("Paste a URL or a text first.")
        if context.explainer.tries.locked():
            raise NewsiftError("Two tries are running already. Send it again in a moment.")
        async with context.explainer.tries:
            case, notices = await _to_the_end(context, given, title.strip())
    except NewsiftError as error:
        notices = [Flash(str(error), bad=True)]
        return await context.page(
            request, "try.html", 400, given=given, title=title, notices=notices
        )
    keep(context.tried, key := TRY_PREFIX + case.subject.id, case)
    return context.done("/article", *notices, id=key)


async def _to_the_end(context: PageContext, given: str, title: str) -> tuple[Case, list[Flash]]:
    """Take an input as far as the pipeline would, and enrich it even if it is turned away."""
    case = await context.explainer.attempt(given, title)
    notices: list[Flash] = []
    if (article := case.article) is None:
        return case, notices
    try:
        async with context.backend() as backend:
            case = _after(case, article, await dry_run(backend, context.settings, article))
    except NewsiftError as error:
        notices.append(Flash(f"It was not compared with the feed. {error}", bad=True))
    try:
        case = replace(case, enrichment=case.enrichment or await context.explainer.enrich(article))
    except NewsiftError as error:
        notices.append(Flash(f"No enrichment. {error}", bad=True))
    return case, notices


def _after(case: Case, article: Article, outcome: Outcome) -> Case:
    """Add the enricher's outcome. The classifier's rejection would have come before it."""
    match outcome:
        case Forward(FeedRecord() as record):
            return replace(Case.of(record), rejection=case.rejection)
        case Reject(record):
            return replace(case, rejection=case.rejection or record)
    detail = "The feed has it already, and takes no article twice."
    if any(update.kind == "revised" for update in outcome.updates):
        detail += " It has changed since, so it would go to the updates as a revision."
    seen = rejection(article, STAGE, "seen", detail=detail, duplicate_of=article.id)
    return replace(case, rejection=seen)
