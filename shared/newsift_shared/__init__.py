"""What the four services have in common: messages, settings, Bus, State and the runner."""
