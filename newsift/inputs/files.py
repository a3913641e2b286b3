"""Opening a file, a folder or standard input, through whatever it is packed in."""

import io
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath

from newsift.inputs import compression, folders
from newsift.inputs.streams import Read, UnpackLimit, content_start, peek
from newsift_shared.errors import NewsiftError
from newsift_shared.gzip_reader import DamagedError

STDIN = "-"
MAX_LAYERS = 4
UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "is an old Office file, or one with a password. Save it as xlsx or CSV",
    b"%PDF-": "is a PDF file, which newsift does not read",
    b"bplist00": "is a Safari web archive or another property list. Save the page as HTML",
    b"ARROW1": "is an Arrow or Feather file. Save it as Parquet",
    b"Obj\x01": "is an Avro file. Save it as Parquet",
    b"7z\xbc\xaf": "is a 7z archive. Unpack it",
    b"Rar!\x1a": "is a RAR archive. Unpack it",
    b"\x04\x22\x4d\x18": "is packed with LZ4. Unpack it",
}

Opener = Callable[[], AbstractContextManager["OpenFile"]]


@dataclass(frozen=True)
class OpenFile:
    name: str
    """Its name, with its path in the folder or archive that was given. Fit to publish."""
    head: bytes = b""
    """How the content starts. From a pipe, this may be a single line."""
    stream: io.BufferedIOBase = field(default_factory=io.BytesIO)
    """The whole content, unpacked."""
    reopen: Opener | None = None
    """Reads it once more from the start; None for a pipe."""
    path: Path | None = None
    """Where the content lies unpacked, if it does."""
    members: Callable[[], Iterable[tuple[str, Opener]]] | None = None
    """Lists the files of a folder, or of an archive that has several."""
    limit: UnpackLimit = field(default_factory=UnpackLimit)
    layers: int = 0

    @property
    def suffix(self) -> str:
        return content_suffix(self.name)

    @property
    def start(self) -> bytes:
        return content_start(self.head)

    def with_whole_head(self) -> "OpenFile":
        """Wait for more of a pipe, where its first line shows that it holds one document."""
        head, stream = peek(self.stream.read1, whole=True)
        return replace(self, head=head, stream=stream)

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """Give a file for a format that cannot be streamed: a temporary copy, if need be."""
        if self.path:
            yield self.path
            return
        with tempfile.TemporaryDirectory() as folder:
            with (path := Path(folder, "unpacked")).open("wb") as copy, naming_damage(self.name):
                shutil.copyfileobj(self.stream, copy)
            yield path


def content_suffix(name: str) -> str:
    """Give `.csv` for `News.CSV.gz`."""
    path = PurePosixPath(name.lower())
    return PurePosixPath(path.stem).suffix if compression.by_name(name) else path.suffix


@contextmanager
def naming_damage(name: str) -> Iterator[None]:
    """For damage that leaves nothing of a file to read."""
    try:
        yield
    except DamagedError as damage:
        raise NewsiftError(f"{name} {damage}.") from None


@contextmanager
def open_file(name: str | Path, shown: str | None = None) -> Iterator[OpenFile]:
    """Open a file or a folder, or standard input for `-`."""
    path, is_stdin = Path(name), name == STDIN
    shown = _printable(shown or ("stdin" if is_stdin else path.absolute().name))
    if not is_stdin and path.is_dir():
        yield OpenFile(shown, reopen=partial(open_file, path), members=partial(_listed, path))
        return
    with ExitStack() as stack:
        try:
            # A reader of its own: a thread that waits on sys.stdin would block Python's exit.
            target = sys.stdin.fileno() if is_stdin else path
            source = stack.enter_context(open(target, "rb", closefd=not is_stdin))
        except OSError as error:
            raise NewsiftError(f"{shown} cannot be read: {error.strerror}.") from None
        if is_stdin or not path.is_file():
            file = OpenFile(shown)
            read = file.limit.of_pipe(source.read1)
        else:
            again, size = partial(open_file, path, shown), UnpackLimit(path.stat().st_size)
            file, read = OpenFile(shown, reopen=again, path=path, limit=size), source.read1
        yield _unpacked(file, read, stack)


def files_in(folder: OpenFile) -> Iterator[tuple[str, OpenFile | NewsiftError]]:
    """Open each file of a folder or archive in turn, and those of the archives in it."""
    for name, opener in folder.members() if folder.members else ():
        try:
            with opener() as file:
                yield from files_in(file) if file.members else [(name, file)]
        except NewsiftError as error:
            yield name, error


def _listed(folder: Path) -> Iterator[tuple[str, Opener]]:
    for path in folders.files_under(folder):
        name = _printable(path.relative_to(folder).as_posix())
        yield name, partial(open_file, path, name)


def _unpacked(file: OpenFile, read: Read, stack: ExitStack) -> OpenFile:
    """Look at how the content starts, and take off one layer after another."""
    if file.layers > MAX_LAYERS:
        raise NewsiftError(f"{file.name} is packed more than {MAX_LAYERS} times over.")
    head, stream = peek(read, whole=file.reopen is not None)
    file = replace(file, head=head, stream=stream)
    with naming_damage(file.name):
        if packing := compression.by_content(head):
            return _inside(file, packing.unpack(stream, head), stack)
        if folders.is_archive(head):
            return _archive(replace(file, path=stack.enter_context(file.on_disk())), stack)
    for start, advice in UNREADABLE.items():
        if head.startswith(start):
            raise NewsiftError(f"{file.name} {advice}.")
    return file


def _inside(outer: OpenFile, read: Read, stack: ExitStack) -> OpenFile:
    inner = replace(outer, path=None, layers=outer.layers + 1)
    return _unpacked(inner, outer.limit.limited(read), stack)


def _archive(file: OpenFile, stack: ExitStack) -> OpenFile:
    """An archive of one file stands for that file, and one of several for a folder."""
    assert file.path
    entries = stack.enter_context(folders.open_archive(file.path, file.head))
    if folders.WORKBOOK in entries:
        return file
    if entries.keys() & folders.DOCUMENTS:
        raise NewsiftError(f"{file.name} is an office document. Save a table as xlsx or CSV.")

    @contextmanager
    def open_entry(name: str, entry: str) -> Iterator[OpenFile]:
        with ExitStack() as stack, naming_damage(name):
            read = compression.until_damage(stack.enter_context(entries[entry]()).read1)
            yield _inside(
                replace(file, name=name, reopen=partial(open_entry, name, entry)), read, stack
            )

    names = {_printable(f"{file.name}/{entry}"): entry for entry in folders.wanted_entries(entries)}
    members = [(name, partial(open_entry, name, entry)) for name, entry in names.items()]
    if len(members) == 1:
        return stack.enter_context(members[0][1]())
    return OpenFile(file.name, reopen=file.reopen, members=lambda: members)


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()[-1_000:]
