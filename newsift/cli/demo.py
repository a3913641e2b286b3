"""`newsift demo`."""

import tempfile
from pathlib import Path

from newsift.cli.app import app
from newsift.cli.options import MODEL_FLAGS, with_settings
from newsift.cli.run import run_with_progress
from newsift.cli.terminal import say, stdout
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import FeedRecord, Rejected
from newsift_shared.runner.tally import Funnel
from newsift_shared.settings import Settings


@app.command(rich_help_panel="One machine")
@with_settings(*MODEL_FLAGS)
def demo(settings: Settings) -> None:
    """Crawl a small sample site on this machine, and show what passes and why the rest does not."""
    from newsift.demo.report import report
    from newsift.demo.site import FEED_PATH, PAGES, serve_site
    from newsift.pipeline.local import LocalRun

    with serve_site() as site, tempfile.TemporaryDirectory() as scratch:
        feed, rejected = Path(scratch, "feed.jsonl"), Path(scratch, "rejected.jsonl")
        own = {
            "data_dir": Path(scratch, "data"),
            "follow": False,
            "allow_network": ["127.0.0.1/32"],
            "proxy": None,
            "host_delay": 0.1,
        }
        say(f"Crawling a fictional news site of {len(PAGES)} pages from {site}{FEED_PATH}")
        local_run = LocalRun([site + FEED_PATH], feed, rejected)
        counts = run_with_progress(local_run, settings.model_copy(update=own))
        records = list(map(FeedRecord.model_validate_json, feed.read_bytes().splitlines()))
        rejects = list(map(Rejected.model_validate_json, rejected.read_bytes().splitlines()))
    stdout.print(report(records, rejects))
    if Funnel.of(counts).dead_letters:
        raise NewsiftError("Some pages failed; the errors are above.")
    say("Now try a feed of your own: newsift run https://example.com/feed.xml --out feed.jsonl")
