"""Stands in, within a worker, for a page that makes native code end the process."""

import os


def crash(page, seconds):
    os._exit(139)
