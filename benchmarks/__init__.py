"""Measurements of quality and speed. Run each with `python -m benchmarks.NAME`."""
