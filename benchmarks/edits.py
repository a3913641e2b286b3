"""Seeded edits that make copies of a text, and refills that make other reports from it."""

import random
import re
from collections.abc import Callable

Edit = Callable[[str, random.Random], str]

FOOTER = (
    "This report comes from a partner newsroom and is published here with permission. "
    "Our editors have changed only the headline. To get the day's main stories by email, "
    "sign up for the morning letter; you can leave it again whenever you like."
)
PLAIN_WORDS = ("also", "now", "then", "further", "some", "still", "later", "overall", "recent")
NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}")
NUMBER = re.compile(r"\d+")


def sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+|\n+", text)


def syndicate(text: str, rng: random.Random) -> str:
    return f"{rng.choice(['LONDON', 'OTTAWA', 'PERTH'])} (Wire) - {text}\n{FOOTER}"


def restyle(text: str, rng: random.Random) -> str:
    for old, new in (("'", "’"), (" percent", "%"), ("U.S.", "US"), ("Mr. ", ""), ("\n", "\n\n")):
        text = text.replace(old, new)
    return text


def cut(text: str, rng: random.Random) -> str:
    parts = sentences(text)
    return " ".join(parts[: round(len(parts) * rng.uniform(0.5, 0.9))])


def reword(text: str, rng: random.Random) -> str:
    """Change or drop one plain word in twenty."""
    words = text.split(" ")
    edited = [word.islower() and rng.random() < 0.05 for word in words]
    choices = (*PLAIN_WORDS, "", "", "")
    return " ".join(rng.choice(choices) if e else w for w, e in zip(words, edited, strict=True))


def rearrange(text: str, rng: random.Random) -> str:
    """Drop a tenth of the sentences, and move one."""
    parts = [part for part in sentences(text) if rng.random() > 0.1] or [text]
    moved = parts.pop(rng.randrange(len(parts)))
    parts.insert(rng.randrange(len(parts) + 1), moved)
    return " ".join(parts)


def correct(text: str, rng: random.Random) -> str:
    corrected = NUMBER.sub(lambda found: str(int(found[0]) + 1), text, count=1)
    return f"{corrected}\nAn earlier version of this article gave a wrong figure."


def edit_throughout(text: str, rng: random.Random) -> str:
    for edit in (rearrange, reword, restyle, correct, syndicate):
        text = edit(text, rng)
    return text


def renumber(text: str, rng: random.Random) -> str:
    return NUMBER.sub(lambda found: str(int(found[0]) + rng.randint(1, 9)), text)


def refill(text: str, rng: random.Random) -> str:
    """Use the text as a template: other numbers, and others for its three main names."""
    found = NAME.findall(text)
    for name in sorted(set(found), key=lambda each: (-found.count(each), each))[:3]:
        other = "".join(rng.choice("bdklmnrst") + rng.choice("aeiou") for _ in range(3))
        text = re.sub(rf"\b{name}\b", other.title(), text)
    return renumber(text, rng)


COPIES: dict[str, Edit] = {
    "dateline and footer added": syndicate,
    "house style changed": restyle,
    "cut to between 50% and 90%": cut,
    "one word in twenty changed": reword,
    "sentences dropped and moved": rearrange,
    "one figure corrected": correct,
    "all but cutting, at once": edit_throughout,
}
