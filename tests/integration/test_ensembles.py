"""Building ensembles of trained models, and opening their folders."""

import shutil
from collections import Counter
from contextlib import nullcontext
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import torch

from nmt import NmtError, Translator
from nmt.base.files import checksum, read_lines, write_json, write_lines
from nmt.base.text import ParallelText
from nmt.data.preparation.vocab_learning import TokenizeSettings, learn_vocabulary
from nmt.models.folder import Model, read_weights
from nmt.search.ensembles.building import Member, build_ensemble
from nmt.search.ensembles.settings import EnsembleSettings
from nmt.translation.loading import load_model
from nmt.translation.torch_engine import TorchEngine
from stages import check, train
from tests.hub_models import opened
from tests.support import (
    contents,
    set_params,
)

PAIR = ["the red cat sees a dog ."], ["la miu rubo un vau vidat ."]


def build(folder, members=("attention", "transformer"), method="log-linear", **keys):
    """In an experiment's folder."""
    settings = EnsembleSettings(method=method, members=list(members), **keys)
    parts = [Member(load_model(f"models/{name}"), Path("models", name), Path("snapshots", name)) for name in members]
    folder.mkdir()
    return build_ensemble(settings, parts, [ParallelText.open(Path("data/clean"))], "cpu", folder)


def score(*folders, **options):
    return Translator.load(*folders, precision="fp32", **options).score(*PAIR)


def test_a_tuned_ensemble_needs_nothing_outside_its_folder(finished, tmp_path, monkeypatch):
    names = ["plain", "attention", "attention/seed-2"]
    shutil.copytree("models/transformer", "models/attention/seed-2")
    weights = build(Path("built"), names, "linear", weights="tune").weights
    assert sum(weights) == pytest.approx(1)
    assert weights[1] > 0.5  # attention is by far the best
    expected = score([f"models/{name}" for name in names], weights=weights)
    shutil.move("built", tmp_path / "shipped")
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(finished)
    assert score("shipped") == expected


@pytest.mark.parametrize("keys", [{"weights": "tune"}, {"method": "average", "members": ["transformer"], "last": 2}])
def test_its_bytes_repeat_even_when_a_member_gains_a_seed(finished, keys):
    build(Path("first"), **keys)
    for stored in ("models", "snapshots"):
        shutil.copytree(f"{stored}/attention", f"{stored}/transformer/seed-2")
    build(Path("second"), **keys)
    assert contents(Path("first")) == contents(Path("second"))


def test_hub_models_can_be_members(finished, hub_folder):
    opened(hub_folder("marian")).save(Path("models/marian"))
    expected = score("models/marian")[0].log_probability
    for method in ("linear", "average"):
        build(Path(method), ["marian", "marian"], method)
    shutil.rmtree("models")
    assert [score(name)[0].log_probability for name in ("linear", "average")] == pytest.approx([expected] * 2)


@pytest.mark.parametrize("name", ["linear", "loglinear", "averaged"])
def test_its_folder_translates_as_the_pipeline_did(trained, name):
    translator = Translator.load(trained / "ensembles" / name, device="cpu", precision="fp32")
    found = translator.translate(read_lines(trained / "data/clean/test.en"), split=False)
    assert found == list(read_lines(trained / "translations" / name / "test.txt"))


@pytest.fixture
def stored(request, finished):
    """An ensemble's folder as a version wrote it, and its second member's."""
    folder, places = finished / "ensembles/stored", ["models/attention", "models/transformer"]
    if request.param == "today":
        return folder, folder / build(folder, weights=[0.25, 0.75]).folders[1]
    record = {"method": "log-linear", "members": ["attention", "transformer"], "weights": [0.25, 0.75], "last": None}
    if request.param == "0.1":
        sums = (checksum(Path("models", name), Path("snapshots", name)) for name in record["members"])
        write_lines(Path("data/members/stored.txt"), sums)
    if request.param == "0.2":
        shutil.copytree("models/plain", "models/transformer/seed-2")
        record |= {"folders": places, "checksums": {place: checksum(Path(place)) for place in places}}
    write_json(folder / "ensemble.json", record)
    return folder, finished / places[1]


@pytest.mark.parametrize("stored", ["0.1", "0.2", "today"], indirect=True)
def test_it_opens_from_anywhere_until_a_member_is_missing(stored, monkeypatch):
    (folder, member), members = stored, ["models/attention", "models/transformer"]
    expected = score(members, method="log-linear", weights=np.array([1, 3]))
    assert expected not in (score(members, method="log-linear"), score(members, weights=(1, 3)))
    shutil.copytree("models/plain", "models/attention/seed-2")
    monkeypatch.chdir(folder)
    assert score(".") == score(folder, method="log-linear") == expected
    shutil.rmtree(member)
    with pytest.raises(NmtError, match=r"member \S*transformer of .* is missing"):
        score(folder)


@pytest.mark.parametrize("stored", ["0.1", "0.2", "today"], indirect=True)
def test_a_member_that_has_changed_is_refused_by_name(stored):
    folder, member = stored
    shutil.copytree("ensembles/averaged", member, dirs_exist_ok=True, ignore=lambda *_: ["ensemble.json"])
    with pytest.raises(NmtError, match=r"member \S*transformer of .* has changed"):
        score(folder)


def test_an_ensemble_is_never_taken_for_another(finished):
    for others, options in [(["models/plain"], {}), ([], {"method": "linear"}), ([], {"weights": [1, 2]})]:
        with pytest.raises(NmtError, match="name its members in its place: ensembles/loglinear/members/1-"):
            score(*others, "ensembles/loglinear", **options)
    path = Path("ensembles/linear/ensemble.json")
    for text in (path.read_text().replace('"format_version": 2', '"format_version": 3'), "{"):
        path.write_text(text)
        with pytest.raises(NmtError, match="damaged, or in a newer format"):
            score(path.parent)


@pytest.mark.parametrize("method", ["linear", "log-linear", "average"])
@pytest.mark.parametrize("name", ["attention", "transformer"])
def test_a_model_ensembled_with_itself_is_the_model(trained, name, method):
    folder, lines = trained / "models" / name, list(read_lines(trained / "data/clean/test.en"))
    alone = list(Translator.load(folder, precision="fp32").search(lines))
    twice = list(Translator.load(folder, folder, method=method, weights=[3, 1], precision="fp32").search(lines))
    assert [best.text for [best] in twice] == [best.text for [best] in alone]
    assert [best.score for [best] in twice] == pytest.approx([best.score for [best] in alone], abs=1e-4)


def test_vocabularies_of_one_size_are_told_apart_by_content(trained):
    one, other = (learn_vocabulary([text], TokenizeSettings(vocab_size=265), 0) for text in ("abab abc", "xyxy xyz"))
    assert len(one) == len(other)
    model = Model.load(trained / "models/attention")
    with pytest.raises(NmtError, match="different vocabularies"):
        Translator(TorchEngine([replace(model, vocab=one), replace(model, vocab=other)]))


def test_averaging_refuses_other_shapes_and_other_origins(trained):
    model = Model.load(trained / "models/attention")
    with pytest.raises(NmtError, match="different shapes"):
        Translator(TorchEngine([model, Model.load(trained / "models/stacked")], "average"))
    with pytest.raises(NmtError, match="do not descend from the same"):
        Translator(TorchEngine([model, replace(model, origin="another")], "average"))


def test_an_average_is_an_ordinary_model_folder_of_mean_weights(trained):
    snapshots = [read_weights(path) for path in sorted((trained / "snapshots/transformer").glob("step-*"))[-3:]]
    assert not snapshots[0]["embedding"].equal(snapshots[1]["embedding"])
    network = Model.load(trained / "ensembles/averaged").network
    torch.testing.assert_close(network.state_dict(), {key: sum(s[key] for s in snapshots) / 3 for key in snapshots[0]})
    vocabulary_sized = [key for key, weight in network.state_dict().items() if len(weight) == len(network.embedding)]
    assert vocabulary_sized == ["embedding"]


@pytest.mark.parametrize("weights", [[1], [1, -1], [0, 0], [1, float("nan")], [1, float("inf")]])
def test_impossible_weights_are_refused(trained, weights):
    with pytest.raises(NmtError, match="weights must be 2 numbers"):
        Translator.load([trained / "models/attention"] * 2, weights=weights)


def test_check_refuses_the_averages_whose_members_turn_out_unrelated(experiment):
    tiny = {"arch": "rnn", "width": 8}
    set_params({"train.max_steps": 1, "train.select": "last", "models": {"base": tiny | {"seeds": [2, 1]}}})
    train.main("base")
    shutil.copytree("models/base/seed-1", "pretrained/copy")
    models = {"like": tiny | {"dropout": 0.3}, "copied": {"init": "pretrained/copy", "seeds": [3]}}
    set_params({f"models.{name}": entry for name, entry in models.items()})
    set_params({"students.child": {"init": "models/base", "seeds": [1, 3]}})
    for name in (*models, "child"):
        train.main(name)
    members = ["base", "base/seed-1", "like", "copied", "child", "child/seed-3"]
    folders = {name: Path("students" if name.startswith("child") else "models", name) for name in members}
    made = {name: Model.load(folder).origin for name, folder in folders.items()}
    assert sorted(Counter(made.values()).values()) == [3, 3]
    for name in ("models", "students"):
        shutil.rmtree(name)
    for pair in combinations(members, 2):
        set_params({"ensembles": {"mean": {"method": "average", "members": list(pair)}}})
        related = made[pair[0]] == made[pair[1]]
        with nullcontext() if related else pytest.raises(NmtError, match=r"ensembles\.mean\.members: .* not descend"):
            check.main()
