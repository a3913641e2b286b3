"""Sources that are polled: their registry, their pace, and turning their links into jobs."""
