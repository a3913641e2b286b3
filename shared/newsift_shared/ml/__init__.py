"""Machine learning that the classifier and the enricher share."""
