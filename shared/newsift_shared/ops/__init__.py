"""What keeps a process running and observable: metrics, health, logs, retries, concurrency."""
