"""Running a stage: its protocol, the loop, crash isolation, seen marks and counters."""
