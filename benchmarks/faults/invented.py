"""The short fault run's pages: the sample site's reports, each refilled many times."""

import random
import re

from benchmarks import edits
from benchmarks.corpus import Original
from newsift.demo.site import PAGES, render_site

REFILLS = 16
SHORT_FAULTS = [
    *("enricher.freeze", "enricher.after-claim", "redis", "enricher.before-commit"),
    *("crawler.after-send", "extractor.after-claim", "classifier.random", "kafka"),
]
PARAGRAPH = re.compile(r"(?<=<p>)[^<]+")


def invented_pages() -> list[Original]:
    rng, site = random.Random(0), render_site("")
    chosen = [page for page in PAGES if page.kind in ("news", "recipe")]
    return [
        Original(
            page.path, PARAGRAPH.sub(lambda p: edits.refill(p[0], rng), site[page.path][1]).encode()
        )
        for _ in range(REFILLS)
        for page in chosen
    ]
