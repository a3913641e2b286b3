"""Builds the shipped relevance model, and measures it against other ways of finding news."""
