import asyncio
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial
from types import SimpleNamespace

import psutil
import pytest

from newsift_extractor.extract import extract
from newsift_extractor.pool import WorkerCrash, open_pool
from newsift_extractor.service import open_stage, outcome
from newsift_shared.database import open_database
from newsift_shared.messages import now
from newsift_shared.runner.stage import SEEN, Forward
from newsift_shared.settings import Settings
from newsift_shared.state.sqlite import SqliteState
from tests.extractor.pages import FETCHED_AT, STORY, document, json_ld, page, story


def workers_of(pid=None):
    """The pool's processes among the children of this one."""
    found = []
    for child in psutil.Process(pid).children():
        try:
            found += [child] if "newsift_extractor.worker" in " ".join(child.cmdline()) else []
        except psutil.Error:
            continue
    return found


CRASH = "import os, sys; sys.stdin.buffer.read(1); os._exit(139)"


def numbered(count):
    return [page(story([*STORY, f"That was report {n}."]), id=str(n)) for n in range(count)]


@pytest.mark.parametrize("in_thread", [False, True])
def test_a_stall_ends_at_the_limit_and_the_next_page_is_read(in_thread):
    # Each rule is tried on each paragraph, which would take minutes.
    sheet = "".join(f"[title='{n}'] ~ p {{ color: red }}" for n in range(20_000))
    texts = (f"That was the report of day {n}, the council said." for n in range(5_000))
    slow = page(story(texts, head=f"<style>{sheet}</style>"))

    async def read_both():
        async with open_pool(Settings(extract_workers=1, extract_timeout=1)) as pool:
            return await pool.extract([slow, page(story())])

    with ThreadPoolExecutor(1) as thread:
        run = partial(asyncio.run, read_both())
        stalled, normal = thread.submit(run).result() if in_thread else run()
    assert stalled.reason == "extract_timeout"
    assert normal == extract(page(story()))


async def test_killed_workers_lose_no_page():
    pages, others = numbered(40), workers_of()
    async with open_pool(Settings(extract_workers=2)) as pool:
        await pool.extract(pages[:2])
        work = asyncio.create_task(pool.extract(pages))
        await asyncio.sleep(0.01)
        own = [each for each in workers_of() if each not in others]
        assert len(own) == 2
        for worker in own:
            worker.kill()
        assert await work == list(map(extract, pages))
    assert workers_of() == others


async def test_a_page_that_always_crashes_is_our_failure(monkeypatch):
    async with open_pool(Settings(extract_workers=1)) as pool:
        with monkeypatch.context() as patch, pytest.raises(WorkerCrash, match="3 workers died"):
            patch.setattr("newsift_extractor.pool.WORKER", ("-c", CRASH))
            await pool.close()
            await pool.extract(numbered(1))
        assert (await pool.extract(numbered(1)))[0].text.endswith("report 0.")


async def test_a_cancelled_page_leaves_no_answer_for_the_next():
    first, second = numbered(2)
    async with open_pool(Settings(extract_workers=1)) as pool:
        work = asyncio.create_task(pool.extract([first]))
        await asyncio.sleep(0.001)
        work.cancel()
        assert await pool.extract([second]) == [extract(second)]


def test_a_worker_loads_neither_pydantic_nor_a_model():
    code = "import sys, newsift_extractor.worker; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "turbohtml" in loaded
    assert {"pydantic", "numpy", "babel"}.isdisjoint(loaded)


SCRIPT = """
import asyncio, os, signal, sys
from newsift_extractor.pool import open_pool
from newsift_shared.messages import Page
from newsift_shared.settings import Settings

async def main():
    signal.signal(signal.SIGINT, lambda *_: None)
    async with open_pool(Settings()) as pool:
        while True:
            await pool.extract([Page(id="a", text="x")] * 4)
            print("read", flush=True)
            sys.stdin.readline()

if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
asyncio.run(main())
"""


def test_workers_follow_the_cpu_limit_ignore_ctrl_c_and_die_with_their_parent(tmp_path):
    script = tmp_path / "unguarded.py"
    script.write_text(SCRIPT)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, script], start_new_session=True, **pipes) as parent:
        try:
            assert parent.stdout.readline() == b"read\n"
            workers = workers_of(parent.pid)
            assert len(workers) == 1 or not hasattr(os, "sched_setaffinity")
            os.killpg(parent.pid, signal.SIGINT)
            os.write(parent.stdin.fileno(), b"\n")
            assert parent.stdout.readline() == b"read\n"
            assert workers_of(parent.pid) == workers
        finally:
            parent.kill()
    _, left = psutil.wait_procs(workers, 5)
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in left)


async def test_an_empty_shell_does_not_stand_in_the_way_of_the_full_page(tmp_path):
    shell, full = page(document("<script>go()</script>")), page(story())
    with open_database(tmp_path) as db:
        context = SimpleNamespace(state=SqliteState(db))
        async with open_stage(Settings(extract_workers=1), context) as stage:
            pages = [shell, full, full]
            pairs = enumerate(zip(pages, await stage.process(pages), strict=True))
            first, second, third = [await stage.claim(*pair, str(at)) for at, pair in pairs]
    assert (first.record.reason, first.permanent) == ("empty", False)
    assert isinstance(second, Forward)
    assert third == SEEN


@pytest.mark.parametrize(
    ("days", "discovered", "max_age", "stale"),
    [
        (8, True, None, True),
        (6, True, None, False),
        (900, False, None, False),
        (3, False, 2, True),
        (900, True, 0, False),
        (None, True, 1, False),
    ],
)
def test_age_is_judged_on_the_extracted_date(days, discovered, max_age, stale):
    head = json_ld(datePublished=(FETCHED_AT - timedelta(days)).isoformat()) if days else ""
    subject = page(story(head=head), discovered=discovered)
    result = outcome(subject, extract(subject), Settings(max_age=max_age))
    assert isinstance(result, Forward) != stale
    assert not stale or (result.record.reason, result.permanent) == ("stale", True)


def test_an_archived_page_is_as_old_as_it_is_today():
    then = now() - timedelta(30)
    html = story(head=json_ld(datePublished=then.isoformat()))
    subject = page(html, fetched_at=then, from_file=True)
    assert outcome(subject, extract(subject), Settings(max_age=7)).record.reason == "stale"
