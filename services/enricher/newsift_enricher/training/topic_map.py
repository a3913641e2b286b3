"""A map of the topics, as one HTML file with no script and nothing to fetch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from jinja2 import Environment
from numpy.typing import NDArray
from sklearn.manifold import TSNE

from newsift_shared.ml.encoders import Vectors

MAX_DOTS = 1_200
WIDTH, HEIGHT, MARGIN = 960, 600, 50
TEMPLATE = Path(__file__).with_name("topic_map.html")


def draw_map(
    points: Vectors, topics: NDArray[np.intp], titles: Sequence[str], words: Sequence[list[str]]
) -> str:
    shown = np.random.default_rng(0).permutation(len(points))[:MAX_DOTS]
    layout = TSNE(perplexity=min(30, len(shown) / 4), max_iter=400, random_state=0)
    places = layout.fit_transform(points[shown])
    places = (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-9)
    places = MARGIN + places * [WIDTH - 2 * MARGIN, HEIGHT - 2 * MARGIN]
    clusters = []
    for topic, names in enumerate(words):
        members, own = np.flatnonzero(topics == topic), topics[shown] == topic
        typical = np.argsort(-points[members] @ points[members].mean(axis=0))[:3]
        clusters.append(
            {
                "words": names,
                "size": len(members),
                # The golden angle keeps neighbouring numbers far apart in hue.
                "colour": f"hsl({(210 + topic * 137.5) % 360:.0f} 65% 48%)",
                "dots": [
                    (*at, titles[row]) for at, row in zip(places[own], shown[own], strict=True)
                ],
                "middle": np.median(places[own], axis=0).tolist() if own.any() else None,
                "typical": [titles[row] for row in members[typical]],
            }
        )
    template = Environment(autoescape=True).from_string(TEMPLATE.read_text(encoding="utf-8"))
    return template.render(
        clusters=clusters, total=len(points), shown=len(shown), width=WIDTH, height=HEIGHT
    )
