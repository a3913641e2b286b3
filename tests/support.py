"""Helpers that tests in any folder import."""

import asyncio
import json
import os
import shutil
import subprocess
import time

import pytest

from tools.cluster import NEWSIFT, clean_environment


def missing(what):
    """Skip for want of something, except in CI, where a skip would hide a gap."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"Install {what} to run this test.")


def require(program):
    return shutil.which(program) or missing(program)


def newsift(*arguments, env=None, check=True, program=NEWSIFT, **options):
    """Run the command as a user would. `options` go to subprocess.run (cwd, input)."""
    done = subprocess.run(
        [*program, *map(str, arguments)],
        env={**clean_environment(), **(env or {})},
        capture_output=True,
        encoding="utf-8",
        **options,
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


async def settles_at(expected, read, *arguments):
    """Kafka confirms a transaction a moment before its readers can see it."""
    deadline = time.monotonic() + 30
    while (found := await read(*arguments)) != expected and time.monotonic() < deadline:
        await asyncio.sleep(0.05)
    assert found == expected
