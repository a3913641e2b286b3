"""Training and measuring the enrichments. The running pipeline imports none of this."""
