"""Training and evaluating the relevance model. The running service imports none of this."""
