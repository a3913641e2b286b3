"""The exception whose message is shown to the user."""


class NewsiftError(Exception):
    """A problem that the user can mend. The command prints its message, without a traceback."""
