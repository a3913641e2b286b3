"""The one exception that is meant for people."""


class NewsiftError(Exception):
    """A problem that the user can mend. The command prints its message, without a traceback."""
