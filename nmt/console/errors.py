"""The one exception that is the user's to mend."""


class NmtError(Exception):
    """Bad input, settings or stored files. The message names the cause."""
