"""The items that an input gives: URL requests, pages and rejections."""

import logging

from newsift.inputs.tables import BadRow
from newsift.inputs.tables.rows import as_text
from newsift_shared.limits import MAX_PAGE_BYTES, MAX_URL_CHARACTERS, MEGABYTE
from newsift_shared.messages import Origin, Page, Rejected, UrlRequest
from newsift_shared.urls import is_web_url, text_id

Item = UrlRequest | Page | Rejected

TOO_LARGE = f"holds a page of more than {MAX_PAGE_BYTES // MEGABYTE} MB"

log = logging.getLogger("newsift.inputs")


def refusal(source: str, reason: str, detail: str, url: str | None = None) -> Rejected:
    """Turn away a part of a file.

    The id is never the URL's own, so that a bad copy cannot hide a good one.
    """
    url = as_text(url and url[:MAX_URL_CHARACTERS])
    return Rejected(
        id=text_id(f"input {detail} {url}"),
        url=url,
        origin=Origin(source=source or None),
        stage="input",
        reason=reason,
        detail=as_text(detail),
    )


def bad_row(source: str, row: BadRow) -> Rejected:
    return refusal(source, "bad_row", str(row))


def request_for(url: str, source: str, place: str) -> UrlRequest | Rejected:
    if not is_web_url(url):
        return refusal(source, "bad_url", f"{place} has no http or https URL.", url)
    return UrlRequest(url=url, origin=Origin(submitted_url=url, source=source))
