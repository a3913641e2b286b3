"""Finding a table's columns by their usual names."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from newsift_shared.errors import NewsiftError
from newsift_shared.redaction import shown_mistyped

USUAL_NAMES: dict[str, tuple[str, ...]] = {
    "text": ("article", "content", "body", "article_text", "article_body", "article_content",
             "full_text", "main_text", "body_text", "plain_text", "story_text", "sentence"),
    "title": ("headline", "article_title", "heading", "page_title"),
    "description": ("short_description", "summary", "abstract", "excerpt", "lead", "snippet"),
    "url": ("link", "urls", "links", "article_url", "article_link", "page_url", "web_url",
            "permalink", "href", "uri", "source_url", "loc", "address"),
    "html": ("raw_html", "page_html"),
    "authors": ("author", "byline", "author_name", "creator"),
    "date": ("published_at", "published", "date_published", "published_date", "publish_date",
             "date_publish", "publication_date", "pub_date", "datetime", "timestamp"),
    "language": ("lang", "language_code"),
    "tags": ("tag",),
    "label": ("labels", "class", "target"),
}  # fmt: skip
"""Besides its own name, the names that each role's column goes by, the likeliest first."""

TABLE = "table"
"""Not a role: `table=NAME` picks a SQLite file's table or a workbook's sheet."""
DATE_ORDER = "date_order"
"""Not a role: `date_order=dmy` says how to read 04/03/2026."""
ENCODING = "encoding"
"""Not a role: the `encoding` setting, which travels to the readers with the overrides."""


def plain_name(name: str) -> str:
    """Drop what people vary in a name: case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def parse_overrides(pairs: Iterable[str] | None) -> dict[str, str]:
    """Read the values of `--column ROLE=NAME`."""
    overrides = {}
    for pair in pairs or ():
        role, equals, name = pair.partition("=")
        if not equals:
            raise NewsiftError(f"--column takes ROLE=NAME, such as text=body, not {pair!r}.")
        role = role.strip().lower()
        meant = (known for known, names in USUAL_NAMES.items() if role in names)
        overrides[next(meant, role) if role in ("author", "published_at") else role] = name.strip()
    return overrides


class Columns:
    """The roles that a reader wants filled.

    `needed` are roles that a table must have; "text|url" means either. `names` gives a role
    other usual names, best first. An override names a role's column, or with "" leaves it out.
    Without `others`, a reader may skip the columns that fill no role.
    """

    def __init__(
        self,
        needed: Sequence[str] = (),
        optional: Sequence[str] = (),
        overrides: Mapping[str, str] | None = None,
        names: Mapping[str, Sequence[str]] | None = None,
        others: bool = True,
    ) -> None:
        self.others = others
        self.needed = [choice.split("|") for choice in needed]
        roles = [*(role for choice in self.needed for role in choice), *optional]
        self.overrides = dict(overrides or {})
        self.table = self.overrides.pop(TABLE, None)
        self.encoding = self.overrides.pop(ENCODING, None)
        self.overrides.pop(DATE_ORDER, None)
        for role in self.overrides.keys() - set(roles):
            raise NewsiftError(f"--column has no role {role!r}. Choose from: {', '.join(roles)}.")
        usual = {**USUAL_NAMES, **(names or {})}
        self._names = {role: [role, *usual.get(role, ())] for role in roles}
        self._names |= {role: [name] if name else [] for role, name in self.overrides.items()}
        # Rows of JSON each bring their own keys, nearly always the same ones.
        self.matches = lru_cache(256)(self._matches)

    def _matches(self, header: tuple[str, ...]) -> dict[str, list[str]]:
        """List the columns that could fill each role, the best first."""
        spellings: dict[str, list[str]] = {}
        for column in header:
            spellings.setdefault(plain_name(column), []).append(column)
        taken = {plain_name(name) for name in self.overrides.values()}
        found = {}
        for role, names in self._names.items():
            if role in self.overrides and names and header.count(names[0]) == 1:
                found[role] = names
                continue
            keys = [key for key in dict.fromkeys(map(plain_name, names)) if key in spellings]
            if keys[:1] == [plain_name(role)]:
                keys = keys[:1]
            keys = [key for key in keys if role in self.overrides or key not in taken]
            if keys:
                found[role] = [column for key in keys for column in spellings[key]]
        return found

    def fit(self, header: Iterable[str]) -> tuple[bool, int]:
        """Say whether these names have what is needed, and how many roles they fill."""
        found = self.matches(tuple(header))
        return bool(found) and all(found.keys() & choice for choice in self.needed), len(found)

    def find(self, header: Iterable[str], strict: bool = True) -> dict[str, str]:
        """Pick each role's column, or raise ValueError with the cause and the fix.

        Unless `strict`, a column named by an override may be absent, as a key of JSON may.
        """
        header = tuple(header)
        found = self.matches(header)
        for role, name in self.overrides.items():
            if strict and name and role not in found:
                raise ValueError(f"has no column {name!r} for the {role}. {_listed(header)}")
        for choice in self.needed:
            role = next((role for role in choice if role in found), "")
            if not role:
                raise ValueError(
                    f"has no {' or '.join(choice[:3])} column. {_listed(header)}. "
                    f"Name the right one with --column {choice[0]}=NAME"
                )
            if len(found[role]) > 1:
                raise ValueError(
                    f"has more than one column that could be the {role}: "
                    f"{', '.join(map(repr, found[role][:5]))}. Pick one with --column {role}=NAME"
                )
        return {role: candidates[0] for role, candidates in found.items()}

    def find_in(self, name: str, header: Iterable[str]) -> dict[str, str]:
        """Like `find`, for a file that is of no use without them."""
        try:
            return self.find(header)
        except ValueError as error:
            raise NewsiftError(f"{name} {error}.") from None

    def choose_table(self, name: str, headers: Mapping[str, Sequence[str]]) -> str:
        """Pick the table that was named, or else the one that fills the most roles."""
        wanted = self.table and plain_name(self.table)
        fits = {
            table: self.fit(header)
            for table, header in headers.items()
            if not wanted or plain_name(table) == wanted
        }
        if not fits:
            known = ", ".join(map(repr, headers)) or "none"
            raise NewsiftError(f"{name} has no table {self.table or 'to read'}. It has: {known}.")
        best = max(fits.values())
        chosen = [table for table, fit in fits.items() if fit == best]
        if len(chosen) > 1 and best[0]:
            raise NewsiftError(
                f"{name} has several tables that could be meant: {', '.join(map(repr, chosen))}. "
                "Pick one with --column table=NAME."
            )
        return chosen[0]


def _listed(header: Sequence[str]) -> str:
    shown = ", ".join(repr(shown_mistyped(name)[:40]) for name in header[:20])
    return f"It has: {shown or 'nothing'}{', ...' if len(header) > 20 else ''}"
