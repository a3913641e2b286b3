"""Helpers that tests in any folder import."""

import json
import os
import shutil
import subprocess

import pytest

from tools.cluster import NEWSIFT, clean_environment


def missing(what):
    """Skip for want of something, except in CI, where a skip would hide a gap."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"Install {what} to run this test.")


def require(program):
    return shutil.which(program) or missing(program)


def newsift(*arguments, env=None, check=True, **options):
    """Run the command as a user would. `options` go to subprocess.run (cwd, input)."""
    done = subprocess.run(
        [*NEWSIFT, *map(str, arguments)],
        env={**clean_environment(), **(env or {})},
        capture_output=True,
        encoding="utf-8",
        **options,
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]
