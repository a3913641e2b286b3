"""The worker's side of the pool. It imports only what reading a page needs."""

import ctypes
import logging
import multiprocessing
import os
import platform
import signal
import sys
import threading
import warnings
from importlib import import_module
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType

from newsift_shared.limits import MEGABYTE
from newsift_shared.messages import Article, Page, Rejected

# Options of glibc's mallopt.
TRIM_THRESHOLD, MMAP_THRESHOLD, ARENA_MAX = -1, -3, -8

_starting = threading.Lock()


class WorkerProcess(SpawnProcess):
    """A process that starts with SIGINT blocked, and does not rerun its parent's main script."""

    def start(self) -> None:
        with _starting:
            main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            try:
                super().start()
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
                sys.modules["__main__"] = main


class WorkerContext(SpawnContext):
    Process = WorkerProcess


def prepare() -> None:
    """Set up a new worker process."""
    # pebble's handler prints a traceback if the signal finds the worker ending already.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    keep_heap_small()
    threading.Thread(target=_die_with_parent, daemon=True).start()
    # trafilatura warns of every page that it finds empty; the rejection says so already.
    logging.disable()
    # On import it also warns of download helpers that are missing, and that are never used here.
    warnings.simplefilter("ignore")
    # trafilatura would import this, and NumPy with it, though only the parent detects languages.
    sys.modules["py3langid"] = None  # type: ignore[assignment]
    import_module("newsift_extractor.extract")


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def read_in_time(page: Page, seconds: float) -> Article | Rejected:
    """Read a page under a timer, at which the kernel ends the process, even in native code.

    The limit is on CPU time, so a busy machine does not change a page's outcome.
    """
    # Imported here, so that the parent is spared trafilatura's memory.
    from newsift_extractor.extract import read_page

    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        return read_page(page)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def keep_heap_small() -> None:
    """Fix glibc's malloc thresholds, which would otherwise grow to the largest block seen."""
    if platform.libc_ver()[0] == "glibc":
        choices = {TRIM_THRESHOLD: MEGABYTE, MMAP_THRESHOLD: MEGABYTE // 2, ARENA_MAX: 2}
        for option, value in choices.items():
            ctypes.CDLL(None).mallopt(option, value)
