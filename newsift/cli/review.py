"""`newsift review`."""

from typing import Annotated

import typer

from newsift.cli.app import app
from newsift.cli.options import MODEL_FLAGS, PLACE_FLAGS, with_settings
from newsift.cli.progress import log_for_people
from newsift.cli.signals import run_until_stopped
from newsift.cli.terminal import say
from newsift_shared.settings import Settings
from newsift_shared.settings.classifier import ClassifierSettings
from newsift_shared.settings.enricher import EnricherSettings
from newsift_shared.settings.review import ReviewSettings


@app.command(rich_help_panel="Look and mend")
@with_settings(
    ReviewSettings,
    *PLACE_FLAGS,
    *MODEL_FLAGS,
    ClassifierSettings,
    EnricherSettings,
    "text_format",
    "remember",
    "copy_window",
    "allow_network",
    "proxy",
    "contact",
    "retention",
)
def review(
    settings: Settings,
    port: Annotated[int, typer.Option(min=0, max=65_535, help="0 takes any free port.")] = 8080,
) -> None:
    """Serve a web page to see and correct the verdicts, and to look after the sources."""
    from newsift.review.server import serve

    def announce(url: str) -> None:
        say(f"Review page: {url}  (Ctrl-C stops it)")

    log_for_people()
    run_until_stopped(lambda lifecycle: serve(settings, port, lifecycle, announce))
