"""`newsift demo`."""

import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from threading import Event

from newsift.cli.app import app
from newsift.cli.options import MODEL_FLAGS, with_settings
from newsift.cli.run import run_with_progress
from newsift.cli.terminal import say, stdout
from newsift.review.commands import DEMO_FOLDER
from newsift_shared.database import DATABASE_NAME
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import FeedRecord, Rejected, Update
from newsift_shared.runner.tally import Funnel
from newsift_shared.settings import Settings


@app.command(rich_help_panel="One machine")
@with_settings(*MODEL_FLAGS)
def demo(settings: Settings) -> None:
    """Crawl a small sample site on this machine, and show what passes and why the rest does not."""
    from newsift.demo.report import report
    from newsift.demo.site import FEED_PATH, PAGES, SPANISH_FEED_PATH, serve_site
    from newsift.pipeline.local import LocalRun

    correct = Event()
    with serve_site(correct=correct) as site, tempfile.TemporaryDirectory() as scratch:
        feed, rejected, updated = (Path(scratch, name) for name in ("feed", "rejected", "updates"))
        own = {
            "data_dir": Path(scratch, "data"),
            "follow": False,
            "allow_network": ["127.0.0.1/32"],
            "proxy": None,
            "max_refetches": 1,
            "host_delay": 0.1,
        }
        say(f"Crawling a fictional news site of {len(PAGES)} pages from {site}{FEED_PATH}")
        settings = settings.model_copy(update=own)
        counts = run_with_progress(
            LocalRun([site + FEED_PATH], feed, rejected), settings, advise=False
        )
        correct.set()
        say("The site has corrected a report. Reading its feed again, and its Spanish one too.")
        both = [site + FEED_PATH, site + SPANISH_FEED_PATH]
        counts += run_with_progress(
            LocalRun(both, feed, rejected, updates=updated), settings, advise=False
        )
        records = list(map(FeedRecord.model_validate_json, feed.read_bytes().splitlines()))
        rejects = list(map(Rejected.model_validate_json, rejected.read_bytes().splitlines()))
        updates = list(map(Update.model_validate_json, updated.read_bytes().splitlines()))
        stdout.print(report(records, rejects, updates))
        if Funnel.of(counts).dead_letters:
            raise NewsiftError("Some pages failed; the errors are above.")
        say(f"On your own feed: {_program()} run https://example.com/feed.xml --out feed.jsonl")
        try:
            _keep(Path(scratch, "data"))
        except OSError as error:
            say(f"{DEMO_FOLDER} cannot be written ({error.strerror}), so the result is not kept.")
        else:
            say(f"See this in a browser: {_review_command(settings)}")


def _keep(data_dir: Path) -> None:
    """Put the result in place of an earlier demo's. Marks that were made on that one stay."""
    DEMO_FOLDER.mkdir(mode=0o700, exist_ok=True)
    (DEMO_FOLDER / ".gitignore").write_text("*\n")
    # Renamed into place, so that a review page which is open never reads half a file.
    copy = Path(shutil.copy(data_dir / DATABASE_NAME, DEMO_FOLDER / "new.db"))
    for log in DEMO_FOLDER.glob(f"{DATABASE_NAME}-*"):
        log.unlink()
    copy.replace(DEMO_FOLDER / DATABASE_NAME)


def _review_command(settings: Settings) -> str:
    words = ["review", "--data-dir", str(DEMO_FOLDER)]
    for name in MODEL_FLAGS:
        if name in settings.model_fields_set:
            words += [f"--{name.replace('_', '-')}", str(getattr(settings, name))]
    return f"{_program()} {shlex.join(words)}"


def _program() -> str:
    """Name this program as it can be typed here. After `make demo` it is not on the PATH."""
    script = Path(sys.executable).with_name("newsift")
    if shutil.which("newsift") == str(script) or not script.exists():
        return "newsift"
    here = Path.cwd()
    return shlex.quote(str(script.relative_to(here) if here in script.parents[1:] else script))
