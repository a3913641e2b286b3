"""Programs that use newsift."""
