"""Sending each article once: near-duplicate detection, claims, and story clustering."""
