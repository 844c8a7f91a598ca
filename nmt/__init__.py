"""Neural machine translation. `Translator` is the way in; docs/reference.md lists the rest."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nmt.console.errors import NmtError
    from nmt.translation.translator import Translation, Translator

__all__ = ["NmtError", "Translation", "Translator"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that commands which need no torch start without it.
    if name not in __all__:
        raise AttributeError(f"module 'nmt' has no attribute {name!r}")
    return getattr(import_module("nmt.console.errors" if name == "NmtError" else "nmt.translation.translator"), name)
