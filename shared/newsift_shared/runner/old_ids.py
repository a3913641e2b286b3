"""Migrating the ids of release 0.1.0, which gave some different URLs the same id.

Its claim does not say which of those URLs was forwarded, but its feed record does. That URL's new
id gets a copy of the claim, and the others are free.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from newsift_shared.backend import Backend
from newsift_shared.messages import Topic
from newsift_shared.runner.marks import Mark, claim_key, claim_ttl, put_mark
from newsift_shared.settings import Settings
from newsift_shared.state import Put, State, Write
from newsift_shared.urls import is_web_url, site_of, text_id, url_id, without_login

DONE_KEY = "migrated:ids"
OLD_TRACKING = re.compile(
    r"(?:mtm|pk|hsa|ns|at|itm|wt)_\w+|cmpid|icid|ncid|ocid|smid|smtyp|ito", re.IGNORECASE | re.ASCII
)


def old_spelling(url: str) -> str:
    """Give the URL whose id today is the one that 0.1.0 gave to this URL."""
    parts = urlsplit(without_login(url.strip()))
    pairs = parts.query.split("&")
    kept = [pair for pair in pairs if not OLD_TRACKING.fullmatch(unquote(pair.partition("=")[0]))]
    name, colon, port = parts.netloc.partition(":")
    with suppress(UnicodeError):
        name = name.lower().encode("idna").decode()
    return parts._replace(netloc=f"{name}{colon}{port}", query="&".join(kept)).geturl()


async def migrate_ids(backend: Backend, settings: Settings) -> None:
    """Go through the feed once, before retention deletes any more of it."""
    if await backend.state.get([DONE_KEY]) != [None]:
        return
    async for delivery in backend.bus.read(Topic.FEED):
        try:
            # As it was written: a FeedRecord would mask a part of the URL.
            record = json.loads(delivery.value)
            article_id, url = record["id"], record["origin"]["submitted_url"] or record["url"]
        except (ValueError, LookupError, TypeError, RecursionError):
            continue
        if isinstance(url, str):
            await carry_over(backend.state, settings, article_id, url)
    await backend.state.apply([Put(DONE_KEY, b"1")])


async def carry_over(state: State, settings: Settings, article_id: str, url: str | None) -> None:
    """If an article went out under an id of 0.1.0, see to it that its new id is spent too."""
    if not url or not is_web_url(url) or (new_id := url_id(url)) == article_id:
        return
    if url_id(old := old_spelling(url)) != article_id:
        return
    (claim,) = await state.get([claim_key(article_id)])
    if claim is None:
        return
    ttl = claim_ttl(state, settings)
    writes: list[Write] = [
        Put(claim_key(new_id), claim, ttl),
        put_mark(new_id, Mark("forwarded"), settings),
    ]
    if site_of(old) != site_of(url):
        # It went out under the id of another site's page, which now needs a different one.
        writes.append(Put(_spent_key(article_id), b"1", ttl))
    await state.apply(writes, {claim_key(new_id): None})


async def substitute_ids(state: State, ids: Sequence[str]) -> dict[str, str]:
    """Give an id to use in place of each that 0.1.0 spent on another site's article."""
    spent = await state.get([*map(_spent_key, ids)])
    return {each: text_id(f"after {each}") for each, found in zip(ids, spent, strict=True) if found}


def _spent_key(article_id: str) -> str:
    return f"spent:{article_id}"
