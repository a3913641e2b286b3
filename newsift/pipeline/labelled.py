"""Running labelled pages through the stateless pipeline, for training and evaluation."""

import logging
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing
from typing import TypeVar

from newsift.inputs import Item
from newsift.inputs.relevance_labels import Labels, with_pages
from newsift.pipeline.stateless import StatelessPipeline
from newsift_classifier.training.examples import RelevanceLabel
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Article, Rejected

T = TypeVar("T")

log = logging.getLogger(__name__)


async def map_labelled(
    pipeline: StatelessPipeline, labels: Labels, work: Callable[[Article], T]
) -> AsyncIterator[tuple[RelevanceLabel, T | Rejected]]:
    """Give each label with the result of `work`, or with the extractor's rejection.

    A page that could not be fetched or found says nothing about the model, and is left out.
    """
    waiting: deque[RelevanceLabel] = deque()
    unread: Counter[str] = Counter()

    def items() -> Iterator[Item | Article]:
        for each in with_pages(labels, unread):
            waiting.append(each.label)
            yield each.source

    async with aclosing(pipeline.map(items(), work, expand=False)) as results:
        async for result in results:
            label = waiting.popleft()
            if isinstance(result, Rejected) and result.stage != "extractor":
                unread[result.reason] += 1
            else:
                yield label, result
    why = ", ".join(f"{count:,} {reason}" for reason, count in unread.most_common())
    if unread.total() == len(labels.by_id):
        raise NewsiftError(f"None of the labelled pages could be read ({why}).")
    if unread:
        log.warning("Left out %d labelled pages that could not be read (%s).", unread.total(), why)
