"""CTranslate2's copy of a model, made on first use and kept in the user's cache. Only making it imports torch."""

from dataclasses import dataclass, replace
from pathlib import Path

import ctranslate2
from filelock import FileLock

from nmt.backends.hub.files import resolve
from nmt.backends.hub.loading import ModelName
from nmt.base.cache import cache_folder
from nmt.base.files import atomic_folder, checksum, stable_hash, write_text
from nmt.base.settings import Settings
from nmt.console.progress import say
from nmt.data.preparation.tokenizer import Tokenizer
from nmt.data.preparation.vocab import VOCAB_FILE, Vocabulary
from nmt.models.config import FILES
from nmt.models.directions import Direction

PACKAGE = Path(__file__).parents[2]
# The code that makes a copy; an edit there sets it aside.
CODE = ("backends/ctranslate2", "backends/hub", "models", "data/preparation")


class Use(Settings):
    """What depends on the languages and the prefix. A model with several directions shares one copy among them."""

    direction: Direction  # with its frame's lead spelled out
    longest: int | None  # positions


@dataclass(frozen=True)
class Converted:
    folder: Path
    vocab: Tokenizer
    use: Use


def converted(name: ModelName, quantize: bool) -> Converted:
    place = name.locate()
    content = checksum(*(place / file for file in FILES)) if isinstance(place, Path) else resolve(place)
    code = checksum(*(path for part in CODE for path in sorted((PACKAGE / part).rglob("*.py"))))
    folder = cache_folder() / "ctranslate2" / f"{stable_hash(content, quantize, code, ctranslate2.__version__):x}"
    path = folder / f"direction-{stable_hash(repr(name.prefix), name.languages):x}.json"
    if not path.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not path.exists():  # another process may have made it meanwhile
                write_text(path, _convert(name, folder, quantize).model_dump_json())
    use = Use.model_validate_json(path.read_bytes())
    if (folder / VOCAB_FILE).exists():
        return Converted(folder, Vocabulary.load(folder), use)
    from nmt.backends.hub.tokenizer import HubTokenizer

    return Converted(folder, HubTokenizer.load(folder), use)


def _convert(name: ModelName, folder: Path, quantize: bool) -> Use:
    from nmt.backends.ctranslate2.export import POSITIONS, write_ctranslate2
    from nmt.backends.hub.model import HubModel

    model = name.load()
    if not folder.exists():
        say(f"Converting {name.name} for CTranslate2, once, into {folder}")
        with atomic_folder(folder) as scratch:
            write_ctranslate2(model, scratch, quantize, framed=True)
    frame = model.direction.frame
    return Use(
        direction=replace(model.direction, frame=replace(frame, lead=frame.lead or [model.vocab.special.start])),
        longest=model.network.decoder.longest if isinstance(model, HubModel) else POSITIONS,
    )
