"""Taking logins and keys out of URLs, and out of any text that may quote one."""

import hashlib
import re
from typing import Any

from newsift_shared.limits import MAX_URL_CHARACTERS
from newsift_shared.urls import is_feed_like, is_web_url, without_login

MASK = "***"
# From this length a value cannot be guessed, so a few digits of its hash give nothing away.
OPAQUE_CHARACTERS = 16

# The second form is a password that holds a slash or the like, unescaped.
LOGIN = re.compile(
    r'(?<=//)(?:[^\s/?#"<>]{1,2000}@|[^\s/?#"<>:\[]{1,200}:(?!\d+[/?#]|//)[^\s"<>]{1,2000}?@)+'
)
# As in `https//bob:secret@host`, `bob:secret@host`, or with a slash in the password.
MISTYPED_LOGIN = re.compile(
    r"""(?<![^\s"'(<])((?:[\w+.-]{0,20}[:;]?[/\\]{1,3})?)"""
    r"""(?!mailto:)[^\s/?#:"'(<\[]{1,200}:(?!\d+[/?#]|//)\S{0,2000}@"""
)
SCHEME = re.compile(r"\W*(?:\w+:?[/\\]+|https?:)?", re.IGNORECASE)
# What is left of a login when a space or a separator in the password has split its URL.
NO_PORT = re.compile(r"^(\W*\w+://)[^/:\[]*:(?!\d+(?:/|$)).+")
SECRET_NAME = (
    r"[\w.-]{0,40}(?:token|secret|passw(?:or)?d|pwd|signature|credentials?|jwt"
    r"|(?:api|access|app|auth|private|secret|subscription|licen[cs]e|feed|user|rss)[_-]?(?:key|code))"
    r"|(?:[\w.-]{0,40}[_.-])?(?:auth|authorization|pass|pw|sig|hmac)|app_?id"
)
VALUE = r"""[^&#\s"<>]"""
OPAQUE = rf"(?=[a-z_-]*\d)(?=[\d_-]*[a-z])[\w%+=-]{{{OPAQUE_CHARACTERS},}}(?:[&#\s\"'<>:,]|$)"


def _parameters(*names: str) -> re.Pattern[str]:
    return re.compile(
        rf"(?<=[?&;#])((?:{'|'.join(names)})=)(?!{re.escape(MASK)})({VALUE}+)", re.IGNORECASE
    )


# Some sites number their articles with `key`.
IN_ANY_URL = _parameters(SECRET_NAME, r"key(?!=\d+(?:[&#]|$))")
IN_A_LISTING = _parameters(SECRET_NAME, r"[\w.-]{0,40}key", rf"[\w.-]{{1,40}}(?=={OPAQUE})")


def redact_url(url: str) -> str:
    """Give a URL, however mistyped, without its login and with its keys masked."""
    return _redact_url(url, IN_A_LISTING if "=" in url and is_feed_like(url) else IN_ANY_URL)


def redact_source(source: str) -> str:
    """Mask more than `redact_url`: a private feed may hold its key under any name."""
    return _redact_url(source, IN_A_LISTING)


def redact(text: str) -> str:
    """Do the same for every URL in a message, an error or a log line."""
    return _masked(_without_mistyped_logins(text), IN_A_LISTING)


def without_logins(text: str) -> str:
    """Drop the login of every URL in running text, such as a title, and change nothing else."""
    return LOGIN.sub("", text) if "@" in text else text


def values_without_logins(value: Any) -> Any:
    if isinstance(value, dict):
        return {without_logins(key): values_without_logins(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(values_without_logins, value))
    return without_logins(value) if isinstance(value, str) else value


def shown_mistyped(address: str) -> str:
    """Hide all up to the last `@`. In what is no valid URL, a login may end anywhere."""
    before, _, after = address.rpartition("@")
    if (":" in before or "//" in before) and (scheme := SCHEME.match(before)):
        return f"{scheme[0]}***@{after}"
    return NO_PORT.sub(r"\1***", address)


def _redact_url(url: str, secrets: re.Pattern[str]) -> str:
    if "@" in url:
        url = without_login(url)
        # An archive's URL may hold another.
        url = without_logins(url) if is_web_url(url) else _without_mistyped_logins(url)
    return _masked(url, secrets)[:MAX_URL_CHARACTERS]


def _without_mistyped_logins(text: str) -> str:
    return MISTYPED_LOGIN.sub(r"\1", without_logins(text)) if "@" in text else text


def _masked(text: str, secrets: re.Pattern[str]) -> str:
    def mask(found: re.Match[str]) -> str:
        name, value = found.groups()
        # Two sources that differ only in their keys must still be told apart.
        tag = hashlib.blake2b(value.encode(errors="replace"), digest_size=3).hexdigest()
        return f"{name}{MASK}{tag if len(value) >= OPAQUE_CHARACTERS else ''}"

    return secrets.sub(mask, text) if "=" in text else text
