import re
import shutil
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.data.cleaning.settings import CleanSettings
from nmt.data.corpus.settings import CorpusSettings
from nmt.data.preparation.batching import BatchSettings
from nmt.data.preparation.vocab_learning import TokenizeSettings
from nmt.models.direction_matching import can_translate
from nmt.pipeline.checks import check_params
from nmt.pipeline.descent import check_directions
from nmt.pipeline.folders.template import apply_recipe
from nmt.pipeline.models import read_model
from nmt.search.settings import DecodeSettings
from nmt.training.settings import TrainSettings
from tests.support import ROOT, set_params


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("beem", 5),
        ("beam", 0),
        ("beam", True),
        ("seed", -1),
        ("corpus.name", "wmt"),
        ("corpus.target", "en"),
        ("corpus.encoding", "utf-9"),
        ("corpus", {"name": "own", "path": "nowhere"}),
        ("tokenize.vocab_size", "many"),
        ("tokenize.vocab_size", 4_000_000_000),
        ("tokenize.data", ["nothing"]),
        ("models.plain.width", 320_000),
        ("models.plain.data", {"nothing": 1}),
        ("models.plain.data", {"train": 0}),
        ("models.plain.val", "nothing"),
        ("models.bare", {"width": 8}),
        ("models.child", {"init": "models/plain"}),
        ("students.child", {"init": "models/nobody"}),
        ("students.plain", {"init": "models/plain"}),
        ("data.more", {"path": "nowhere"}),
        ("data.more", {"name": "toy", "target": "en"}),
        ("data.train", {"name": "toy"}),
        ("tests.test", {"path": "data/own"}),
        ("tests.shop", {"path": "nowhere"}),
        ("tests.shop", {}),
        ("outside.vendor", {"path": "nowhere"}),
        ("outside.copy-source", {"path": "data/own"}),
        ("synthetic.back", {"by": ["nobody"], "text": "train"}),
        ("synthetic.back", {"by": ["plain"], "text": "nowhere"}),
        ("synthetic.back", {"by": ["plain"], "text": "train", "tag": True}),
        ("synthetic.back", {"by": ["plain"], "text": "spare"}),
        ("decode.per_system", {"nobody": {}}),
        ("decode.per_system.plain.beam", 0),
        ("decode.per_system.plain.search", "best"),
        ("decode.glossary", "nowhere.csv"),
        ("batch.tokens", 0),
        ("train.epoch", 3),
        ("train.learning_rate", float("nan")),
        ("train.select", "chrf"),
        ("models.plain", {"arch": "rnn", "select": "last", "patience": 2}),
        ("decode.length", "normalise"),
        ("models.plain.cell", "lsmt"),
        ("models.plain.arch", "cnn"),
        ("models.plain.heads", 4),
        ("models.plain.epochs", 0),
        ("models.plain.dropout", 1.0),
        ("models.plain.seeds", [1, 1]),
        ("models.plain.init", "pretrained/none"),
        ("models.plain.objective", "risk"),
        ("models.a b", {"arch": "rnn"}),
        ("ensembles.plain", {"method": "linear", "members": ["plain"]}),
        ("ensembles.linear.members", ["attention", "nobody"]),
        ("ensembles.linear.members", ["attention/seed-1", "attention/seed-2"]),
        ("ensembles.linear.weights", "best"),
        ("ensembles.averaged.last", 9),
        ("ensembles.averaged.members", ["attention", "transformer"]),
    ],
)
def test_a_mistake_is_named_by_its_key(empty_experiment, key, value):
    set_params({key: value})
    with pytest.raises(NmtError, match=re.escape(key)):
        check_params()


def test_a_wrong_language_lists_the_right_ones(empty_experiment):
    set_params({"corpus.name": "multi30k", "corpus.target": "es"})
    with pytest.raises(NmtError, match="cs, de, en, fr"):
        check_params()


def test_yaml_is_read_as_dvc_reads_it(empty_experiment):
    text = Path("params.yaml").read_text().replace("target: de", "target: no")
    Path("params.yaml").write_text(text.replace("learning_rate: 0.02", "learning_rate: 1e-3"))
    check_params()
    assert read_model("plain").train.learning_rate == 0.001


@pytest.mark.parametrize("recipe", sorted((ROOT / "recipes").glob("*.yaml")), ids=lambda path: path.stem)
def test_the_default_and_every_recipe_are_valid(empty_experiment, recipe):
    Path("params.yaml").write_bytes((ROOT / "params.yaml").read_bytes())
    check_params()
    apply_recipe(Path("params.yaml"), recipe)
    if recipe.with_suffix("").is_dir():
        shutil.copytree(recipe.with_suffix(""), ".", dirs_exist_ok=True)
    check_params()
    assert Path("params.yaml").read_bytes() != (ROOT / "params.yaml").read_bytes()


def test_the_values_that_params_yaml_spells_out_are_the_defaults():
    """Except for `auto`, which an older params.yaml does not have, and two keys of `train`."""
    written = YAML(typ="safe").load(ROOT / "params.yaml")
    kinds = {"corpus": CorpusSettings, "clean": CleanSettings, "tokenize": TokenizeSettings, "batch": BatchSettings}
    differing = {
        f"{section}.{key}"
        for section, kind in (kinds | {"train": TrainSettings, "decode": DecodeSettings}).items()
        for key, value in written[section].items()
        if value not in (getattr(kind(), key), "auto")
    }
    assert differing == {"train.joined_pairs", "train.sampled_vocabulary"}


@pytest.mark.parametrize(
    ("usual", "own", "expected"),
    [
        (0.02, {}, (0.001, 0.0)),
        (0.0002, {}, (0.0002, 0.0)),
        (0.02, {"learning_rate": 0.03, "weight_decay": 0.2}, (0.03, 0.2)),
    ],
)
def test_trained_weights_get_a_gentle_rate_unless_their_entry_has_its_own(empty_experiment, usual, own, expected):
    set_params({"train.weight_decay": 0.15})
    set_params({"train.learning_rate": usual, "students.child": {"init": "models/plain"} | own})
    parent, child = (read_model(name).train for name in ("plain", "child"))
    assert (parent.learning_rate, parent.weight_decay) == (usual, 0.15)
    assert (child.learning_rate, child.weight_decay) == expected


def test_a_student_that_is_not_trained_cannot_turn_its_untrained_parent_round(empty_experiment):
    set_params({"students.child": {"init": "models/plain", "reverse": True}})
    check_directions(check_params().values())
    set_params({"students.child.epochs": 0})
    with pytest.raises(NmtError, match=r"students\.child: models/plain translates en → de"):
        check_directions(check_params().values())


@pytest.mark.parametrize(
    ("known", "wanted", "fits"),
    [
        ("pt-PT", "pt-BR", True),
        ("no", "nb", True),
        ("zh", "zh-TW", True),
        ("zh-Hans", "zh-TW", False),
        ("x1", "x2", False),
    ],
)
def test_another_region_is_the_same_language_and_another_script_is_not(known, wanted, fits):
    assert can_translate([Languages("en", known)], Languages("en", wanted)) == fits


def test_a_student_cannot_have_a_models_name(empty_experiment):
    set_params({"students.plain": {"init": "models/plain"}})
    with pytest.raises(NmtError, match=r"students\.plain: another system has this name"):
        check_params()
