"""Recognising paywalls, consent walls, bot checks and error pages."""
