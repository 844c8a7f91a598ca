import re
from pathlib import Path

import pytest

from nmt.base.errors import NmtError
from nmt.cli.init import apply_recipe
from nmt.experiment.checks import check_params
from nmt.training.settings import read_plan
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
        ("corpus.path", "nowhere"),
        ("tokenize.vocab_size", "many"),
        ("batch.tokens", 0),
        ("train.epoch", 3),
        ("train.learning_rate", float("nan")),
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
    assert read_plan("plain").train.learning_rate == 0.001


@pytest.mark.parametrize("recipe", sorted((ROOT / "recipes").iterdir()), ids=lambda path: path.stem)
def test_the_default_and_every_recipe_are_valid(empty_experiment, recipe):
    Path("params.yaml").write_bytes((ROOT / "params.yaml").read_bytes())
    check_params()
    apply_recipe(Path("params.yaml"), recipe)
    check_params()
    assert Path("params.yaml").read_bytes() != (ROOT / "params.yaml").read_bytes()
