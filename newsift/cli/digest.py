"""`newsift digest`."""

import asyncio
import sys
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import cache
from typing import TYPE_CHECKING, Annotated

import typer

from newsift.cli.app import app
from newsift.cli.options import ENCODER_FLAGS, PLACE_FLAGS, WatchOption, with_settings
from newsift.cli.progress import log_for_people
from newsift.cli.replay import Since
from newsift.cli.terminal import say
from newsift_shared.backend import open_bus, open_existing_backend
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import now
from newsift_shared.messages.watches import has_watch
from newsift_shared.settings import Settings

if TYPE_CHECKING:
    from newsift.briefing.stored import StoredArticle
    from newsift.briefing.stories import Newsroom


@app.command(rich_help_panel="For an LLM")
@with_settings(*PLACE_FLAGS, *ENCODER_FLAGS)
def digest(
    settings: Settings,
    since: Since = None,
    watch: WatchOption = None,
    max_tokens: Annotated[int, typer.Option(min=1, help="The most tokens to print.")] = 8_000,
) -> None:
    """Print the last day's stories as Markdown for an LLM, the most widely reported first."""
    from newsift.briefing.digest import LEAST_STORY_TOKENS, write_digest
    from newsift.briefing.stories import Newsroom

    log_for_people()
    since = since or now() - timedelta(days=1)
    newsroom = Newsroom(few=max_tokens // LEAST_STORY_TOKENS)
    asyncio.run(_gather(newsroom, settings, since, watch))
    stories = newsroom.by_weight()
    heading = f"News{f' for {watch}' if watch else ''} since {since:%Y-%m-%d %H:%M %Z}"
    written = write_digest(heading, stories, max_tokens)
    sys.stdout.buffer.write(written.text.encode())
    sys.stdout.buffer.flush()
    say(f"{written.stories:,} of {len(stories):,} stories, from {newsroom.articles:,} articles.")


async def _gather(
    newsroom: "Newsroom", settings: Settings, since: datetime, name: str | None
) -> None:
    from newsift.briefing.stored import stored_articles, stored_copies

    is_wanted = await _test_for(name, settings) if name else None
    async with open_bus(settings, waits=False) as bus:
        async for article in stored_articles(bus, since):
            if is_wanted is None or is_wanted(article):
                newsroom.add(article)
        async for copy in stored_copies(bus, since):
            newsroom.add_copy(copy)


async def _test_for(name: str, settings: Settings) -> Callable[["StoredArticle"], bool]:
    from newsift_enricher.reading import Reading
    from newsift_enricher.watches.matching import Watchlist
    from newsift_enricher.watches.store import get_watch

    async with open_existing_backend(settings) as backend:
        if (watch := await get_watch(backend.state, name)) is None:
            raise NewsiftError(f"There is no watch {name}. `newsift watch list` shows them.")
    watchlist = cache(lambda: Watchlist([watch], settings))

    def is_wanted(article: "StoredArticle") -> bool:
        # What is older than the watch is matched here, so that its first digest is whole.
        if article.forwarded_at.timestamp() < watch.added_at:
            return bool(watchlist().match(Reading(article.record)))
        return has_watch(article.record.watches, name)

    return is_wanted
