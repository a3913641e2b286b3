"""The wording of notices, bylines and boilerplate, as a TOML file for each language.

Every entry but a cue is a regular expression, in lower case. Any list may be left out.

| List | Holds |
|---|---|
| `attribution` | Verbs of reported speech. A notice that is reported is none |
| `by`, `conjunctions`, `after_names` | What opens a byline, joins its names, and follows them |
| `signatures` | Bylines that may stand within a line. One group holds the names |
| `not_names` | What fills the place of a name, but is none |
| `biography` | What follows the author's name in a note about them |
| `published`, `updated` | What introduces a date |
| `subscribing`, `reading_on` | Stems of words for each. A last line with both is a notice |
| `continuations` | The whole label of a link to the rest of a text |
| `labels` | What opens a line of boilerplate, before a colon |
| `headings` | Lines of boilerplate, which a few more words may follow |
| `openings`, `appeals` | What marks a short line as boilerplate: at its start, and anywhere |
| `credits` | What opens the credit that ends a picture's caption |

Each reason for rejecting a wall has a table, with the `titles` of such pages and the `phrases` of
their notices. A paywall's `offers` also stand beside free articles, so they count for less. Every
phrase and offer holds one of the table's `cues`, plain strings that are far quicker to look for.
"""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
LANGUAGES = tuple(sorted(path.stem for path in FOLDER.glob("*.toml")))

Languages = tuple[str, ...]


@cache
def phrases_of(language: str) -> dict[str, Any]:
    if language not in LANGUAGES:
        return {}
    return tomllib.loads((FOLDER / f"{language}.toml").read_text(encoding="utf-8"))


def any_of(entries: Iterable[str]) -> str:
    """Join entries into one group, which matches nothing if there are none."""
    return f"(?:{'|'.join(entries) or '(?!)'})"


@cache
def wording(template: str, languages: Languages, flags: int = re.IGNORECASE) -> re.Pattern[str]:
    """Compile a pattern in which `<name>` stands for any entry of that list, in these languages."""

    def entries(name: re.Match[str]) -> str:
        return any_of(each for one in languages for each in phrases_of(one).get(name[1], ()))

    return re.compile(re.sub(r"(?<!\?P)<([a-z_]+)>", entries, template), flags)
