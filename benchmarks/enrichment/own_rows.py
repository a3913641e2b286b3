"""The project's own training rows: model-written texts, and model-made labels of public texts."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

FOLDER = Path(__file__).with_name("examples")

Labelled = Iterator[tuple[str, list[str]]]


def _under_headings(path: Path) -> Labelled:
    labels: list[str] = []
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            labels = [name for name in line.strip("[]").split(",") if name != "none"]
        elif line and not line.startswith("#"):
            yield line, labels


def written(kind: str) -> Iterator[tuple[list[str], list[str]]]:
    """Give each line's versions of one text, and their heading's labels."""
    for path in sorted(FOLDER.glob(f"{kind}*.txt")):
        yield from ((line.split(" || "), labels) for line, labels in _under_headings(path))


def labelled(kind: str, texts: Iterable[str]) -> Labelled:
    """Pick out the texts that have labels. They are not ours to copy, so a digest names each."""
    lines = _under_headings(FOLDER / f"{kind}.labels")
    return _found({name: labels for line, labels in lines for name in line.split()}, texts)


def with_spans(kind: str, texts: Iterable[str]) -> Labelled:
    """The same, from a file with a digest and then the spans on each line."""
    lines = (line.split() for line, _ in _under_headings(FOLDER / f"{kind}.spans"))
    return _found({name: spans for name, *spans in lines}, texts)


def _found(wanted: dict[str, list[str]], texts: Iterable[str]) -> Labelled:
    for text in texts:
        name = hashlib.sha256(text.encode()).hexdigest()[:12]
        if name in wanted:
            yield text, wanted.pop(name)
    if wanted:
        raise ValueError(f"{len(wanted)} labelled texts are not in the data")
