"""Writing for people and for pipes. Crawled text stays text in both."""

import sys

from rich.console import Console
from rich.text import Text

from newsift.pipeline.sinks import UNPRINTABLE, json_line
from newsift_shared.redaction import redact

stderr = Console(stderr=True, highlight=False, markup=False, emoji=False)
stdout = Console(highlight=False, markup=False, emoji=False)


def plain(text: object, style: str = "") -> Text:
    """Make outside text safe to show: no markup, no escape sequences."""
    return Text(UNPRINTABLE.sub(" ", "" if text is None else str(text)), style=style)


def say(text: object, style: str = "") -> None:
    """Tell the user something, on stderr, without the logins and keys of any URL in it."""
    stderr.print(plain(redact(str(text or "")), style), soft_wrap=True)


def write_json_line(line: bytes) -> None:
    """Write one line of compact JSON to stdout, as UTF-8 whatever the locale."""
    sys.stdout.buffer.write(json_line(line))
    sys.stdout.buffer.flush()
