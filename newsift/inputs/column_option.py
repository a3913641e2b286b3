"""The `--column` flag of every command that reads tables."""

from typing import Annotated

import typer

ColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="ROLE=NAME",
        show_default=False,
        help="Name a table's column, as in text=body; repeatable. Also table=NAME for SQLite, "
        "and date_order=dmy or mdy.",
    ),
]
