"""What the four services have in common: messages, settings, the two seams and the runner."""
