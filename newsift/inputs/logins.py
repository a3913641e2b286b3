"""Taking `user:password@` out of what a user's files and arguments hold."""

import re
from typing import Any

# In running text. The second form is a password that holds a slash or the like, unescaped.
LOGIN = re.compile(
    r'(?<=//)(?:[^\s/?#"<>]{1,2000}|[^\s/?#"<>:]{1,200}:(?!\d+[/?#])[^\s"<>]{1,2000}?)@'
)
SCHEME = re.compile(r"\W*(?:\w+:?[/\\]+|https?:)?", re.IGNORECASE)
# What is left of a login when a space or a separator in the password has split its URL.
NO_PORT = re.compile(r"^(\W*\w+://)[^/:\[]*:(?!\d+(?:/|$)).+")


def without_logins(text: str) -> str:
    """Drop the login of every URL in a text."""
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
