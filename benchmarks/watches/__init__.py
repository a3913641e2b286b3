"""Building and measuring watches."""
