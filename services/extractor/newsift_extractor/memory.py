"""Giving a large page's memory back to the system."""

import ctypes
import platform

from newsift_shared.limits import MEGABYTE

TRIM_THRESHOLD, MMAP_THRESHOLD, ARENA_MAX = -1, -3, -8


def keep_heap_small() -> None:
    """Left alone, glibc raises its thresholds to the largest block seen, and keeps that much."""
    if platform.libc_ver()[0] == "glibc":
        choices = {TRIM_THRESHOLD: MEGABYTE, MMAP_THRESHOLD: MEGABYTE // 2, ARENA_MAX: 2}
        for option, value in choices.items():
            ctypes.CDLL(None).mallopt(option, value)
