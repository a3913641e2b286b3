"""Correcting pages that are on the feed, and giving their URLs again with another tag."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from newsift_extractor.extract import extract
from newsift_shared.messages import Article, Page
from tools.cluster import Cluster
from tools.fixtures.corpus import Original

Records = Sequence[Mapping[str, Any]]

PHRASE = re.compile(r"(?<= )[a-z]{3,}(?: [a-z]{3,}){2}(?= )")
ADDED, TAG = " reportedly", "second"


@dataclass
class Corrector:
    cluster: Cluster
    served: list[Original]
    """Changed in place."""
    numbers: Mapping[str, int]
    """The original behind each id."""
    each_wave: int
    made: dict[str, str] = field(default_factory=dict)
    """The new words, by the article's id."""

    def requests(self) -> list[str]:
        requests: list[str] = []
        for message in self.cluster.read("feed"):
            record = json.loads(message.value() or b"")
            if len(requests) < self.each_wave and self._correct(record):
                requests.append(json.dumps({"url": record["url"], "tags": [TAG]}))
        return requests

    def errors(self, updates: Records) -> tuple[int, int]:
        """Count the updates that are missing, and those that should not be there."""
        wanted = Counter((kind, each, True) for each in self.made for kind in ("revised", "listed"))
        found = Counter((each["kind"], each["id"], self._is_right(each)) for each in updates)
        return (wanted - found).total(), (found - wanted).total()

    def _correct(self, record: Mapping[str, Any]) -> bool:
        """Add a word to the longest paragraph."""
        number = self.numbers[record["id"]]
        page, found = self.served[number], PHRASE.search(max(record["text"].split("\n"), key=len))
        if record["id"] in self.made or record["truncated"] or not found:
            return False
        old, new = f" {found[0]} ".encode(), f" {found[0]}{ADDED} ".encode()
        html = page.html.replace(old, new)
        # The words may stand like this only in the page's metadata.
        read = extract(Page(id="", url=record["url"], body=html))
        if not isinstance(read, Article) or found[0] + ADDED not in read.text:
            return False
        self.served[number] = page._replace(html=html)
        self.made[record["id"]] = found[0] + ADDED
        return True

    def _is_right(self, update: Mapping[str, Any]) -> bool:
        if update["kind"] == "listed":
            return bool(update["origin"]["tags"] == [TAG])
        words = self.made.get(update["id"])
        return bool(words and update["revision"] == 2 and words in update["article"]["text"])
