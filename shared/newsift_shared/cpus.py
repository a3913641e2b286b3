"""How much parallel work this process may do."""

from joblib import cpu_count


def available_cpus() -> int:
    """Count usable cores. Unlike os.cpu_count, this follows affinity and container quotas."""
    return int(cpu_count())
