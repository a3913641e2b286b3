"""The page's routes. Each view is a function of the page's context and a request."""

import sqlite3
from functools import partial

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from newsift.review.context import PageContext
from newsift.review.corrections import CORRECTIONS_NAME
from newsift.review.rendering import render
from newsift.review.views import articles, dead_letters, marks, sources, tries, watches
from newsift_shared.errors import NewsiftError

VIEWS = {
    "/": articles.feed,
    "/fresh": articles.fresh,
    "/rejected": articles.rejected,
    "/article": articles.article,
    "/why": articles.why,
    "/try": tries.form,
    "/correct": marks.closest_calls,
    "/marks": marks.marked,
    "/buttons": marks.buttons,
    f"/{CORRECTIONS_NAME}": marks.download,
    "/sources": sources.listing,
    "/dead-letters": dead_letters.listing,
    "/watches": watches.listing,
}
ACTIONS = {
    "/try": tries.judge,
    "/correct": marks.mark,
    "/forward": marks.forward_now,
    "/sources": sources.add,
    "/sources/remove": sources.remove,
    "/dead-letters/replay": dead_letters.replay,
    "/watches": watches.add,
    "/watches/remove": watches.remove,
}


def build_app(context: PageContext) -> Starlette:
    routes = [
        Route(path, partial(view, context), methods=[method])
        for method, views in (("GET", VIEWS), ("POST", ACTIONS))
        for path, view in views.items()
    ]
    static = Mount("/static", StaticFiles(packages=[("newsift.review", "static")]))
    # Starlette logs an error that only `Exception` matches, and passes over the others.
    errors = (HTTPException, NewsiftError, OSError, sqlite3.DatabaseError, Exception)
    return Starlette(routes=[*routes, static], exception_handlers=dict.fromkeys(errors, _trouble))


def _trouble(request: Request, error: Exception) -> Response:
    status, message = 503, str(error)
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, sqlite3.DatabaseError | FileNotFoundError):
        message = (
            f"The data folder cannot be read ({error}). If it was removed or replaced, the page "
            "reads the new one as soon as it is there: reload in a moment."
        )
    elif not isinstance(error, NewsiftError | OSError):
        status, message = 500, "This is a fault in newsift. The page's log has the cause."
    if request.headers.get("accept") == "text/plain":
        return PlainTextResponse(message, status)
    return render("trouble.html", status, message=message)
