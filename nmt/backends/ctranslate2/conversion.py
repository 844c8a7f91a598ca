"""Keeps CTranslate2's copy of each model in the user's cache, and makes it on first use. Only that imports torch."""

from dataclasses import dataclass, replace
from pathlib import Path

import ctranslate2
from filelock import FileLock

from nmt.base.cache import cache_folder
from nmt.base.checksums import code_checksum
from nmt.base.files import atomic_folder, stable_hash, write_text
from nmt.base.settings import Settings
from nmt.console.progress import say
from nmt.data.preparation.tokenizer import Tokenizer
from nmt.data.preparation.vocab import VOCAB_FILE, Vocabulary
from nmt.models.directions import Direction
from nmt.translation.kinds.interface import NamedModel

# The code that makes a copy. After an edit there, a new copy is made.
CODE = ("nmt/backends/ctranslate2", "nmt/backends/hub", "nmt/models", "nmt/data/preparation", "nmt/translation/kinds")


class ConvertedDirection(Settings):
    """What searching needs to know of one direction. All of a model's directions share one copy of its weights."""

    direction: Direction  # its frame always names the tokens that the decoder starts with
    longest: int | None  # how many positions the decoder has, if they are limited


@dataclass(frozen=True)
class Converted:
    """A model's copy in the cache, ready for one direction."""

    folder: Path
    vocab: Tokenizer
    direction: Direction
    longest: int | None


def converted(model: NamedModel, quantize: bool) -> Converted:
    """Returns the cached copy of a model, after making it if need be."""
    version = stable_hash(model.checksum(), quantize, code_checksum(*CODE), ctranslate2.__version__)
    folder = cache_folder() / "ctranslate2" / f"{version:x}"
    path = folder / f"direction-{stable_hash(repr(model.prefix), model.asked):x}.json"
    if not path.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not path.exists():  # another process may have made it meanwhile
                write_text(path, _convert(model, folder, quantize).model_dump_json())
    stored = ConvertedDirection.model_validate_json(path.read_bytes())
    return Converted(folder, _read_vocabulary(folder), stored.direction, stored.longest)


def _convert(named: NamedModel, folder: Path, quantize: bool) -> ConvertedDirection:
    """Loads the model in torch, writes its copy unless another direction has, and describes this direction."""
    from nmt.backends.ctranslate2.writing import longest_output, write_ctranslate2

    model = named.load()
    if not folder.exists():
        say(f"Converting {named.name} for CTranslate2, once, into {folder}")
        with atomic_folder(folder) as scratch:
            write_ctranslate2(model, scratch, quantize, framed=True)
    frame = replace(model.direction.frame, lead=model.direction.frame.lead or [model.vocab.special.start])
    return ConvertedDirection(direction=replace(model.direction, frame=frame), longest=longest_output(model))


def _read_vocabulary(folder: Path) -> Tokenizer:
    if (folder / VOCAB_FILE).exists():
        return Vocabulary.load(folder)
    from nmt.backends.hub.tokenizer import HubTokenizer

    return HubTokenizer.load(folder)
