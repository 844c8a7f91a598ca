"""Finds a Hub model's files on this machine, and downloads them if need be."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from nmt.backends.hub.settings import HubSettings
from nmt.base.files import checksum
from nmt.console.errors import NmtError

CONFIG_FILE = "config.json"
# What is downloaded beside the weights. It holds no code, and no other framework's copy of the weights.
SMALL_FILES = [
    "*config.json",
    "tokenizer.json",
    "*tokens*.json",
    "*vocab.json",
    "vocab.txt",
    "merges.txt",
    "*.spm",
    "*.model",
    "nmt.json",
]
# The patterns of the weights' files, for each format in the order of preference.
WEIGHTS = (
    ["model*.safetensors", "model.safetensors.index.json"],
    ["pytorch_model*.bin", "pytorch_model.bin.index.json"],
)


def require_packages() -> None:
    """Stops if the packages that Hub models need are not installed."""
    if missing := [name for name in ("transformers", "peft") if find_spec(name) is None]:
        raise NmtError(f"Hub models need {' and '.join(missing)}. In nmt's folder, run: pip install -e '.[hub]'")


def resolve(settings: HubSettings) -> str:
    """Returns the commit that the name and revision stand for, or a folder's checksum. Offline, the cache answers."""
    require_packages()
    if folder := local_folder(settings):
        return checksum(*sorted(path for path in folder.iterdir() if path.is_file()))
    if re.fullmatch("[0-9a-f]{40}", settings.revision or ""):
        return str(settings.revision)
    from huggingface_hub import hf_hub_download

    with _hub_errors(settings):
        return Path(hf_hub_download(settings.hub, CONFIG_FILE, revision=settings.revision)).parent.name


def fetch(settings: HubSettings) -> Path:
    """Returns the model's folder, downloaded if need be. Pickled weights are taken only if it has no safetensors."""
    require_packages()
    if folder := local_folder(settings):
        return folder
    from huggingface_hub import snapshot_download

    download = partial(snapshot_download, settings.hub, revision=resolve(settings), ignore_patterns="*/*")

    def is_cached(weights: list[str]) -> bool:
        with suppress(FileNotFoundError):
            return any(Path(download(allow_patterns=weights, local_files_only=True)).glob(weights[0]))
        return False

    # Cached weights come first. They may lack their tokeniser, if another program fetched them.
    for weights in sorted(WEIGHTS, key=is_cached, reverse=True):
        with _hub_errors(settings):
            folder = Path(download(allow_patterns=SMALL_FILES + weights))
        if any(folder.glob(weights[0])):
            return folder
    raise NmtError(f"{settings.hub} has no weights for PyTorch.")


def fetch_description(settings: HubSettings) -> Path:
    """Returns a folder with the model's configuration, and our record if it has one. No weights are downloaded."""
    if folder := local_folder(settings):
        return folder
    revision = resolve(settings)
    from huggingface_hub import snapshot_download

    with _hub_errors(settings):
        files = ["config.json", "tokenizer_config.json", "nmt.json"]
        return Path(snapshot_download(settings.hub, revision=revision, allow_patterns=files))


def local_folder(settings: HubSettings) -> Path | None:
    """Returns the folder that `hub` names, or None if it is a name on the Hub."""
    folder = Path(settings.hub).expanduser()
    if (folder / CONFIG_FILE).is_file():
        return folder
    if folder.is_dir():
        raise NmtError(f"{folder} is not a whole model folder: missing {CONFIG_FILE}.")
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", settings.hub):
        raise NmtError(f"{settings.hub} is neither a folder nor a name on the Hub, such as google-t5/t5-small.")
    return None


@contextmanager
def _hub_errors(settings: HubSettings) -> Iterator[None]:
    """Turns a failed download into an error that names the model and the cause."""
    try:
        yield
    except (OSError, ValueError) as error:
        name = settings.hub + (f" at revision {settings.revision}" if settings.revision else "")
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise NmtError(f"{name} is not a folder, and could not be fetched from the Hugging Face Hub: {cause}") from None
