"""A table of watches. Rows that share a name make one watch."""

import re
from collections.abc import Mapping
from typing import Any

from newsift.inputs.rows import MISSING, QUOTED_NAME, WHOLE_NUMBER
from newsift.inputs.tables import BadRow, Columns, Row, read_table
from newsift.inputs.tables.columns import plain_name
from newsift.inputs.tables.rows import as_text
from newsift_enricher.watches.store import Watch, new_watch
from newsift_shared.errors import NewsiftError
from newsift_shared.messages.watches import watch_key

USUAL = {
    "name": ("watch", "watch_name", "company", "customer"),
    "terms": ("term", "keywords", "keyword", "aliases", "search_terms"),
    "about": ("description", "subject", "topic"),
    "without": ("exclude", "excludes", "excluded", "exclusions", "except", "not"),
    "min_score": ("threshold",),
}
SEPARATOR = re.compile(r"[;|\n；]")
# Not the comma of "1,000", "Acme, Inc." or "Washington, D.C.".
COMMA = re.compile(
    r"[，、]|,(?!\d{3}\b| *(?:(?i:inc|ltd|llc|llp|plc|corp|co|jr|sr)\.?|(?:[A-Z]\.){2,}) *(?:,|$))"
)


def read_watches(path: str, overrides: Mapping[str, str]) -> tuple[list[Watch], list[str]]:
    """Give the watches, and what is wrong with any rows. A watch with a wrong row is left out."""
    columns = Columns(["name", "terms|about"], ["without", "min_score"], overrides, USUAL)
    rows: dict[str, list[Row]] = {}
    faults: list[str] = []
    for row in read_table(path, columns):
        if isinstance(row, BadRow):
            faults.append(str(row))
        elif name := _text(row, "name"):
            rows.setdefault(watch_key(name), []).append(row)
        elif any(_text(row, role) for role in row.columns):
            faults.append(f"{row.place} has no name.")
    watches = []
    for own in rows.values():
        try:
            watches.append(_watch(own))
        except NewsiftError as error:
            faults.append(f"{own[0].place}: {error}")
    return watches, faults


def _watch(rows: list[Row]) -> Watch:
    name = WHOLE_NUMBER.sub(r"\1", _text(rows[0], "name") or "")
    fields: dict[str, Any] = {"name": name}
    for role in ("terms", "without"):
        fields[role] = [term for row in rows for term in _terms(row, role)]
    for role in ("about", "min_score"):
        values = {value for row in rows if (value := _text(row, role))}
        if len(values) > 1:
            raise NewsiftError(f"The rows of the watch {name} differ in their {role}.")
        fields[role] = next(iter(values), None)
    if fields["min_score"]:
        fields["min_score"] = fields["min_score"].replace(",", ".")
    return new_watch(**fields)


def _text(row: Row, role: str) -> str | None:
    text = row.text(role)
    return None if text is None or text.lower() in MISSING else text


def _terms(row: Row, role: str) -> list[str]:
    """Read a list, or a cell that spells one. Commas part it only where nothing else does."""
    value, text = row.get(role), _text(row, role) or ""
    if isinstance(value, list):
        parts = value
    elif text.startswith(("['", '["')):
        parts = [single or double for single, double in QUOTED_NAME.findall(text)]
    elif SEPARATOR.search(text) or not text or plain_name(row.columns[role]) == "term":
        parts = SEPARATOR.split(text)
    else:
        parts = COMMA.split(text)
    return [term for term in map(as_text, parts) if term]
