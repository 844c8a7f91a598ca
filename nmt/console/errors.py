"""The exception for failures that the user can mend. A command shows its message without a traceback."""


class NmtError(Exception):
    """Is raised for bad input, bad settings or damaged files. The message names the cause."""

    def _render_traceback_(self) -> list[str]:
        """Returns the lines that IPython, and so a notebook, shows in place of the traceback."""
        return [f"NmtError: {self}"]
