"""Letting one copy of each id past the extractor."""

from dataclasses import dataclass

from newsift_shared.marks import Mark, change_marks, copy_id
from newsift_shared.messages import Page
from newsift_shared.settings import Settings
from newsift_shared.stage import SEEN, Outcome, Reject
from newsift_shared.state import State


@dataclass(frozen=True)
class Admission:
    state: State
    settings: Settings

    async def claim(self, page: Page, outcome: Outcome, position: str) -> Outcome:
        """Claim after extracting, so that an empty copy never stands in the way of a full one."""
        useless = isinstance(outcome, Reject) and not outcome.lasting
        if useless and not page.from_file:
            return outcome

        def take(mark: Mark | None) -> Mark:
            if mark and mark.bars_pages and (mark.holder == position or not page.replay):
                return mark
            return Mark("judging", mark.tries if mark else 0, position)

        subject = copy_id(page) if useless else page.id
        (mark,) = await change_marks(self.state, self.settings, [(subject, take)])
        return outcome if mark and mark.holder == position else SEEN
