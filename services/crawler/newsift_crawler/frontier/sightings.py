"""What a further sighting of a known link tells: that another source lists it, or that it changed.

A link's mark holds a stamp for each lister: a digest of the title and the time of change that it
last gave. Listings describe one article differently, so each is compared only with itself.
"""

import time
from typing import NamedTuple, Self

from newsift_shared.messages import Origin, UrlRequest, short_digest
from newsift_shared.runner.marks import MAX_LISTERS, Mark
from newsift_shared.settings import Settings

# Some listings stamp every link with the present. The later fetches are spread out, with a wait
# that doubles, so that such a link has some left for a real correction.
PROMPT_REFETCHES, FIRST_WAIT_SECONDS = 6, 1800


class Sighting(NamedTuple):
    origin_key: str
    listing: str | None
    """None for a URL that a user gives."""
    stamp: str

    @classmethod
    def in_listing(
        cls, origin: Origin, listing: str | None, title: str | None, modified_at: str | None
    ) -> Self:
        return cls(origin.key, listing, short_digest([title, modified_at], 3))

    @classmethod
    def of(cls, request: UrlRequest) -> Self:
        if not request.discovered:
            return cls(request.origin.key, None, "")
        hints = request.hints
        return cls.in_listing(
            request.origin, request.listed_in or "", hints.title, hints.modified_at
        )

    @property
    def lister(self) -> str:
        return self.origin_key + (self.listing or "")

    def noted(self, mark: Mark) -> Mark:
        if not self.lister:
            return mark
        return mark._replace(listers={**(mark.listers or {}), self.lister: self.stamp})

    def is_new_lister(self, mark: Mark) -> bool:
        """Tell whether to note it. It is of no use for a page that was turned away for good."""
        listers = mark.listers or {}
        has_room = len(listers) < MAX_LISTERS and mark.status not in ("seen", "stale")
        return bool(self.lister) and has_room and self.lister not in listers

    def is_new_origin(self, mark: Mark) -> bool:
        known = any(each.startswith(self.origin_key) for each in mark.listers or ())
        return bool(self.origin_key) and not known

    def is_news(self, mark: Mark, settings: Settings) -> bool:
        """Tell whether admitting a listing's link would do more than renew its mark."""
        worth_a_fetch = mark.open_to_listings(settings) or self.calls_for_refetch(mark, settings)
        return worth_a_fetch or self.is_new_lister(mark)

    def calls_for_refetch(self, mark: Mark, settings: Settings) -> bool:
        if self.listing is None:
            wanted = mark.revisable
        else:
            # A page that is still on its way was fetched before this change, too.
            changed = (mark.listers or {}).get(self.lister, self.stamp) != self.stamp
            wanted = changed and (mark.revisable or mark.in_flight)
        late = mark.refetches - PROMPT_REFETCHES
        has_waited = late < 0 or time.time() - mark.refetched_at >= FIRST_WAIT_SECONDS * 2**late
        return wanted and mark.refetches < settings.max_refetches and has_waited


def refetched(mark: Mark) -> Mark:
    return mark._replace(refetches=mark.refetches + 1, refetched_at=int(time.time()))
