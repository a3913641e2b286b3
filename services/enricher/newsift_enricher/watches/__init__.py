"""Watches: standing queries that mark the articles which a user follows."""
