"""Fixtures for a language model's folder, and for a chat server on this machine that answers for it."""

import pytest

from nmt import Translator
from nmt.backends.endpoint import chat
from nmt.backends.endpoint.consent import remember
from nmt.backends.endpoint.settings import EndpointRecord, EndpointSettings
from nmt.base.files import write_json, write_lines
from nmt.base.text import Languages
from nmt.models.config import checksums
from tests.chat_server import chat_server

KEY = "sk-7Qz9Xw4Lk2Jh8Vb6Nm3"
SOURCE, GOOD = "The train is late.", "Der Zug hat Verspätung."


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr(chat, "PAUSE_AFTER_ERROR", 0)
    monkeypatch.setenv("MY_KEY", KEY)
    with chat_server() as running:
        yield running


@pytest.fixture
def folder(tmp_path, site):
    def make(pairs=(), targets=("de",), own=True, **keys):
        settings = EndpointSettings(**{"endpoint": site.url, "model": "some/model"} | keys)
        write_lines(examples := tmp_path / "llm/examples-1.tsv", map("\t".join, pairs))
        directions = [Languages("en", each) for each in targets]
        record = EndpointRecord(settings=settings, directions=directions, sha256=checksums([examples]))
        write_json(tmp_path / "llm/endpoint.json", record.model_dump(mode="json"))
        if own:
            remember(settings)
        return tmp_path / "llm"

    return make


def translated(folder, *lines, **options):
    return Translator.load(folder).translate(lines or [SOURCE], **options)
