"""Command-line flags made from the settings, so that each is described in one place."""

import functools
import inspect
from collections.abc import Callable
from itertools import chain
from typing import Annotated, Any, get_origin

import typer
from pydantic import BaseModel

from newsift.inputs.tables.columns import ENCODING
from newsift_shared.settings import Settings, load_settings

Command = Callable[..., None]

# A flag shows in the process list, so secrets come from the environment or newsift.toml.
SECRETS = {"kafka_password", "redis_password", "review_token"}
SECRETS |= {"kafka_key_password", "redis_sentinel_password"}
ENCODER_FLAGS = ("encoders", "cache_dir")
MODEL_FLAGS = ("models", *ENCODER_FLAGS)
PLACE_FLAGS = ("data_dir", "kafka", "redis", "prefix")


def with_settings(*wanted: str | type[BaseModel]) -> Callable[[Command], Command]:
    """Replace a command's `settings` parameter by flags for these settings or whole groups.

    A command that has `--column` reads files, so it gets `--encoding` too, and finds the
    setting among its columns: those reach every reader.
    """

    def decorate(command: Command) -> Command:
        own = [p for p in inspect.signature(command).parameters.values() if p.name != "settings"]
        reads_files = any(p.name == "column" for p in own)
        groups = [[each] if isinstance(each, str) else [*each.model_fields] for each in wanted]
        listed = dict.fromkeys(chain([ENCODING] * reads_files, *groups))
        names = [name for name in listed if name not in SECRETS]

        @functools.wraps(command)
        def wrapper(**arguments: Any) -> None:
            flags = {name: arguments.pop(name) for name in names}
            given = {name: value for name, value in flags.items() if value is not None}
            if "data_dir" in given:
                # Naming a folder means that folder, whatever the environment says.
                given.setdefault("kafka", None)
            settings = load_settings(**given)
            if reads_files and settings.encoding:
                arguments["column"] = [
                    *(arguments["column"] or ()),
                    f"{ENCODING}={settings.encoding}",
                ]
            command(settings=settings, **arguments)

        parameters = [*own, *map(_flag, names)]
        wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {p.name: p.annotation for p in parameters}
        return wrapper

    return decorate


def _flag(name: str) -> inspect.Parameter:
    field = Settings.model_fields[name]
    # Values stay text here: the settings object is what checks them.
    kind: Any = str | None
    if field.annotation is bool:
        kind = bool | None
    elif get_origin(field.annotation) in (list, tuple):
        kind = list[str] | None
    shown = field.default if type(field.default) in (str, int, float) else None
    option = typer.Option(
        f"--{name.replace('_', '-')}",
        help=field.description,
        metavar="" if field.annotation is bool else "VALUE",
        show_default=False if shown is None else str(shown),
        rich_help_panel="Settings",
    )
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, option]
    )


ColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="ROLE=NAME",
        show_default=False,
        help="Name a table's column, as in text=body; repeatable. Also table=NAME for a sheet "
        "or a SQLite table, and date_order=dmy or mdy.",
    ),
]
WatchOption = Annotated[
    str | None,
    typer.Option("--watch", metavar="NAME", help="Only the articles that this watch matched."),
]
