"""Finding, checking and refusing a Hub model's files; and the one real model that is small enough to test."""

import json
import shutil

import huggingface_hub.constants
import pytest
import torch
from safetensors.torch import load_file, save_file

from nmt import NmtError, Translator
from nmt.backends.hub import files
from nmt.backends.hub.record import read_record
from nmt.backends.hub.settings import HubSettings
from nmt.base import layout
from nmt.base.files import read_json
from nmt.translation.kinds.table import HUB, kind_of_name, named_model
from nmt.translation.loading import load_model
from stages import check
from tests.hub_models import EN_DE, SOURCES, TARGETS, Original, opened
from tests.support import set_params

COMMITS = "1" * 40, "2" * 40


@pytest.fixture
def folder(hub_folder, tmp_path):
    return shutil.copytree(hub_folder("marian"), tmp_path / "model")


@pytest.fixture
def offline(hub_folder, tmp_path, monkeypatch):
    """A cache that holds two commits of `some/model`, and no way to the Hub."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    (refs := tmp_path / "models--some--model/refs").mkdir(parents=True)
    for branch, commit, family in zip(("main", "old"), COMMITS, ("marian", "t5"), strict=True):
        shutil.copytree(hub_folder(family), refs.parent / "snapshots" / commit)
        (refs / branch).write_text(commit)


def test_a_name_resolves_offline_and_its_revision_is_recorded(offline, tmp_path):
    assert files.resolve(HubSettings(hub="some/model")) == COMMITS[0]
    for revision in ("old", COMMITS[1]):
        model = named_model(f"hub:some/model@{revision}", prefix="").load()
        assert model.network.model.config.model_type == "t5"
    model.save(saved := tmp_path / "saved")
    assert kind_of_name(saved) is HUB
    assert (read_record(saved).settings.hub, read_record(saved).settings.revision) == ("some/model", COMMITS[1])


def test_cached_weights_get_the_tokeniser_that_they_lack(offline, hub_folder, tmp_path, monkeypatch):
    cached = tmp_path / "models--some--model/snapshots" / COMMITS[0]
    for path in cached.glob("*.spm"):
        path.unlink()

    def download(name, allow_patterns, local_files_only=False, **_):
        for pattern in () if local_files_only else allow_patterns:
            for path in hub_folder("marian").glob(pattern):
                shutil.copy(path, cached)
        return cached

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    assert Translator.load("hub:some/model").languages == EN_DE


@pytest.mark.parametrize(
    ("name", "cause"),
    [("some/other", "could not be fetched"), ("", "followed by a name"), ("/no/such/folder", "neither a folder")],
)
def test_an_unknown_name_is_refused(offline, name, cause):
    with pytest.raises(NmtError, match=cause):
        load_model(f"hub:{name}")


def test_a_folders_revision_follows_its_content(folder):
    before = files.resolve(HubSettings(hub=str(folder)))
    (folder / "model.safetensors").write_bytes(b"other")
    assert files.resolve(HubSettings(hub=str(folder))) != before


def test_without_the_extra_the_error_says_what_to_install(folder, monkeypatch):
    monkeypatch.setattr(files, "find_spec", lambda name: None)
    with pytest.raises(NmtError, match=r"pip install .*\[hub\]"):
        load_model(folder)


def test_pickled_weights_are_read_only_without_safetensors(folder):
    def scores():
        return [each.log_probability for each in Translator.load(folder).score(SOURCES, TARGETS)]

    expected, weights = pytest.approx(scores(), abs=1e-4), load_file(folder / "model.safetensors")
    (folder / "pytorch_model.bin").write_bytes(b"not read")
    assert scores() == expected
    torch.save(weights, folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    assert scores() == expected


def test_a_folders_own_code_is_not_run(folder, tmp_path):
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = json.loads((folder / "config.json").read_text())
    config["auto_map"] = {"AutoConfig": "own.Config", "AutoModelForSeq2SeqLM": "own.Model"}
    (folder / "config.json").write_text(json.dumps(config))
    load_model(folder)
    (folder / "config.json").write_text(json.dumps(config | {"model_type": "own"}))
    with pytest.raises(NmtError, match="is of type own"):
        load_model(folder)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["model.safetensors", "vocab.json", "source.spm", "config.json"])
def test_a_truncated_or_missing_file_is_refused(folder, name):
    content = (folder / name).read_bytes()
    (folder / name).write_bytes(content[: len(content) // 2])
    with pytest.raises(NmtError, match="damaged"):
        load_model(folder)
    (folder / name).unlink()
    with pytest.raises(NmtError, match="missing"):
        load_model(folder)


def test_missing_weights_and_a_missing_tokeniser_are_not_made_up(folder, hub_folder, tmp_path):
    weights = load_file(folder / "model.safetensors")
    del weights["model.decoder.layers.1.fc1.weight"]
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(NmtError, match="lacks 1 of its weights"):
        load_model(folder)
    bare = shutil.copytree(hub_folder("t5"), tmp_path / "bare", ignore=shutil.ignore_patterns("tokenizer*"))
    with pytest.raises(NmtError, match="tokeniser is missing"):
        named_model(bare, prefix="").load()


def test_a_zeroed_stretch_in_a_folder_that_we_saved_is_refused(folder, tmp_path):
    opened(folder).save(saved := tmp_path / "saved")
    with (saved / "model.safetensors").open("rb+") as stream:
        stream.seek(-400, 2)
        stream.write(bytes(8))
    with pytest.raises(NmtError, match=r"model\.safetensors .*damaged"):
        load_model(saved)


def test_t5_small_gives_the_output_and_scores_of_transformers():
    try:
        folder = files.fetch(HubSettings(hub="google-t5/t5-small"))
    except NmtError as error:
        pytest.skip(str(error))
    translator = Translator.load(
        "hub:google-t5/t5-small", precision="fp32", source_language=EN_DE.source, target_language=EN_DE.target
    )
    original, lines = Original("t5", folder), ["The house is small.", "Two young men are playing football in a park."]
    outputs = translator.translate(lines, search="greedy", protect=False)
    assert outputs == [original.tokenizer.decode(original.generate(line)[:-1]) for line in lines]
    for found, pair in zip(translator.score(lines, outputs), zip(lines, outputs, strict=True), strict=True):
        assert found.token_log_probabilities == pytest.approx(original.scores(*pair), abs=1e-3)
    assert translator.vocab.unspellable("a {b} <c> \\ ^ ~ ` Größe") == "{}<\\^~`"
    assert translator.translate(["Delete {count} files?"])[0].count("{count}") == 1
    with pytest.warns(UserWarning, match="cannot read"):
        translator.translate(["Use x^y here."], protect=False)


def test_an_experiment_keeps_the_commit_that_it_first_used(offline, tmp_path, empty_experiment):
    set_params({"models": {"public": {"hub": "some/model", "epochs": 0}}, "ensembles": {}})
    check.main()
    (tmp_path / "models--some--model/refs/main").write_text(COMMITS[1])
    check.main()
    assert read_json(layout.REVISIONS) == {"some/model@main": COMMITS[0]}
    layout.REVISIONS.write_text("{}")
    check.main()
    assert read_json(layout.REVISIONS) == {"some/model@main": COMMITS[1]}
