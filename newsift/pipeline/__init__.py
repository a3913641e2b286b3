"""Wiring the stages together: on one machine, as a service, or without state."""
