"""All that is known of how a new article differs from a stored one with which it shares words."""

from typing import NamedTuple

from newsift_enricher.dedup.alignment import Tile, align
from newsift_enricher.dedup.changes import Changes, changes_of
from newsift_enricher.dedup.fingerprint import Fingerprint, Sketch
from newsift_enricher.dedup.headlines import Headlines, compare_headlines

PRIOR_SAMPLES = 4


class Evidence(NamedTuple):
    new: Fingerprint
    old: Sketch
    same_outlet: bool
    tiles: list[Tile]
    changes: Changes
    headlines: Headlines

    @property
    def smaller(self) -> int:
        return min(self.old.size, self.new.sketch.size)

    @property
    def larger(self) -> int:
        return max(self.old.size, self.new.sketch.size)

    @property
    def shared(self) -> float:
        """Estimate how many words both texts have."""
        old, aligned = self.old, self.aligned(self.old.opening_size)
        # The rest has so few samples that the opening's share stands in for some more.
        found = sum(each in self.new.samples for each in old.rest) + PRIOR_SAMPLES * aligned
        rest = (old.size - old.opening_size) * found / (len(old.rest) + PRIOR_SAMPLES)
        return min(aligned * old.opening_size + rest, self.smaller)

    @property
    def unshared(self) -> range:
        """Give the places in the new text from its first word that the old lacks to its last."""
        places = set(range(len(self.new.kinds))).difference(*(tile.new for tile in self.tiles))
        return range(min(places, default=0), max(places, default=-1) + 1)

    def aligned(self, words: int) -> float:
        """Give the share of the old opening's first words that the new text has too."""
        words = min(words, self.old.opening_size)
        return sum(len(range(old.start, min(old.stop, words))) for old, _ in self.tiles) / words


def gather(new: Fingerprint, old: Sketch) -> Evidence | None:
    tiles = align(old.opening, new.sequence)
    if not tiles:
        return None
    same_outlet = new.sketch.id == old.id or 0 != old.outlet == new.sketch.outlet
    changes = changes_of(new, old, tiles, same_outlet)
    headlines = compare_headlines(new, old, tiles, changes)
    return Evidence(new, old, same_outlet, tiles, changes, headlines)
