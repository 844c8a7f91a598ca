"""A corpus from OPUS, in its line-aligned (Moses) form."""

from collections.abc import Iterator

import pooch

from nmt.base.progress import say
from nmt.base.text import Pair
from nmt.corpus.fetch import fetch
from nmt.corpus.own import divide, find_parts
from nmt.corpus.settings import CorpusSettings


def read(settings: CorpusSettings) -> dict[str, Iterator[Pair]]:
    opus = settings.opus
    assert opus is not None  # the settings see to that
    pair = "-".join(sorted([settings.source, settings.target]))
    archive = fetch(f"{opus.server.rstrip('/')}/OPUS-{opus.corpus}/{opus.version}/moses/{pair}.txt.zip", opus.sha256)
    if opus.sha256 is None:
        say(f"To pin this corpus, set corpus.opus.sha256 to {pooch.file_hash(str(archive))}")
    return divide({"train": list(find_parts([archive], settings).values()), "val": [], "test": []}, settings.held_out)
