"""The URL frontier: durable queues for each host, politeness leases, and backoff."""
