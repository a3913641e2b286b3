"""The web page on which people see what newsift decided, and correct it."""
