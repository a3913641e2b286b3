"""The `newsift` command. Its modules import stages and models only inside their commands."""

import gc
import os
import pkgutil
import sqlite3
import sys
from importlib import import_module

from typer import Typer

from newsift.cli.app import app
from newsift.cli.terminal import say
from newsift_shared.errors import NewsiftError


def load_commands() -> Typer:
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return app


def main() -> None:
    # Work is spread over cores by page; library thread pools on top would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    # Start-up makes many objects that all stay, and the default would sweep them again and again.
    gc.set_threshold(10_000)
    try:
        load_commands()(prog_name="newsift")
    except (NewsiftError, OSError, sqlite3.OperationalError) as error:
        say(f"Error: {error}", "red")
        sys.exit(1)
    finally:
        # Taking the models apart at exit would cost a tenth of a second.
        gc.freeze()
