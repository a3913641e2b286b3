"""A table's row as an article, or as a URL to fetch."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pydantic import ValidationError

from newsift.inputs.items import TOO_LARGE, Item, refusal, request_for, web_url
from newsift.inputs.row_dates import RowDates
from newsift.inputs.tables import Columns, Row
from newsift.inputs.tables.rows import as_text
from newsift_shared import limits
from newsift_shared.messages import Hints, Origin, Page, Rejected
from newsift_shared.redaction import values_without_logins, without_logins
from newsift_shared.urls import text_id, url_id

# The HuffPost set has no text but its `short_description`.
CONTENT = "text|html|short_description"
DETAILS = ("url", "title", "description", "authors", "date", "language", "tags", "id", "metadata")
# How data frames, databases and spreadsheets spell a missing value.
MISSING = {"nan", "nat", "na", "n/a", "#n/a", "<na>", "null", "none", "\\n", "-", "[]"}
# A data frame with a gap in a column of whole numbers writes 17 as 17.0.
WHOLE_NUMBER = re.compile(r"^(\d+)\.0$")
QUOTED_NAME = re.compile(r"""'([^']*)'|"([^"]*)\"""")
# A cell of Excel holds 32,767 characters, and white space may have been trimmed since.
CUT_BY_SPREADSHEET = range(32_765, 32_768)
MAX_AUTHORS, MAX_NAME_CHARACTERS = 50, 500
# Shared, so that a caller who reads many rows is warned once.
UNORDERED_DATES = RowDates()


def article_columns(
    overrides: Mapping[str, str] | None = None,
    needed: Sequence[str] = (),
    names: Mapping[str, Sequence[str]] | None = None,
    content: str = CONTENT,
) -> Columns:
    """Describe a table of articles, with any further roles that the caller needs."""
    overrides = dict(overrides or {})
    if overrides.get("text") == "":
        overrides["short_description"] = ""
    details = [role for role in DETAILS if role not in content.split("|")]
    return Columns([content, *needed], details, overrides, names, others=False)


class RowArticle(NamedTuple):
    """What a row says of its article. Every command reads rows through `read_article`."""

    url: str | None
    html: str | None
    text: str | None
    """With the white space that it starts with, so that offsets into it hold for the row."""
    hints: Hints


def read_article(row: Row, dates: RowDates | None) -> RowArticle:
    """Read the roles that the row has. Without `dates`, its date is left out."""
    url, role = _filled(row, "url"), "text" if "text" in row.columns else "short_description"
    text, raw = _filled(row, role), row.get(role)
    if text and isinstance(raw, str):
        text = raw[: len(raw) - len(raw.lstrip())] + text
    return RowArticle(web_url(url), _filled(row, "html"), text, _hints(row, dates))


def item_from_row(row: Row, source: str, dates: RowDates) -> Item:
    """Make a page of a row that brings its content, and a request of one that only has a URL."""
    if row.columns.keys() & CONTENT.split("|"):
        return page_from_row(row, source, dates)
    request = request_for(row.text("url") or "", source, row.place)
    if isinstance(request, Rejected):
        return request
    origin = _origin(row, source, request.origin.submitted_url)
    if isinstance(origin, Rejected):
        return origin
    return request.replace(origin=origin, hints=_hints(row, dates))


def page_from_row(row: Row, source: str = "", dates: RowDates | None = None) -> Page | Rejected:
    """Make a page of a row that was read with `article_columns`."""
    url, html, text, hints = read_article(row, dates or UNORDERED_DATES)
    text = text and text.lstrip()
    content = html or text
    if content is None:
        return refusal(source, "empty", f"{row.place} has no text.", url)
    # Measured as it travels, where a control character takes six bytes.
    if 6 * len(content) > limits.MAX_PAGE_BYTES and (
        len((html or json.dumps(text, ensure_ascii=False)).encode()) > limits.MAX_PAGE_BYTES
    ):
        return refusal(source, "too_large", f"{row.place} {TOO_LARGE}.", url)
    origin = _origin(row, source, url)
    if isinstance(origin, Rejected):
        return origin
    return Page(
        # Many rows may share a URL, and no row can tell by itself whether its URL is its own.
        id=text_id(f"{url_id(url)} {hints.title or ''} | {content}" if url else content),
        url=url,
        origin=origin,
        hints=hints,
        content_type="text/html; charset=utf-8" if html else None,
        body=html.encode() if html else None,
        text=None if html else text,
        truncated=len(content) in CUT_BY_SPREADSHEET,
        from_file=True,
    )


def _filled(row: Row, role: str) -> str | None:
    text = row.text(role) if role in row.columns else None
    return None if text is None or text[:5].lower() in MISSING else text


def _detail(row: Row, role: str, most: int) -> str | None:
    text = _filled(row, role)
    return text and without_logins(text)[:most]


def _hints(row: Row, dates: RowDates | None) -> Hints:
    language = re.fullmatch(r"([a-z]{2})(?:[-_]\w+)*", (row.text("language") or "")[:20].lower())
    return Hints(
        title=_detail(row, "title", limits.MAX_TITLE_CHARACTERS),
        description=_detail(row, "description", limits.MAX_DESCRIPTION_CHARACTERS),
        authors=[name[:MAX_NAME_CHARACTERS] for name in _listed(row, "authors", ";")][:MAX_AUTHORS],
        published_at=dates.read(row, _filled(row, "date")) if dates else None,
        language=language[1] if language and _filled(row, "language") else None,
    )


def _listed(row: Row, role: str, separator: str) -> list[str]:
    """Read a list, or a cell that spells one."""
    if (value := row.get(role)) is None:
        return []
    if not isinstance(value, list | dict):
        text = _detail(row, role, limits.MAX_METADATA_BYTES) or ""
        if text.startswith(("['", '["')):
            value = [single or double for single, double in QUOTED_NAME.findall(text)]
        else:
            value = re.split(separator, text)
    entries = value if isinstance(value, list) else [value]
    names = (as_text(each.get("name") if isinstance(each, dict) else each) for each in entries)
    return [without_logins(name) for name in names if name]


def _origin(row: Row, source: str, url: str | None) -> Origin | Rejected:
    metadata = row.get("metadata")
    try:
        if isinstance(metadata, str) and metadata.lstrip().startswith("{"):
            metadata = json.loads(metadata)
        metadata = values_without_logins(metadata) if isinstance(metadata, dict) else {}
        # The row's own id is how its owner finds it again, above all without a URL.
        if own_id := _detail(row, "id", limits.MAX_TAG_CHARACTERS):
            metadata = {"id": WHOLE_NUMBER.sub(r"\1", own_id), **metadata}
        tags = [tag[: limits.MAX_TAG_CHARACTERS] for tag in _listed(row, "tags", "[,;]")]
        return Origin(
            submitted_url=url,
            source=source or None,
            tags=tags[: limits.MAX_TAGS],
            metadata=metadata,
        )
    except (ValueError, RecursionError) as error:
        cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else "not valid JSON"
        return refusal(source, "bad_row", f"{row.place} has unusable metadata ({cause}).", url)
