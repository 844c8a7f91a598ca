"""A search method or a length rule is added by one line in its table."""

import inspect
from dataclasses import dataclass
from types import SimpleNamespace

import pytest
import typer.testing

from nmt.base.settings import validate
from nmt.cli.translate import translate
from nmt.console.errors import NmtError
from nmt.search.batched import BatchedSearch
from nmt.search.length import LENGTH_RULES
from nmt.search.lexicon import Lexicon
from nmt.search.methods import METHODS
from nmt.search.request import Request
from nmt.search.sampling import Sampler
from nmt.search.settings import SearchOptions
from nmt.translation.settings import LoadOptions
from tests.support import CPU, EOS, ROOT, SPECIAL, TOY_PIECES, A, B, TableDecoder, run

# "a" has the probability 0.7, and "bb" 0.3.
TABLE = {(): {A: 0.7, B: 0.3}, (A,): {EOS: 1.0}, (B,): {B: 1.0}}

WITH_NEW_LINES = """
from nmt.search.length import LENGTH_RULES
from nmt.search.methods import METHODS, SearchMethod

LENGTH_RULES["reward"] = lambda inputs: lambda log_probability, length, source_length: log_probability + 2 * length
METHODS["thorough"] = SearchMethod("nmt.search.exact:exact_search", ("rule", "beam", "budget"), width="beam")

import typer.testing
from nmt.cli.translate import translate
from tests.unit.search.test_method_tables import best_text

app = typer.Typer()
app.command()(translate)
shown = typer.testing.CliRunner().invoke(app, ["--help"], env={"COLUMNS": "200"}).output
print("thorough" in shown, "reward" in shown, best_text(search="thorough", length="reward"))
"""


def best_text(**options):
    vocab = SimpleNamespace(special=SPECIAL, decode=lambda tokens: "".join(TOY_PIECES[token] for token in tokens))
    lexicon, counts = Lexicon(TOY_PIECES, range(4)), {1: {1: 5}}
    settings = validate(SearchOptions, {"max_length": 2} | options)
    [[best]] = BatchedSearch(TableDecoder(table=TABLE), vocab, lexicon, counts, CPU, settings)([Request([A])])
    return vocab.decode(best.tokens)


@pytest.mark.parametrize("length", LENGTH_RULES)
@pytest.mark.parametrize("search", METHODS)
def test_every_method_finds_a_clear_winner_under_every_rule(search, length):
    assert best_text(search=search, length=length, top_k=1) == "a"


def test_a_new_line_reaches_the_command_line_the_settings_and_the_search():
    assert run("python", "-c", WITH_NEW_LINES, cwd=ROOT).stdout.split() == ["True", "True", "bb"]


def test_a_new_setting_needs_no_flag(monkeypatch):
    class WiderOptions(SearchOptions):
        diversity: float = 0.5

    received = {}
    translator = SimpleNamespace(search_quietly=lambda lines, **options: received.update(options) or [])
    monkeypatch.setattr("nmt.cli.translate.SearchOptions", WiderOptions)
    monkeypatch.setattr("nmt.cli.translate.load", lambda *_: translator)
    app = typer.Typer()
    app.command()(translate)
    typer.testing.CliRunner().invoke(app, [str(ROOT), "--beam", "3"], catch_exceptions=False)
    options = WiderOptions(**received)
    assert (options.beam, options.diversity) == (3, 0.5)


def test_no_flag_is_ignored_for_want_of_a_setting():
    flags = set(inspect.signature(translate).parameters) - {"context", "folders", "jsonl"}
    assert flags <= {*SearchOptions.model_fields, *LoadOptions.model_fields}


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"search": "beam", "beam": 2}, "raise beam"),
        ({"search": "mbr", "samples": 2}, "raise samples"),
        ({"search": "greedy"}, "use beam, sample or mbr"),
        ({"search": "exact"}, "use beam, sample or mbr"),
    ],
)
def test_an_n_best_list_may_be_no_longer_than_the_method_gives(options, advice):
    with pytest.raises(NmtError, match=advice):
        validate(SearchOptions, options | {"n_best": 3})


def test_a_new_field_of_the_sampler_takes_the_option_of_its_name():
    class Options(SearchOptions):
        min_p: float = 0.0

    @dataclass(frozen=True)
    class WithMinP(Sampler):
        min_p: float = 0.0

    assert WithMinP.of(Options(seed=3, top_k=2, min_p=0.1)) == WithMinP(seed=3, top_k=2, min_p=0.1)
