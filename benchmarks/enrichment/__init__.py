"""Build the shipped enrichment models, and measure every enrichment."""
