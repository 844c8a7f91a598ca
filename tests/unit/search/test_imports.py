"""A student who imports a search method gets that method, and none of the optional features."""

import json

from tests.support import run

# Besides search itself, it needs only the `Decoder` interface, token ids and errors.
ALLOWED_FOLDERS = ("nmt.search", "nmt.models", "nmt.data", "nmt.base", "nmt.console")
UNNEEDED = {"tantivy", "transformers", "ctranslate2", "sacrebleu", "sentencepiece", "dvc", "typer"}
UNNEEDED |= {"nmt.search.ensembles", "nmt.search.settings", "nmt.search.batched", "nmt.models.folder"}
UNNEEDED |= {"nmt.models.transformer", "nmt.models.rnn", "nmt.data.corpus", "nmt.data.cleaning"}


def modules_loaded_by(module):
    program = f"import json, sys, {module}; print(json.dumps(list(sys.modules)))"
    return set(json.loads(run("python", "-c", program).stdout))


def test_beam_search_loads_no_search_engine_and_little_else():
    loaded = modules_loaded_by("nmt.search.beam")
    assert "nmt.search.beam" in loaded
    assert loaded & UNNEEDED == set()
    assert [name for name in loaded if name.startswith("nmt.") and not name.startswith(ALLOWED_FOLDERS)] == []


def test_the_settings_load_no_torch():
    assert modules_loaded_by("nmt.search.settings") & {"torch", "tantivy"} == set()
