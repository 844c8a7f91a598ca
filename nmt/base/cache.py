"""Locates the two folders that all of a user's experiments share: the cache and the data folder."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """Returns the folder for what can be made or fetched again, and so may be deleted."""
    return Path(os.environ.get("NMT_CACHE") or platformdirs.user_cache_dir("nmt"))


def data_folder() -> Path:
    """Returns the folder for what must not be lost, such as paid replies and the user's approvals."""
    return Path(os.environ.get("NMT_DATA") or platformdirs.user_data_dir("nmt"))
