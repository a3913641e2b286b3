"""`newsift serve`."""

import logging
from enum import StrEnum
from functools import partial
from typing import Annotated

import typer

from newsift.cli.app import app
from newsift.cli.options import with_settings
from newsift.cli.run import STAGE_FLAGS
from newsift.cli.signals import run_until_stopped
from newsift_shared.errors import NewsiftError
from newsift_shared.ops.logs import log_as_json
from newsift_shared.settings import Settings
from newsift_shared.settings.servers import ServerSettings

FIRST_PORT = 8001

log = logging.getLogger(__name__)


class StageName(StrEnum):
    CRAWLER = "crawler"
    EXTRACTOR = "extractor"
    CLASSIFIER = "classifier"
    ENRICHER = "enricher"


@app.command(rich_help_panel="Cluster")
@with_settings(ServerSettings, "log_level", *STAGE_FLAGS)
def serve(
    settings: Settings,
    stage: Annotated[StageName, typer.Argument(help="The stage to run.")],
    port: Annotated[
        int | None,
        typer.Option(
            min=0, max=65_535, help="For /metrics, /healthz and /readyz; 8001 to 8004 by stage."
        ),
    ] = None,
) -> None:
    """Run one stage as a service on Kafka and Redis. Start as many replicas as you like."""
    from newsift.pipeline.serve import serve_stage

    if settings.kafka is None:
        raise NewsiftError(
            "A service needs Kafka: set NEWSIFT_KAFKA=host:port. `newsift run` needs no servers."
        )
    chosen = FIRST_PORT + list(StageName).index(stage) if port is None else port
    log_as_json(settings)
    try:
        run_until_stopped(partial(serve_stage, stage.value, chosen, settings))
    except Exception as error:
        log.error("%s", error, exc_info=not isinstance(error, NewsiftError))
        raise typer.Exit(1) from None
    log.info("The %s has stopped", stage)
