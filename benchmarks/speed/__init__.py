"""CPU time, latency and memory, against baselines in the same run."""
