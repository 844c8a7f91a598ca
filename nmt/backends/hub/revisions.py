"""Reads data/revisions.json: the commit that each Hub model's name stood for when the experiment first used it."""

from nmt.backends.hub.files import local_folder, resolve
from nmt.backends.hub.settings import HubSettings
from nmt.base import layout
from nmt.base.files import read_json


def pinned_revision(settings: HubSettings) -> str:
    """Returns the model's recorded commit, or else today's. For a folder, it returns the checksum of its files."""
    recorded = read_json(layout.REVISIONS) if layout.REVISIONS.exists() else {}
    return recorded.get(_name(settings)) or resolve(settings)


def revision_to_record(settings: HubSettings) -> dict[str, str]:
    """Returns the model's item of data/revisions.json. A folder has none, as its checksum is taken each time."""
    return {} if local_folder(settings) else {_name(settings): pinned_revision(settings)}


def _name(settings: HubSettings) -> str:
    return f"{settings.hub}@{settings.revision or 'main'}"
