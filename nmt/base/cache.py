"""The user's cache, which all experiments share."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("NMT_CACHE") or platformdirs.user_cache_dir("nmt"))
