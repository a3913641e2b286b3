"""What the views share: the stores behind the page, and reading a request."""

import asyncio
import secrets
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from newsift.review import queries
from newsift.review.corrections import Corrections
from newsift.review.entries import Case, ListEntry
from newsift.review.explainer import TRY_PREFIX, Explainer
from newsift.review.follower import Follower
from newsift.review.index import Index
from newsift.review.rendering import link, render
from newsift_shared.backend import Backend, open_existing_backend
from newsift_shared.errors import NewsiftError
from newsift_shared.settings import Settings

T = TypeVar("T")

MAX_FILTER_CHARACTERS = 300
MAX_KEPT = 50


class Flash(NamedTuple):
    text: str
    bad: bool = False


@dataclass
class PageContext:
    settings: Settings
    index: Index
    follower: Follower
    corrections: Corrections
    explainer: Explainer
    tried: dict[str, Case] = field(default_factory=dict)
    notices: dict[str, Sequence[Flash]] = field(default_factory=dict)
    sent: dict[str, float] = field(default_factory=dict)
    """For each article forwarded from here, the time of the rejection that was overruled."""
    replaying: asyncio.Lock = field(default_factory=asyncio.Lock)

    @classmethod
    def open(cls, settings: Settings) -> "PageContext":
        index = Index.open(settings.data_dir)
        follower, corrections = Follower(settings, index), Corrections(settings.data_dir)
        return cls(settings, index, follower, corrections, Explainer(settings))

    async def page(
        self,
        request: Request,
        name: str,
        status: int = 200,
        entries: Sequence[ListEntry] = (),
        **values: Any,
    ) -> Response:
        """Render a template. The `entries` that it lists get their originals and revisions."""
        settings = self.settings
        usual = {
            "settings": settings,
            "data_dir": None if settings.kafka else settings.data_dir,
            "follower": self.follower,
            "notices": self.notices.pop(request.query_params.get("done", ""), ()),
            "marks": await asyncio.to_thread(self.corrections.marks),
            "sent": self.sent,
            "failed": await self.query(queries.failure_count),
            "originals": await self.query(queries.by_id, [each.duplicate_of for each in entries]),
            "revised": await self.query(queries.last_revisions, [each.id for each in entries]),
        }
        return render(name, status, entries=entries, **usual | values)

    def done(self, path: str, *notices: Flash, **query: str) -> Response:
        """Redirect after a form, so that a reload does not send it again."""
        keep(self.notices, key := secrets.token_hex(4), notices)
        return RedirectResponse(link(path, query, done=key), 303)

    async def query(self, query: Callable[..., T], *arguments: object) -> T:
        def run() -> T:
            with self.index.connect() as db:
                return query(db, *arguments)

        return await asyncio.to_thread(run)

    def backend(self) -> AbstractAsyncContextManager[Backend]:
        """Open the backend for one request. One that is known to be down is not waited for."""
        if self.follower.problem:
            raise NewsiftError(self.follower.problem)
        return open_existing_backend(self.settings)

    async def case(self, key: str) -> Case:
        if key in self.tried:
            return self.tried[key]
        if case := await asyncio.to_thread(self.index.case, key):
            return case
        article_id = key.removeprefix(TRY_PREFIX)
        if article := await asyncio.to_thread(self.corrections.article, article_id):
            return Case(article)
        raise HTTPException(404, "No such article. It may have passed the retention period.")

    async def entry(self, key: str) -> ListEntry:
        indexed = await self.query(queries.by_id, [key])
        return indexed.get(key) or (await self.case(key)).entry()._replace(stage=None)


def keep(recent: dict[str, T], key: str, value: T) -> None:
    """Store a value among the latest few."""
    recent.pop(key, None)
    recent[key] = value
    if len(recent) > MAX_KEPT:
        del recent[next(iter(recent))]


def filters_of(request: Request, *names: str) -> dict[str, str]:
    given = {name: request.query_params.get(name, "").strip() for name in names}
    return {name: value[:MAX_FILTER_CHARACTERS] for name, value in given.items() if value}


def number_of(request: Request, name: str = "page", default: int = 1) -> int:
    given = request.query_params.get(name, "")
    return max(int(given), default) if given.isdecimal() and len(given) < 13 else default


def one_page(request: Request, items: Sequence[T]) -> tuple[Sequence[T], Mapping[str, Any]]:
    """Give the page of a list that was asked for, and what its pager needs."""
    page = number_of(request)
    end = page * queries.PAGE_SIZE
    return items[end - queries.PAGE_SIZE : end], {"page": page, "more": len(items) > end}


async def form_of(request: Request) -> dict[str, str]:
    async with request.form(max_files=0, max_fields=10) as form:
        return {name: str(value) for name, value in form.items()}
