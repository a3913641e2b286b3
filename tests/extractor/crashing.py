"""Stands in, within a worker, for a page that makes native code end the process."""

import os
import signal


def crash(page, seconds):
    os._exit(139)


def terminate(page, seconds):
    os.kill(os.getpid(), signal.SIGTERM)
    signal.pause()
