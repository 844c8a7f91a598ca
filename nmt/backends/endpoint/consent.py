"""Which servers may be sent the user's text and key. A folder's word is not enough: anybody may have written it."""

from pathlib import Path

from nmt.backends.endpoint.settings import EndpointSettings
from nmt.base import layout, params
from nmt.base.cache import data_folder
from nmt.base.files import checksum_of_text, write_text
from nmt.base.settings import validate
from nmt.console.errors import NmtError


def remember(settings: EndpointSettings) -> None:
    """For an entry of the user's own params.yaml."""
    write_text(_mark(settings), f"{settings.endpoint} {settings.key_variable or ''}\n")


def agreed_settings(
    folder: Path, stored: EndpointSettings, endpoint: str | None, key_variable: str | None
) -> EndpointSettings:
    """The folder's settings, with the address and the variable that the user names, or once named together."""
    named = {"endpoint": endpoint or stored.endpoint, "key_variable": key_variable or stored.key_variable}
    asked: EndpointSettings = validate(EndpointSettings, stored.model_dump() | named)
    text_may_go, key_may_go = endpoint or asked.is_local, key_variable or not asked.key_variable
    if (text_may_go and key_may_go) or _mark(asked).exists() or _in_running_experiment(asked):
        return asked
    key = f", with the value of your variable {asked.key_variable}" if asked.key_variable else ""
    flags = f"--endpoint {asked.endpoint}" + f" --key-variable {asked.key_variable}" * bool(key)
    raise NmtError(
        f"{folder} would send your text to {asked.endpoint}{key}, and no experiment of yours has named that. "
        f"Nothing was sent. If you want it, say so: {flags} (in Python, endpoint and key_variable)."
    )


def _mark(settings: EndpointSettings) -> Path:
    return data_folder() / "endpoints" / checksum_of_text(f"{settings.endpoint} {settings.key_variable}")


def _in_running_experiment(settings: EndpointSettings) -> bool:
    """An experiment whose own code is running is trusted already, also if DVC fetched its models."""
    if not (path := layout.PACKAGE.parent / params.PARAMS).is_file():
        return False
    return any(
        str(entry.get("endpoint")).rstrip("/").removesuffix("/chat/completions") == settings.endpoint
        and entry.get("key_variable") == settings.key_variable
        for entry in params.load_all(path).get("models", {}).values()
    )
