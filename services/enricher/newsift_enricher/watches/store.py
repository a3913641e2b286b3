"""Watches in State.

Each has a key. A queue lists them, scored by the number of the change that last wrote them, and one
more key counts the changes. So a reader polls that key, and fetches only the watches that differ.
"""

import time
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from newsift_shared.errors import NewsiftError
from newsift_shared.messages import PackedBytes
from newsift_shared.messages.watches import watch_key
from newsift_shared.state import Delete, Dequeue, Enqueue, Put, State, Transaction, Write

QUEUE, CHANGES = "watches", "watches:changes"
MAX_WATCHES, MAX_TERMS = 100_000, 10_000
MAX_NAME_CHARACTERS, MAX_TERM_CHARACTERS, MAX_ABOUT_CHARACTERS = 100, 200, 1_000
KEYS_A_CALL = 1_000


def _words(most: int, text: str) -> str:
    tidy = " ".join(text.split())
    if len(tidy) > most:
        raise ValueError(f"{tidy[:40]!r}... has more than {most:,} characters")
    if any(unicodedata.category(each) in ("Cc", "Cs") for each in tidy):
        raise ValueError(f"{tidy[:40]!r} has a control character, or bytes that are no text")
    if not any(map(str.isalnum, tidy)):
        raise ValueError(f"{tidy[:40]!r} has no letter or digit")
    return tidy


Name = Annotated[str, AfterValidator(partial(_words, MAX_NAME_CHARACTERS))]
About = Annotated[str, AfterValidator(partial(_words, MAX_ABOUT_CHARACTERS))]
Terms = Annotated[
    list[Annotated[str, AfterValidator(partial(_words, MAX_TERM_CHARACTERS))]],
    Field(max_length=MAX_TERMS),
    AfterValidator(lambda terms: list(dict.fromkeys(terms))),
]


class Watch(BaseModel):
    """Wants an article that holds one of `terms` or is near `about`, and holds no `without`."""

    model_config = ConfigDict(frozen=True)

    version: Literal[1] = 1
    name: Name
    terms: Terms = []
    about: About | None = None
    without: Terms = []
    min_score: float | None = Field(None, gt=0, le=1)
    """How near an article must be to `about`, if not the default."""
    added_at: float = Field(default_factory=time.time)
    vector: PackedBytes | None = None
    """That of `about`, kept so that no replica has to encode it."""
    encoder: str | None = None
    """What made the vector. A reader with another encoder makes it anew."""


def new_watch(**fields: Any) -> Watch:
    """Make a watch of what a user wrote, or say in plain words what is wrong with it."""
    try:
        watch = Watch(**fields)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        raise NewsiftError(f"A watch's {fault['loc'][0]} cannot be used: {cause}.") from None
    if not watch.terms and not watch.about:
        raise NewsiftError(f"The watch {watch.name} needs a term, or what it is about.")
    if watch.min_score and not watch.about:
        raise NewsiftError(f"The watch {watch.name} has a least score, but no subject to score.")
    return watch


async def put_watches(state: State, watches: Sequence[Watch]) -> int:
    """Store watches, each in place of any of its name. Give the number that are new."""
    by_key = {watch_key(watch.name): watch for watch in watches}
    known = await _listed(state)
    if len(known.keys() | by_key.keys()) > MAX_WATCHES:
        raise NewsiftError(f"There may be {MAX_WATCHES:,} watches at most.")

    async def put(keys: Sequence[str], transaction: Transaction) -> None:
        change = await _count_change(transaction)
        for key in keys:
            value = by_key[key].model_dump_json(exclude_none=True).encode()
            transaction.writes += [Put(_key(key), value), Enqueue(QUEUE, key, change)]

    for keys in _batches([*by_key]):
        await state.update(partial(put, keys))
    return len(by_key.keys() - known.keys())


async def remove_watches(state: State, names: Sequence[str]) -> list[bool]:
    """Remove watches, and say of each name whether there was one."""
    keys = [watch_key(name) for name in names]
    found = [value is not None for value in await state.get([_key(key) for key in keys])]
    writes: list[Write] = [w for key in keys for w in (Delete(_key(key)), Dequeue(QUEUE, key))]

    async def remove(transaction: Transaction) -> None:
        await _count_change(transaction)
        transaction.writes += writes

    await state.update(remove)
    return found


async def get_watch(state: State, name: str) -> Watch | None:
    (value,) = await state.get([_key(watch_key(name))])
    return _decode(value) if value else None


async def list_watches(state: State) -> list[Watch]:
    """Give all watches, by name."""
    await (mirror := WatchMirror(state)).refresh()
    return mirror.watches


@dataclass
class WatchMirror:
    """A copy of the stored watches. While none changes, a refresh reads one key."""

    state: State
    _changes: bytes | None = None
    _held: dict[str, tuple[float, Watch]] = field(default_factory=dict)

    @property
    def watches(self) -> list[Watch]:
        return [self._held[key][1] for key in sorted(self._held)]

    async def refresh(self) -> bool:
        """Catch up, and say whether anything has changed."""
        (changes,) = await self.state.get([CHANGES])
        if changes == self._changes:
            return False
        listed = await _listed(self.state)
        held = {key: each for key, each in self._held.items() if listed.get(key) == each[0]}
        for keys in _batches([*listed.keys() - held.keys()]):
            values = zip(keys, await self.state.get([_key(key) for key in keys]), strict=True)
            held |= {key: (listed[key], _decode(value)) for key, value in values if value}
        self._changes, self._held = changes, held
        return True


async def _listed(state: State) -> dict[str, float]:
    return {entry.member: entry.score for entry in await state.peek(QUEUE, 2 * MAX_WATCHES)}


async def _count_change(transaction: Transaction) -> int:
    (last,) = await transaction.get([CHANGES])
    # From the clock, so that a State which was emptied does not give a number again.
    change = max(int(last or 0) + 1, int(time.time() * 1000))
    transaction.writes.append(Put(CHANGES, b"%d" % change))
    return change


def _decode(value: bytes) -> Watch:
    try:
        return Watch.model_validate_json(value)
    except ValidationError:
        raise NewsiftError("A watch was stored by a newer newsift. Upgrade to read it.") from None


def _batches(keys: Sequence[str]) -> list[Sequence[str]]:
    return [keys[start : start + KEYS_A_CALL] for start in range(0, len(keys), KEYS_A_CALL)]


def _key(key: str) -> str:
    return f"watch:{key}"
