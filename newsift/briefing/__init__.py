"""What is made of the stored feed: digests and exports."""
