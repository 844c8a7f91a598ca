"""Protection with trained models and every search method."""

import re
from dataclasses import replace

import pytest

from nmt import Translator
from nmt.models.folder import Model
from nmt.translation.kinds.table import named_model
from nmt.translation.protection.markup.protection import Protection
from nmt.translation.torch_engine import TorchEngine
from tests.hub_models import T5_PREFIX
from tests.support import network

METHODS = ["greedy", "beam", "sample", "exact", "mbr"]
# Each line, and what its translation must match.
LINES = {
    "the {name} sees {name} and {0:.2f}": r"(?=(.*\{name\}){2})(?=.*\{0:\.2f\})([^{]*\{){3}[^{]*",
    "a %s likes %d dogs <i>and %r</i>": r"[^%]*%s[^%]*%d[^%]*<i>[^%]*%r[^%]*</i>[^%]*",
    "the <b>red <a href='\\~'>cat</a></b> sees": r"[^<]*<b>[^<]*<a href='\\~'>[^<]*</a>[^<]*</b>[^<]*",
    "see [the cat](http://a.org/b) or `x^2`": r"(?=.*\[.*\]\(http://a\.org/b\))(?=.*`x\^2`).*",
    "the cat at https://a.org/b sees 15 dogs": r"(?=.*https://a\.org/b[.,;:!?]*( |$))(?=.*(?<!\d)15(?!\d)).*",
    "a {n, plural, one {# cat} other {# cats}} sees": r"[^{]*\{n, plural, one \{.*#.*\} other \{.*#.*\}\}[^}]*",
}


@pytest.fixture(params=["untrained", "ensemble", "t5", "marian"])
def translator(request, trained, hub_folder):
    if request.param in ("t5", "marian"):
        model = named_model(hub_folder(request.param), T5_PREFIX if request.param == "t5" else None).load()
        return Translator(TorchEngine([model], precision="fp32"))
    models = [Model.load(trained / "models" / name) for name in ("attention", "transformer")]
    if request.param == "untrained":
        models = [replace(models[0], network=network("lstm", len(models[0].vocab)))]
    return Translator(TorchEngine(models, precision="fp32"))


@pytest.mark.parametrize("search", METHODS)
def test_every_search_of_every_model_keeps_every_span(translator, search):
    options = {"search": search, "samples": 3, "budget": 5, "max_length": 16, "beam": 3}
    results = translator.search_quietly(LINES, n_best=2 if search in ("beam", "sample") else 1, **options)
    for (line, pattern), (found, notes) in zip(LINES.items(), results, strict=True):
        assert not any(note.kind == "copied" for note in notes)
        for each in found:
            assert re.fullmatch(pattern, each.text)
            assert replace(Protection().check(line, each.text), emptied=False).perfect  # it may write no letters


def test_a_line_with_nothing_to_protect_is_the_raw_models(trained):
    translator = Translator.load(trained / "models/attention", precision="fp32")
    lines = (trained / "data/clean/test.en").read_text().splitlines()[:20]
    assert list(translator.search(lines, split=False)) == list(translator.search(lines, protect=False))


def test_capitals_are_translated_as_ordinary_text(trained):
    translator = Translator.load(trained / "models/attention", precision="fp32")
    translator.engine.search = lambda requests, options, search=translator.engine.search: (
        seen.extend(translator.vocab.decode(each.tokens) for each in requests) or search(requests, options)
    )
    seen = []
    shouted, _, _ = translator.translate(["THE RED CAT SEES A {dog} .", "QZXW", "THE cat"])
    assert seen[:3] == ["The red cat sees a {name} .", "QZXW", "THE cat"]
    assert "{dog}" in shouted
    assert shouted.replace("{dog}", "").isupper()
