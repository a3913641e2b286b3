"""JSON Lines that every reader splits alike, and that a terminal only shows."""

import re

# Control codes, line separators, and the marks that reorder a line.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def json_line(compact_json: bytes) -> bytes:
    text = compact_json.decode(errors="replace")
    return UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode() + b"\n"
