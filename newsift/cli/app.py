"""The command and its groups. Each other module here adds its own commands to them."""

from importlib.metadata import version
from typing import Annotated

import typer

app = typer.Typer(
    help="Turn a stream of URLs into a clean feed of news events.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"newsift {version('newsift')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    asked: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def group(name: str, description: str, panel: str) -> typer.Typer:
    commands = typer.Typer(help=description, no_args_is_help=True)
    app.add_typer(commands, name=name, rich_help_panel=panel)
    return commands


train = group("train", "Train a model on your own labels.", "Models")
evaluate = group("evaluate", "Measure a model on labelled data.", "Models")
