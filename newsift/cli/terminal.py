"""Writing for people and for pipes. Crawled text stays text in both."""

import re
import sys

from rich.console import Console
from rich.text import Text

stderr = Console(stderr=True, highlight=False, markup=False, emoji=False)
stdout = Console(highlight=False, markup=False, emoji=False)

# Control codes, and the marks that reorder a line.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def plain(text: object, style: str = "") -> Text:
    """Make outside text safe to show: no markup, no escape sequences."""
    return Text(UNPRINTABLE.sub(" ", "" if text is None else str(text)), style=style)


def say(text: object, style: str = "") -> None:
    """Tell the user something, on stderr."""
    stderr.print(plain(text, style), soft_wrap=True)


def write_json_line(line: bytes) -> None:
    """Write one line of compact JSON to stdout, as UTF-8 whatever the locale."""
    escaped = UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", line.decode())
    sys.stdout.buffer.write(escaped.encode() + b"\n")
    sys.stdout.buffer.flush()
