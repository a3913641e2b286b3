"""The fault run: kill, freeze and restart everything, then count the feed."""
