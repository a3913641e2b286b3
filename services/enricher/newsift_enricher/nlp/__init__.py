"""Text processing and models that several enrichments share."""
