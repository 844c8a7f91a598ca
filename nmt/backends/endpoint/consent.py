"""Decides whether a server may be sent the user's text and key.

A model's folder names a server, but anybody may have written that folder. So text leaves this machine, and a key is
sent, only if the user has named that server and that variable: in the command, or in an experiment's params.yaml.
"""

from pathlib import Path

from nmt.backends.endpoint.settings import EndpointSettings, base_address
from nmt.base import layout, params
from nmt.base.cache import data_folder
from nmt.base.files import checksum_of_text, write_text
from nmt.base.settings import validate
from nmt.console.errors import NmtError


def remember(settings: EndpointSettings) -> None:
    """Records that the user has named this server and this variable in an experiment of their own."""
    write_text(_consent_file(settings), f"{settings.endpoint} {settings.key_variable or ''}\n")


def agreed_settings(
    folder: Path, stored: EndpointSettings, endpoint: str | None, key_variable: str | None
) -> EndpointSettings:
    """Returns a folder's settings with the address and variable that the user gives, or stops for lack of consent."""
    named = {"endpoint": endpoint or stored.endpoint, "key_variable": key_variable or stored.key_variable}
    asked: EndpointSettings = validate(EndpointSettings, stored.model_dump() | named)
    text_may_go = endpoint or asked.is_local
    key_may_go = key_variable or not asked.key_variable
    if (text_may_go and key_may_go) or _consent_file(asked).exists() or _in_running_experiment(asked):
        return asked
    key, flags = "", f"--endpoint {asked.endpoint}"
    if asked.key_variable:
        key = f", with the value of your variable {asked.key_variable}"
        flags += f" --key-variable {asked.key_variable}"
    raise NmtError(
        f"{folder} would send your text to {asked.endpoint}{key}, and no experiment of yours has named that. "
        f"Nothing was sent. If you want it, say so: {flags} (in Python, endpoint and key_variable)."
    )


def _consent_file(settings: EndpointSettings) -> Path:
    return data_folder() / "endpoints" / checksum_of_text(f"{settings.endpoint} {settings.key_variable}")


def _in_running_experiment(settings: EndpointSettings) -> bool:
    """Tells whether the experiment whose code is running names this server and variable.

    The user trusts that experiment already. Its models may have come from DVC's cache, and so have left no record.
    """
    if not (path := layout.PACKAGE.parent / params.PARAMS).is_file():
        return False
    return any(
        base_address(str(entry.get("endpoint"))) == settings.endpoint
        and entry.get("key_variable") == settings.key_variable
        for entry in params.load_all(path).get("models", {}).values()
    )
