"""Reading the `urls` topic, to which any program may write."""

import json
import re
import time
from typing import Any

from pydantic import ValidationError

from newsift_crawler.frontier.jobs import STAGE
from newsift_crawler.http.errors import ErrorKind, FetchError
from newsift_shared.dates import latest_instant, parse_date
from newsift_shared.limits import MAX_URL_CHARACTERS
from newsift_shared.messages import Hints, Origin, Rejected, UrlRequest
from newsift_shared.redaction import redact
from newsift_shared.settings import Settings
from newsift_shared.urls import is_web_url, text_id

# With the largest page, a request's origin and hints still fit in one message.
MAX_REQUEST_BYTES = 256 * 1024
SHOWN_CHARACTERS = 500
UNSENDABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
STALE = FetchError("stale", "Its listing dates it before --max-age.", ErrorKind.FOR_NOW)


def parse_request(value: bytes) -> UrlRequest | Rejected:
    """Take a bare URL or a JSON object, where `tags` and `metadata` may stand beside `url`."""
    text = value[:MAX_REQUEST_BYTES].decode("utf-8-sig", errors="replace").strip()
    if len(value) > MAX_REQUEST_BYTES:
        return _refusal(text, "too_large", f"A request may have {MAX_REQUEST_BYTES:,} bytes.")
    try:
        given = json.loads(text) if text.startswith(("{", '"')) else text
        if not isinstance(given, dict):
            return checked(given)
        request = UrlRequest.model_validate(_with_origin(given))
        request.encode()  # JSON can spell half a character, which cannot be written again.
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        return _refusal(text, "bad_request", "; ".join(faults))
    except (ValueError, RecursionError) as error:
        return _refusal(text, "bad_request", f"It is not valid JSON: {error}")
    return checked(request)


def checked(given: str | UrlRequest) -> UrlRequest | Rejected:
    url = (given if isinstance(given, str) else given.url).strip()
    origin = Origin() if isinstance(given, str) else given.origin
    if not is_web_url(url) or UNSENDABLE.search(url):
        detail = f"It is no http or https URL of at most {MAX_URL_CHARACTERS:,} characters."
        return _refusal(url, "bad_url", detail, origin)
    origin = origin if origin.submitted_url else origin.replace(submitted_url=url)
    if isinstance(given, str):
        return UrlRequest(url=url, origin=origin, hints=Hints())
    dates = {"published_at": given.hints.published_at, "modified_at": given.hints.modified_at}
    hints = given.hints.replace(**{name: parse_date(d) if d else None for name, d in dates.items()})
    return given.replace(url=url, origin=origin, hints=hints)


def is_stale(request: UrlRequest, settings: Settings) -> bool:
    date, limit = request.hints.published_at, settings.max_age_seconds(request.discovered)
    if request.replay:
        return False
    return bool(date and limit and latest_instant(date).timestamp() < time.time() - limit)


def _with_origin(given: dict[str, Any]) -> dict[str, Any]:
    beside = {name: given[name] for name in ("source", "tags", "metadata") if given.get(name)}
    origin = given.get("origin") or {}
    origin = {**beside, **origin} if isinstance(origin, dict) else origin
    return {**given, "origin": origin, "hints": given.get("hints") or {}}


def _refusal(text: str, reason: str, detail: str, origin: Origin | None = None) -> Rejected:
    return Rejected(
        id=text_id(f"request {text}"),
        url=_shown(text) or None,
        origin=origin or Origin(),
        stage=STAGE,
        reason=reason,
        detail=_shown(detail),
    )


def _shown(text: str) -> str:
    """Redact before cutting, since a login is only known by its end."""
    return redact(text[:MAX_URL_CHARACTERS])[:SHOWN_CHARACTERS].encode(errors="replace").decode()
