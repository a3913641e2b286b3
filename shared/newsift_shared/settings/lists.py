"""List settings may be written with commas, or as a repeated flag."""

from pydantic import BeforeValidator


def _split(value: object) -> object:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple):
        return value
    return [part.strip() for item in items for part in str(item).split(",") if part.strip()]


CommaSeparated = BeforeValidator(_split)
