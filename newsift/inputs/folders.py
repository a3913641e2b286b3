"""Listing the files of a folder, a zip archive or a tar archive."""

import os
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from typing import Any

from newsift.inputs.compression import ERRORS
from newsift_shared.gzip_reader import DamagedError

ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
MAX_ENTRIES = 1_000_000
# Zip files that are one document, by an entry that they have.
WORKBOOK, DOCUMENTS = "xl/workbook.xml", ("[Content_Types].xml", "mimetype")
# The zip module raises RuntimeError for a password, and for a method that it lacks.
ARCHIVE_ERRORS = (*ERRORS, tarfile.TarError, RuntimeError, ValueError)

Entries = Mapping[str, Callable[[], BufferedIOBase]]
"""A way to open each file of an archive, by its path."""


def is_archive(head: bytes) -> bool:
    return head.startswith(ZIP_STARTS) or head[257:263] in (b"ustar\0", b"ustar ")


@contextmanager
def open_archive(path: Path, head: bytes) -> Iterator[Entries]:
    """Nothing is extracted, so an entry's path is only ever a name."""
    archive: Any
    if head.startswith(ZIP_STARTS):
        with _checked(zipfile.ZipFile, path) as archive:
            files = ((each.filename, each) for each in archive.infolist() if not each.is_dir())
            yield _checked(_entries, files, archive.open)
    else:
        with _checked(tarfile.TarFile, path) as archive:
            files = ((each.name, each) for each in archive if each.isfile())
            yield _checked(_entries, files, archive.extractfile)


def _entries(files: Iterable[tuple[str, object]], open_entry: Callable[[Any], Any]) -> Entries:
    entries = {}
    for number, (name, entry) in enumerate(files, 1):
        if number > MAX_ENTRIES:
            raise DamagedError(f"made of more than {MAX_ENTRIES:,} files, which is the limit")
        path = PurePosixPath(name.replace("\\", "/"))
        # An archive that was added to may hold one path twice.
        path = path.parent / f"({number}) {path.name}" if str(path) in entries else path
        entries[str(path)] = partial(_checked, open_entry, entry)
    return entries


def _checked(action: Callable[..., Any], *arguments: object) -> Any:
    try:
        return action(*arguments)
    except ARCHIVE_ERRORS as error:
        if "encrypted" in str(error):
            raise DamagedError("locked with a password") from None
        raise DamagedError(f"cut off, damaged or of an unknown kind ({error})") from None


def wanted_entries(entries: Entries) -> list[str]:
    extras = _extras(entries)

    def is_wanted(name: str) -> bool:
        path = PurePosixPath(name)
        return not any(_is_left_out(each, extras) for each in (path, *path.parents[:-1]))

    return sorted(filter(is_wanted, entries))


def files_under(folder: Path) -> Iterator[Path]:
    """List files in a fixed order."""

    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=refuse):
        extras = _extras(names)
        for listed in (folders, names):
            listed[:] = sorted(n for n in listed if not _is_left_out(PurePosixPath(n), extras))
        yield from filter(Path.is_file, (Path(parent, name) for name in names))


def _extras(names: Iterable[str]) -> set[str]:
    """Name the folders in which a browser would have put these pages' pictures and frames."""
    return {f"{os.path.splitext(name)[0]}_files" for name in names}  # noqa: PTH122 - any string


def _is_left_out(path: PurePosixPath, extras: set[str]) -> bool:
    hidden = path.name.startswith(".") and path.name != ".."
    return hidden or path.name == "__MACOSX" or str(path) in extras
