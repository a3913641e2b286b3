"""Sources, the frontier, and polite and safe fetching."""
