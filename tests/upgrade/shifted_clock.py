"""Runs `newsift` with its clock moved by CLOCK_SHIFT seconds, so that fixtures never expire."""

import os
import time

import time_machine

from newsift.cli import main

if __name__ == "__main__":
    with time_machine.travel(time.time() + float(os.environ["CLOCK_SHIFT"])):
        main()
