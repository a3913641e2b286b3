"""Table rows that went through under their URL's id, which is the id that release 0.1.0 gave them.

While the forwarded text's sketch is kept, the enricher compares a row with it. After that, nothing
says which text it was. Only the first row under a URL ever got through, so the first row that
comes under it now is taken for that one, and every other row goes on.
"""

from collections.abc import Sequence

from newsift.inputs import Item
from newsift_shared.messages import Page, rejection
from newsift_shared.runner import marks
from newsift_shared.runner.old_ids import old_spelling
from newsift_shared.runner.stage import SEEN, Outcome, Reject
from newsift_shared.runner.tally import INPUT_STAGE
from newsift_shared.settings import Settings
from newsift_shared.state import Put, State, Transaction
from newsift_shared.urls import url_id

DETAIL = "The article at this URL has been forwarded."


async def earlier_outcomes(
    items: Sequence[Item], state: State, settings: Settings
) -> list[Outcome | None]:
    """Give an outcome for each row that is not to go through again, and None for the rest."""
    rows = [
        (item, url_id(old_spelling(item.url)))
        for item in items
        if isinstance(item, Page) and item.url and item.id != url_id(item.url)
    ]
    ttl = marks.claim_ttl(state, settings)

    async def look_up(transaction: Transaction) -> dict[str, Outcome]:
        keys = [key for _, former_id in rows for key in _keys(former_id)]
        stored = dict(zip(keys, await transaction.get(keys), strict=True))
        outcomes: dict[str, Outcome] = {}
        for row, former_id in rows:
            claim, sketch, mark, first_row = _keys(former_id)
            # Where claims expire, a row that is submitted again and again is held back by its mark.
            found = marks.read_mark(stored[mark]) if state.in_memory else None
            judged = found and found.maybe_forwarded
            if not (stored[claim] or judged):
                continue
            stored[first_row] = stored[first_row] or row.id.encode()
            if stored[first_row] != row.id.encode():
                continue
            renewed = (first_row, mark) if judged else (first_row,)
            transaction.writes += [Put(key, stored[key] or b"", ttl) for key in renewed]
            if not stored[sketch] and not await _has_sketch(former_id, transaction):
                copy = rejection(
                    row, INPUT_STAGE, "duplicate", duplicate_of=former_id, detail=DETAIL
                )
                outcomes[row.id] = Reject(copy) if stored[claim] else SEEN
        return outcomes

    outcomes = await state.update(look_up) if rows else {}
    return [outcomes.get(item.id) if isinstance(item, Page) else None for item in items]


async def _has_sketch(article_id: str, transaction: Transaction) -> bool:
    """Look for the kind of sketch that a page leaves when it is forwarded today."""
    from newsift_enricher.dedup.index import stored_sketch

    return await stored_sketch(article_id, transaction) is not None


def _keys(former_id: str) -> tuple[str, str, str, str]:
    claim, mark = marks.claim_key(former_id), marks.mark_key(former_id)
    return claim, f"sketch:{former_id}", mark, f"first-row:{former_id}"
