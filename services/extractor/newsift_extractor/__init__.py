"""Text, metadata and page features from HTML."""
