"""The exception for failures that the user can mend. A command shows its message without a traceback."""


class NmtError(Exception):
    """Is raised for bad input, bad settings or damaged files. The message names the cause."""
