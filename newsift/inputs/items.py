"""The items that an input gives: URL requests, pages and rejections."""

import logging

from newsift.inputs.tables import BadRow
from newsift.inputs.tables.rows import as_text
from newsift_shared.limits import MAX_PAGE_BYTES, MAX_URL_CHARACTERS, MEGABYTE
from newsift_shared.messages import Origin, Page, Rejected, UrlRequest
from newsift_shared.redaction import shown_mistyped, without_logins
from newsift_shared.urls import is_web_url, text_id, without_login

Item = UrlRequest | Page | Rejected

TOO_LARGE = f"holds a page of more than {MAX_PAGE_BYTES // MEGABYTE} MB"

log = logging.getLogger("newsift.inputs")


def web_url(written: str | None) -> str | None:
    """Give an http or https URL without its login, and None for anything else."""
    return without_login(written.strip()) if written and is_web_url(written) else None


def refusal(source: str, reason: str, detail: str, url: str | None = None) -> Rejected:
    """Turn away a part of a file.

    The id is never the URL's own, so that a bad copy cannot hide a good one.
    """
    url = as_text(url and (web_url(url) or shown_mistyped(url))[:MAX_URL_CHARACTERS])
    detail = without_logins(detail)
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


def request_for(written: str, source: str, place: str) -> UrlRequest | Rejected:
    """Only the request's own `url` keeps a login, for the crawler to deal with."""
    if not (url := web_url(written)):
        return refusal(source, "bad_url", f"{place} has no http or https URL.", written)
    return UrlRequest(url=written.strip(), origin=Origin(submitted_url=url, source=source))
