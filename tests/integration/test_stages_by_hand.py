"""A stage that is run by hand takes `-S KEY=VALUE` and its short forms, and says what it reads and writes."""

import sys
from pathlib import Path

import pytest

from nmt.base import layout, params
from nmt.cli.main import STAGES
from nmt.data.preparation.vocab import Vocabulary
from nmt.pipeline.decoding import read_decoding
from nmt.pipeline.models import read_model
from nmt.pipeline.overrides import params_with, set_beam, set_training_seed
from tests.support import contents, run, set_params

pytestmark = pytest.mark.filterwarnings("ignore:.*found in sys.modules:RuntimeWarning")


@pytest.mark.parametrize("stage", STAGES)
def test_every_stage_takes_overrides_and_says_what_it_reads_and_writes(nmt, stage):
    help_text = nmt(stage, "--help").out
    assert all(words in help_text for words in ("-S", "KEY=VALUE", "Reads ", "Writes "))


def test_an_override_holds_for_one_run_and_leaves_the_file_alone(experiment, nmt):
    written, usual_size = params.PARAMS.read_bytes(), len(Vocabulary.load(layout.TOKENS))
    assert nmt("tokenize", "-S", "tokenize.type=char", "--seed", 3).code == 0
    assert len(Vocabulary.load(layout.TOKENS)) < usual_size
    assert params.PARAMS.read_bytes() == written
    assert params.raw("tokenize.type") == "bpe"


def test_overrides_have_the_syntax_of_dvc(empty_experiment):
    changed = params_with(
        [
            "params.yaml:beam=7",
            "+decode.split=false",
            "decode.max_length=9",
            "~ensembles.linear",
            "clean.filters=[ratio]",
        ]
    )
    assert (changed["beam"], changed["decode"]["split"], changed["decode"]["max_length"]) == (7, False, 9)
    assert changed["clean"]["filters"] == ["ratio"]
    assert "linear" not in changed["ensembles"]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("baem=3", "baem: unknown key"),
        ("train.epoch=3", "epoch: unknown key"),
        ("beam=wide", "beam: Input should be a valid integer"),
        ("beam", "Write KEY=VALUE"),
        ("beam=2,3", "a stage takes one value"),
        ("beam=${nothing}", "Write KEY=VALUE"),
        ("clean.filters.9=ratio", "Write KEY=VALUE"),
        ("models.plian.epochs=3", "models.plian"),
    ],
)
def test_a_bad_override_stops_the_stage_before_any_work(empty_experiment, nmt, override, message):
    before = contents(Path())
    result = nmt("download", "-S", override)
    assert result.code == 1
    assert message in result.err
    assert contents(Path()) == before


def test_a_short_form_overrules_what_an_entry_sets_for_itself(empty_experiment):
    set_params({"decode.per_system.plain.beam": 2, "models.plain.seeds": [5, 6]})
    settings = params.load_all()
    set_beam(settings, 9)
    set_training_seed(settings, 4)
    with params.replaced_by(settings):
        assert (read_decoding("plain").beam, read_model("plain").seeds) == (9, [4])


@pytest.mark.parametrize(
    ("key", "value"), [("decode", 3), ("decode.per_system", ["plain"]), ("synthetic.back", "plain")]
)
def test_a_short_form_names_a_malformed_section(empty_experiment, nmt, key, value):
    set_params({key: value})
    result = nmt("decode", "--beam", 2)
    assert result.code == 1
    assert f"{key}: Input should be a valid dictionary" in result.err


def test_overrides_reach_other_processes(empty_experiment):
    with params.replaced_by(params_with(["beam=11"])):
        child = run(sys.executable, "-c", "from nmt.base import params; print(params.raw('beam'))")
    assert child.stdout == "11\n"
