"""newsift download: fetch and prepare the models ahead of time."""

from typing import Annotated

from typer import Option

from newsift.cli.app import app
from newsift.cli.options import MODEL_FLAGS, with_settings
from newsift.cli.terminal import say
from newsift_shared.settings import Settings
from newsift_shared.settings.enricher import EnricherSettings


@app.command(rich_help_panel="Models")
@with_settings(*MODEL_FLAGS, EnricherSettings)
def download(
    settings: Settings,
    training: Annotated[
        bool, Option("--training", help="Also those for `newsift train` (1.5 GB more to fetch).")
    ] = False,
) -> None:
    """Fetch the models that these settings need, for an image or a machine without a network."""
    from newsift_classifier.model import load_relevance
    from newsift_enricher.pipeline import load_enricher

    load_relevance(settings)
    load_enricher(settings)
    if training:
        from newsift_enricher.nlp.embedding import load_embedder
        from newsift_enricher.training.pretrained import all_pretrained

        for spec in all_pretrained():
            load_embedder(spec, settings)
    say(f"The encoders are ready in {settings.cache_dir}. newsift now starts without a network.")
