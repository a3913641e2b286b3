"""FetchError, and its kinds, which decide whether a URL or a host is retried."""

import errno
from datetime import UTC, datetime
from enum import Enum, auto

from newsift_shared.dates import DAY, read_date

MAX_DETAIL_CHARACTERS = 500
MAX_RETRY_AFTER_SECONDS = DAY


class ErrorKind(Enum):
    PERMANENT = auto()
    """Rejected, and only tried again when a user asks."""
    FOR_NOW = auto()
    """Rejected, but a listing may bring the URL again."""
    TRANSIENT = auto()
    """The URL is tried again later."""
    BUSY = auto()
    """The host asks for a pause."""
    UNREACHABLE = auto()
    """No connection was made, so the host's other URLs would fare no better."""
    NO_RULES = auto()
    """robots.txt cannot be read, so nothing may be fetched and no URL is to blame."""
    OURS = auto()
    """The proxy is down or no file can be opened, so neither the URL nor its host is to blame."""


class FetchError(Exception):
    def __init__(
        self,
        reason: str,
        detail: str,
        kind: ErrorKind = ErrorKind.PERMANENT,
        retry_after: float = 0,
    ) -> None:
        self.reason = reason
        self.detail = detail[:MAX_DETAIL_CHARACTERS].encode(errors="replace").decode()
        self.kind = kind
        self.retry_after = retry_after
        super().__init__(self.detail)

    @property
    def final(self) -> bool:
        return self.kind in (ErrorKind.PERMANENT, ErrorKind.FOR_NOW)


def lack_of_files(error: BaseException | None) -> FetchError | None:
    """Tell whether the limit of open files lies behind an error."""
    while error:
        if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE):
            return FetchError("open_files", "No more files can be opened.", ErrorKind.OURS)
        error = error.__cause__ or error.__context__
    return None


def status_error(status: int, retry_after: str | None) -> FetchError:
    wait = _seconds(retry_after or "")
    if status == 429 or (status >= 500 and wait):
        kind = ErrorKind.BUSY
    elif status >= 500 or status in (408, 425):
        kind = ErrorKind.TRANSIENT
    else:
        kind = ErrorKind.PERMANENT
    return FetchError(f"http_{status}", f"The server answered with status {status}.", kind, wait)


def _seconds(retry_after: str) -> float:
    try:
        seconds = float(retry_after)
    except ValueError:
        moment = read_date(retry_after)
        seconds = (
            (moment - datetime.now(UTC)).total_seconds() if isinstance(moment, datetime) else 0
        )
    return min(seconds, MAX_RETRY_AFTER_SECONDS) if seconds > 0 else 0
