"""The data that frameworks put in a page, in the forms in which they write it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from turbohtml import Document

ASSIGNMENT = re.compile(r"""=\s*(?=\{\s*")|JSON\.parse\(\s*(?=")""")
UNDEFINED = re.compile(r'(?<=":)undefined(?=[,}])')
MIN_SCRIPT_CHARACTERS = 300
MAX_ASSIGNMENTS = 20
MAX_DEPTH = 40
FLIGHT_PIECE = re.compile(r"__next_f\.push\(\[1, ?(?=\")")
# A row's id, then either the length in bytes of a text or a line of JSON.
FLIGHT_ROW = re.compile(rb"([0-9a-f]*):(?:T([0-9a-f]{1,8}),|([^\n]*)\n?)")
DECODER = json.JSONDecoder(strict=False)
MALFORMED = (ValueError, RecursionError)


def payloads(document: Document) -> Iterator[object]:
    """Give each JSON value in the page's scripts, and in the attribute that Inertia uses."""
    scripts = document.select("script:not([src], [type*='ld+json'])")
    for script in scripts:
        for value in _values(script.text):
            is_nuxt = script.attr("id") == "__NUXT_DATA__"
            yield _unflattened(value) if is_nuxt and isinstance(value, list) else value
    for root in document.select("[data-page]"):
        yield from _values(root.attr("data-page") or "")
    yield _flight_rows([script.text for script in scripts])


def _values(script: str) -> Iterator[object]:
    if len(script) < MIN_SCRIPT_CHARACTERS:
        return
    script, end = UNDEFINED.sub("null", script.lstrip()), 0
    starts = (
        [0] if script.startswith(("{", "[")) else [m.end() for m in ASSIGNMENT.finditer(script)]
    )
    for start in starts[:MAX_ASSIGNMENTS]:
        with suppress(*MALFORMED):
            if start >= end:
                value, end = DECODER.raw_decode(script, start)
                yield json.loads(value) if isinstance(value, str) else value


def _unflattened(values: list[object]) -> object:
    """Undo Nuxt's flat list, in which objects and arrays hold the places of their members."""
    unused = dict(enumerate(values))

    def at(place: object, depth: int) -> object:
        value = unused.get(place) if isinstance(place, int) and depth < MAX_DEPTH else None
        if not isinstance(place, int) or not isinstance(value, dict | list):
            return value
        # Each is built once, as they may refer to each other in a circle.
        del unused[place]
        if isinstance(value, dict):
            return {key: at(member, depth + 1) for key, member in value.items()}
        return [at(member, depth + 1) for member in value]

    return at(0, 0)


def _flight_rows(scripts: list[str]) -> list[object]:
    """Read the stream of React's server components, which Next.js spreads over many scripts."""
    pieces = []
    for script in scripts:
        with suppress(*MALFORMED):
            if found := FLIGHT_PIECE.search(script):
                pieces.append(DECODER.raw_decode(script, found.end())[0])
    stream, at = "".join(pieces).encode(errors="replace"), 0
    texts, lines = {}, []
    while row := FLIGHT_ROW.match(stream, at):
        at = row.end() + int(row[2] or b"0", 16)
        if row[2]:
            texts[f"${row[1].decode()}"] = stream[row.end() : at].decode(errors="replace")
        else:
            lines.append(row[3])

    def with_texts(item: dict[str, object]) -> dict[str, object]:
        return {k: texts.get(v, v) if isinstance(v, str) else v for k, v in item.items()}

    rows = []
    for line in lines:
        with suppress(*MALFORMED):
            rows.append(json.loads(line, object_hook=with_texts))
    return rows
