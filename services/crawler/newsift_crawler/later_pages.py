"""Fetching the rest of an article that is spread over several pages."""

from asyncio import to_thread
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from functools import partial

from newsift_crawler.frontier.jobs import Job
from newsift_crawler.http.bodies import size_of, start_of, too_large
from newsift_crawler.http.client import HttpResponse
from newsift_crawler.http.cookies import with_cookies
from newsift_crawler.http.errors import FetchError
from newsift_crawler.pagination import belongs, may_have_pages, next_page
from newsift_shared.limits import MEGABYTE
from newsift_shared.messages import Page
from newsift_shared.urls import is_home_page, normal_form, origin_of

MAX_PAGES = 10
MAX_TOTAL_BYTES = 8 * MEGABYTE
# The host is held all the while.
MAX_PAUSES_SECONDS = 300

Get = Callable[[Job], AbstractAsyncContextManager[HttpResponse]]


async def with_later_pages(page: Page, job: Job, get: Get, delay: float, last_try: bool) -> Page:
    """Give the page with its later ones, or as truncated if one cannot be had.

    An error that may pass is raised, for the whole article to be tried again, unless it cannot be.
    """
    first, first_url, content_type = page.body or b"", job.url, page.content_type
    # A thread costs more than the look at an ordinary page does.
    look = partial(may_have_pages, first_url, first)
    if not (look() if len(first) < MEGABYTE else await to_thread(look)):
        return page
    bodies = [first]
    while True:
        number = len(bodies)
        link = await to_thread(next_page, first_url, job.url, bodies[-1], content_type, number)
        if link is None:
            return page.replace(later_pages=bodies[1:])
        if number == MAX_PAGES or delay * number > MAX_PAUSES_SECONDS:
            break
        try:
            room = MAX_TOTAL_BYTES - sum(map(len, bodies))
            job, body = await _fetch(job.replace(target=link.url, hops=0), get, room)
        except FetchError as error:
            if error.final or last_try:
                break
            raise
        if body in bodies or normal_form(job.url) == normal_form(first_url):
            break
        if not await to_thread(belongs, first, body, content_type, link.certain):
            return page.replace(later_pages=bodies[1:])
        bodies.append(body)
    return page.replace(later_pages=bodies[1:], truncated=True)


async def _fetch(job: Job, get: Get, room: int) -> tuple[Job, bytes]:
    origin = origin_of(job.url)
    while True:
        async with get(job) as response:
            job = job.replace(cookies=with_cookies(job.cookies, job.url, response.headers))
            if size_of(response.body) > room:
                raise too_large(MAX_TOTAL_BYTES)
            if response.location is None:
                return job, start_of(response.body)
        job = job.redirected(response.location)
        if origin_of(job.url) != origin or is_home_page(job.url):
            raise FetchError("bad_redirect", "A later page leads away from its article.")
