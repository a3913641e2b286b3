"""A Parquet file, a small batch of rows at a time."""

from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Any

import pyarrow
import pyarrow.parquet

from newsift.inputs.decoding import MAX_ROW_CHARACTERS, TOO_LONG
from newsift.inputs.files import OpenFile, naming_damage
from newsift.inputs.tables.columns import Columns
from newsift.inputs.tables.rows import BadRow, Row, numbered_row
from newsift_shared.errors import NewsiftError
from newsift_shared.limits import MEGABYTE

BATCH_ROWS = 128
# The most that a batch could take if each of its rows were as large as their whole row group.
WORST_BATCH_BYTES = 2_048 * MEGABYTE
ERRORS = (pyarrow.ArrowException, OSError, ValueError, OverflowError, KeyError)


def read_parquet(file: OpenFile, columns: Columns) -> Iterator[Row | BadRow]:
    with file.on_disk() as path, path.open("rb") as source:
        try:
            # With a buffer, a column is read page by page and not a row group at once.
            table = pyarrow.parquet.ParquetFile(source, buffer_size=MEGABYTE, pre_buffer=False)
            names = table.schema_arrow.names
            groups = [table.metadata.row_group(n) for n in range(table.num_row_groups)]
        except ERRORS as error:
            raise NewsiftError(
                f"{file.name} cannot be read as Parquet ({_cause(error)})."
            ) from None
        roles = columns.find_in(file.name, names)
        with naming_damage(file.name):
            file.limit.check(sum(group.total_byte_size for group in groups))
        wanted = None if columns.others else list(dict.fromkeys(roles.values()))
        number = 0
        for index, last in enumerate(accumulate(group.num_rows for group in groups)):
            try:
                for batch in _batches(table, index, wanted):
                    yield from _rows(file.name, number + 1, batch, roles)
                    number += batch.num_rows
            except ERRORS as error:
                problem = f"cannot be read ({_cause(error)}), nor can the rows up to row {last}"
                yield BadRow(number + 1, f"{file.name}, row {number + 1}", problem)
            number = last


def _batches(table: Any, index: int, wanted: list[str] | None) -> Iterator[Any]:
    group = table.metadata.row_group(index)
    size = max(group.total_byte_size, 1)
    if group.num_rows and size > 4 * MAX_ROW_CHARACTERS * group.num_rows:
        raise ValueError(f"it {TOO_LONG}")
    # One huge value, stored once, may stand in every row.
    rows = min(max(WORST_BATCH_BYTES // size, 1), BATCH_ROWS)
    yield from table.iter_batches(rows, [index], wanted, use_threads=False)


def _rows(name: str, first: int, batch: Any, roles: Mapping[str, str]) -> Iterator[Row | BadRow]:
    try:
        if batch.nbytes > MAX_ROW_CHARACTERS and batch.num_rows > 1:
            raise ValueError("too large to convert at once")
        columns = map(_in_microseconds, batch.columns)
        cells = [column.to_pylist(maps_as_pydicts="strict") for column in columns]
    except ERRORS as error:
        if batch.num_rows == 1:
            problem = f"has an unreadable value ({_cause(error)})"
            yield BadRow(first, f"{name}, row {first}", problem)
        else:
            for offset in range(batch.num_rows):
                yield from _rows(name, first + offset, batch.slice(offset, 1), roles)
        return
    names = batch.schema.names
    for number, row in enumerate(zip(*cells, strict=True), first):
        yield numbered_row(name, number, dict(zip(names, row, strict=True)), roles)


def _in_microseconds(column: Any) -> Any:
    """Python's times have no nanoseconds, which are what pandas writes."""
    if pyarrow.types.is_timestamp(column.type) and column.type.unit == "ns":
        return column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)
    return column


def _cause(error: Exception) -> str:
    return " ".join(str(error).split())[:150].rstrip(".")
