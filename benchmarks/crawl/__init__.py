"""Benchmarks of the crawler, against sites on loopback."""
