"""A worker process: pickled sources on standard input, a draft for each on standard output.

It is a program of its own, so it never reruns its parent's main script, and it imports only what
reading a page needs. It ends when its input does, as it does when the parent dies.
"""

import gc
import pickle
import signal
import sys
import traceback

from newsift_extractor.draft import HEADER, Draft, RawPage
from newsift_extractor.read import read


def read_in_time(source: RawPage, seconds: float) -> Draft | str:
    """Give the draft, or the traceback of a fault in this code.

    At the timer the kernel ends the process, even in native code. The limit is on CPU time, so a
    busy machine does not change a page's outcome.
    """
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        return read(source)
    except Exception:
        return traceback.format_exc()
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def main() -> None:
    # A process inherits which signals the thread that started it ignores or blocks.
    for number in (signal.SIGPROF, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    # All that a page leaves behind is garbage at once, so one sweep after each is enough.
    gc.disable()
    while True:
        try:
            source, seconds = pickle.load(sys.stdin.buffer)
        except (EOFError, pickle.UnpicklingError):
            return
        answer = pickle.dumps(read_in_time(source, seconds))
        sys.stdout.buffer.write(HEADER.pack(len(answer)) + answer)
        sys.stdout.buffer.flush()
        gc.collect(0)


if __name__ == "__main__":
    main()
