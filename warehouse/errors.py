"""The exception that users see as a message rather than a traceback."""


class SectorwiseError(Exception):
    """An error that the user can fix. The message names the cause and the remedy."""
