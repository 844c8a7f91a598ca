import re
import subprocess
import sys

import pytest

from nmt.console.errors import NmtError
from nmt.pipeline.checks import check_params
from nmt.pipeline.tuning.settings import Range, read_space
from nmt.pipeline.tuning.space import relative_cost
from tests.support import set_params


def test_a_space_has_ranges_lists_and_inner_keys(empty_experiment):
    given = {
        "learning_rate": {"low": 0.003, "high": 0.03, "log": True},
        "weight_decay": {"low": 0, "high": 1},
        "layers": {"low": 1, "high": 3},
        "dropout": [0.3, 0.0, 0.3],
        "batch": {"tokens": [512, "auto"]},
        "tokenize.type": ["unigram", "bpe"],
    }
    set_params({"tune": {"transformer": given}})
    check_params()
    space = read_space("transformer")
    assert space == {
        "learning_rate": Range(low=0.003, high=0.03, log=True),
        "weight_decay": Range(low=0, high=1),
        "layers": Range(low=1, high=3),
        "dropout": [0.0, 0.3],
        "batch.tokens": [512, "auto"],
        "tokenize.type": ["unigram", "bpe"],
    }
    assert (type(space["weight_decay"].low), type(space["layers"].low)) == (float, int)
    assert read_space("attention") == {}


@pytest.mark.parametrize(
    ("tune", "message"),
    [
        ({"nobody": {"dropout": [0.1]}}, "tune.nobody: params.yaml has no nobody"),
        ({"linear": {"dropout": [0.1]}}, "tune.linear: params.yaml has no linear in models or students"),
        ({"transformer": {}}, "tune.transformer: name at least one"),
        ({"transformer": [0.1]}, "tune.transformer: "),
        ({"transformer": {"droput": [0.1]}}, "tune.transformer.droput: .*unknown key"),
        ({"transformer": {"dropout": 0.1}}, "tune.transformer.dropout: give a list"),
        ({"transformer": {"dropout": []}}, "tune.transformer.dropout: give a list"),
        ({"transformer": {"dropout": [0.1, 1.5]}}, "tune.transformer.dropout: 1.5 cannot be tried"),
        ({"transformer": {"dropout": {"low": 0.3, "high": 0.1}}}, "low must be below high"),
        ({"transformer": {"dropout": {"low": 0, "high": 0.1, "log": True}}}, "low must be above 0"),
        ({"transformer": {"dropout": {"low": 0.1}}}, "tune.transformer.dropout.high"),
        ({"transformer": {"width": [30]}}, "multiple of heads"),
        ({"transformer": {"seeds": [[1], [2]]}}, "tune.transformer.seeds: this cannot be tuned"),
        ({"transformer": {"beam": [1, 5]}}, "tune.transformer.beam: .*unknown key"),
    ],
)
def test_check_names_a_mistake_in_tune(empty_experiment, tune, message):
    set_params({"tune": tune})
    with pytest.raises(NmtError, match=re.compile(message)):
        check_params()


def test_the_estimate_of_cost_grows_with_epochs_and_size_and_falls_with_the_batch():
    start = {"epochs": 10, "width": 64, "layers": 2, "batch.tokens": 1024, "dropout": 0.1}
    assert relative_cost(start | {"dropout": 0.3}, start) == 1
    assert relative_cost(start | {"epochs": 20}, start) == 2
    assert relative_cost(start | {"batch.tokens": 2048}, start) < 1 < relative_cost(start | {"width": 96}, start)


def test_other_commands_do_not_import_optuna():
    code = "import sys, nmt.cli.main, nmt.pipeline.checks, nmt.pipeline.tuning.result; print('optuna' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
