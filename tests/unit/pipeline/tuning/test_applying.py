import sys

import pytest
from ruamel.yaml import YAML

from nmt.base import params
from nmt.console.errors import NmtError
from nmt.pipeline.tuning.applying import edited, write_params
from nmt.pipeline.tuning.settings import params_with
from tests.support import ROOT


@pytest.fixture
def applied(tmp_path, monkeypatch):
    """Writes changes for the model `a` into a params.yaml, and returns its new text."""
    monkeypatch.chdir(tmp_path)

    def apply(text, changes, name="a"):
        params.PARAMS.write_bytes(text.encode())
        wanted = params_with(name, changes)
        write_params(wanted)
        assert params.load_all() == wanted
        return params.PARAMS.read_bytes().decode()

    return apply


def test_only_the_models_line_of_the_default_file_changes(applied):
    before = (ROOT / "params.yaml").read_text(encoding="utf-8")
    after = applied(before, {"dropout": 0.15, "learning_rate": 1e-05, "batch.tokens": 512}, "transformer")
    [(old, new)] = [pair for pair in zip(before.split("\n"), after.split("\n"), strict=True) if pair[0] != pair[1]]
    ending = ", learning_rate: 1e-05, batch: {tokens: 512}}"
    assert new == ending.join(old.replace("dropout: auto", "dropout: 0.15").rsplit("}", 1))


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_block_keeps_its_comments_spacing_and_line_ends(applied, mark, newline):
    before = """\
models:   # größer 😀
    a:
        width:    64     # small
        lora:
        batch:
            sort: false  # on purpose

    # the other
    b: { width : 64 }"""
    after = """\
models:   # größer 😀
    a:
        width:    96     # small
        lora: 8
        batch:
            sort: false  # on purpose
            tokens: 512
        epochs: 7

    # the other
    b: { width : 64 }"""
    changes = {"width": 96, "lora": 8, "batch.tokens": 512, "epochs": 7}
    assert applied(mark + before.replace("\n", newline), changes) == mark + after.replace("\n", newline)


def test_a_file_may_mix_its_line_ends(applied):
    before = "seed: 1\r\nmodels:\n  a:\n    width: 64\n  b:\n    width: 32\n"
    assert applied(before, {"epochs": 7}) == before.replace("64", "64\r\n    epochs: 7")


@pytest.mark.parametrize(
    "models",
    [
        "  a: &base {width: 64, batch: {tokens: 256}}  # mine\n  b: {<<: *base, seeds: [2]}\n",
        "  a: &base\n    width: 64  # mine\n  b:\n    <<: *base\n    layers: 2\n",
        "  a: &base {width: 64}  # mine\n  b: *base\n",
        "  b: &base {width: 64, batch: {sort: false}}  # mine\n  a: {<<: *base}\n",
        "  b: &base {width: 64}  # mine\n  a: *base\n",
        "  a: {width: &wide 64, batch: &small {tokens: 256}}  # mine\n  b: {width: *wide, batch: *small}\n",
    ],
)
def test_an_entry_that_shares_an_anchor_keeps_its_values(applied, models):
    text = f"models:\n{models}"
    after = applied(text, {"width": 96, "dropout": 0.2, "batch.tokens": 512})
    old, new = (YAML(typ="safe").load(version)["models"] for version in (text, after))
    assert new["b"] == old["b"]
    assert (new["a"]["width"], new["a"]["dropout"], new["a"]["batch"]["tokens"]) == (96, 0.2, 512)
    assert "# mine" in after


def test_a_value_that_is_there_already_keeps_its_spelling():
    assert edited("a: {rate: 1.0e-3}\n", {"a": {"rate": 0.001}}) == "a: {rate: 1.0e-3}\n"


@pytest.mark.parametrize("data", [" {train: 1, b: 2}", "\n      train: 1\n      b: 2"])
def test_a_mapping_can_lose_a_key(data):
    wanted = {"models": {"a": {"data": {"train": 1}, "width": 8}}}
    after = edited(f"models:\n  a:\n    data:{data}\n    width: 8  # small\n", wanted)
    assert YAML(typ="safe").load(after) == wanted and after.endswith("    width: 8  # small\n")


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and modes")
def test_a_linked_private_file_stays_linked_and_private(applied, tmp_path):
    (shared := tmp_path / "shared.yaml").touch(0o600)
    params.PARAMS.symlink_to(shared)
    applied("models: {a: {width: 8}}", {"width": 16})
    assert params.PARAMS.is_symlink() and shared.stat().st_mode & 0o777 == 0o600


def test_a_file_in_utf_16_is_refused_and_kept(applied):
    params.PARAMS.write_bytes(content := "models: {a: {width: 8}}".encode("utf-16"))
    with pytest.raises(NmtError, match="not in UTF-8"):
        write_params(params_with("a", {"width": 16}))
    assert params.PARAMS.read_bytes() == content
