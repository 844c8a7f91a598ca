"""Neural machine translation. `Translator` translates, and `Experiment` trains; docs/reference.md describes both."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nmt.console.errors import NmtError
    from nmt.pipeline.folders.experiment import Experiment
    from nmt.translation.translator import Translation, Translator

__all__ = ["Experiment", "NmtError", "Translation", "Translator"]

_MODULES = {
    "Experiment": "nmt.pipeline.folders.experiment",
    "NmtError": "nmt.console.errors",
    "Translation": "nmt.translation.translator",
    "Translator": "nmt.translation.translator",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that commands which need no torch start without it.
    if name not in _MODULES:
        raise AttributeError(f"module 'nmt' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
