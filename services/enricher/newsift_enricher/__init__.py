"""Enrichments, duplicates and the feed."""
