"""Scripts for working on newsift."""
