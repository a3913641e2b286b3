"""The commands that the page, the demo and training tell a user to run next."""

import shlex
from pathlib import Path

from newsift_shared.settings import Settings

DEMO_FOLDER = Path(".newsift-demo")


def command(words: str, data_dir: Path | None) -> str:
    """Add the data folder, unless it is the default. None stands for the cluster."""
    if data_dir in (None, Settings.model_fields["data_dir"].default):
        return f"newsift {words}"
    return f"newsift {words} --data-dir {shlex.quote(str(data_dir))}"


def after_training(models: Path, data_dir: Path | None) -> list[str]:
    """Give the commands that have the rejects judged again, by the model in this folder."""
    flag = f"--models {shlex.quote(str(models))}"
    replay = command("rejected replay --reason not_news", data_dir)
    if data_dir is None:
        return [f"newsift serve classifier {flag}    # in place of the running ones", replay]
    return [replay, command(f"run {flag} --out feed.jsonl", data_dir)]
