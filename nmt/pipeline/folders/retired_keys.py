"""Taking the keys that no longer exist out of the params.yaml of a folder that is upgraded."""

from pathlib import Path
from typing import Any

from nmt.base import params
from nmt.console.progress import say
from nmt.pipeline.folders.template import editing_params


def remove_retired_keys(path: Path) -> None:
    """Removes `processes` from `decode` and from each entry of `synthetic`. A file without any is not rewritten."""
    if not (path.exists() and _sections_with_processes(params.load_all(path))):
        return
    with editing_params(path) as settings:
        for key, section in _sections_with_processes(settings).items():
            section.pop("processes", None)  # two entries may be one mapping, by an alias
            say(f"Removed {key}.processes from {path}: translating now uses every core and GPU by itself.")


def _sections_with_processes(settings: dict[str, Any]) -> dict[str, dict[str, Any]]:
    sections = {f"synthetic.{name}": entry for name, entry in (settings.get("synthetic") or {}).items()}
    sections["decode"] = settings.get("decode")
    return {key: section for key, section in sections.items() if isinstance(section, dict) and "processes" in section}
