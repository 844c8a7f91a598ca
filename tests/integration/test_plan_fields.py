"""Every settings field reaches the plan of the stage that it affects. If one did not, a change would rerun nothing.

The fields come from the settings classes, so a new one is tested without an edit here.
"""

import shutil
from pathlib import Path
from typing import Literal, get_args, get_origin

import pytest
from ruamel.yaml import YAML

from nmt import NmtError
from nmt.base.files import read_json, write_json, write_lines
from nmt.base.sets import corpus_sets
from nmt.data.corpus.settings import CorpusSettings, DataSettings
from nmt.data.preparation.batching import BatchSettings
from nmt.data.preparation.vocab_learning import TokenizeSettings
from nmt.models.settings import RnnSettings, TransformerSettings
from nmt.pipeline.corpora import read_corpus, read_data_entry
from nmt.pipeline.models import CommonSettings
from nmt.pipeline.synthetic import SyntheticSettings, read_synthesis
from nmt.pipeline.translating.held_out import plan_translations
from nmt.pipeline.translating.synthesis import plan_synthesis
from nmt.search.settings import DecodeSettings
from nmt.training.settings import TrainSettings
from stages import plan

# Where each class of settings stands in params.yaml, and the plan that must follow it.
SECTIONS = [
    (CorpusSettings, "corpus", "corpus"),
    (DataSettings, "data.more", "data.more"),
    (TrainSettings, "students.tuned", "students.tuned"),
    (CommonSettings, "models.new", "models.new"),
    (RnnSettings, "models.new", "models.new"),
    (TransformerSettings, "models.other", "models.other"),
    (BatchSettings, "batch", "models.new"),
    (TokenizeSettings, "models.new.tokenize", "models.new"),
    (DecodeSettings, "decode", "decode.attention"),
    (SyntheticSettings, "synthetic.taught", "synthetic.taught"),
]
ENTRIES = {
    "corpus": {"name": "own"},
    "models": {"new": {"arch": "rnn"}, "other": {"arch": "transformer"}, "attention": {"arch": "rnn", "width": 32}},
    "students": {"tuned": {"init": "models/attention"}},
    "synthetic": {"taught": {"by": "attention", "text": "train"}},
    "ensembles": {},
}
# Two values for each field whose type suggests none.
VALUES = {
    "source": ["en", "fr"],
    "target": ["de", "fr"],
    "path": ["data/own", "pretrained"],
    "encoding": ["utf-8", "gbk"],
    "columns": [[1, 2], [2, 1]],
    "msgid_language": ["en", "fr"],
    "urls": [[], [{"url": "https://example.org/pairs.zip", "sha256": "0" * 64}]],
    "opus": [None, {"corpus": "Books", "version": "v1"}],
    "splits": [{}, {"test": "x"}],
    "arch": ["rnn", "transformer"],
    "init": [None, "models/attention"],
    "seeds": [[1], [1, 2]],
    "tokenize": [{}, {"type": "char"}],
    "batch": [{}, {"tokens": 64}],
    "models.new.data": [{"train": 1}, {"train": 2}],
    "models.new.tokenize.data": [None, ["train"]],
    "baseline": ["other", "attention"],
    "patterns": [[], ["x+"]],
    "glossary": [None, "terms.csv"],
    "memory": [None, "train"],
    "text": ["train", "lines.txt"],
    "weights": [None, [1.0]],
    "tag": ["<a>", "<b>"],
}
# These change no output of the planned stage, so they must not rerun it.
IN_NO_PLAN = {
    "models.new.baseline",  # only the report reads it
    "synthetic.taught.tag",  # the next stage, `clean`, adds it
}
# A second value of these needs a second model, set or language, which other tests have.
NOT_VARIED = {
    "models.new.val",
    "synthetic.taught.by",
    "synthetic.taught.memory",
    "synthetic.taught.source_language",
    "synthetic.taught.target_language",
}
FIELDS = [
    pytest.param(f"{section}.{name}", field.annotation, plan_key, id=f"{settings.__name__}.{name}")
    for settings, section, plan_key in SECTIONS
    for name, field in settings.model_fields.items()
    if f"{section}.{name}" not in NOT_VARIED
]


def values_of(annotation):
    """Returns values that a field of this type may accept."""
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    if parts := get_args(annotation):
        return [value for part in parts for value in values_of(part)]
    return {bool: [False, True], int: [2, 4, 8], float: [0.25, 0.125]}.get(annotation, [])


@pytest.fixture(scope="module")
def folder(barely_trained, tmp_path_factory):
    folder = shutil.copytree(barely_trained, tmp_path_factory.mktemp("fields") / "experiment")
    write_lines(folder / "terms.csv", ["source,target", "yak,Grunzochse"])
    write_lines(folder / "lines.txt", ["a yak"])
    params = YAML(typ="safe").load(folder / "params.yaml") | ENTRIES
    params["clean"]["filters"] = []
    write_json(folder / "start.json", params)
    return folder


def plan_with(key, value, plan_key):
    """Returns the plan with one key changed, or None if the value is refused."""
    params = read_json(Path("start.json"))
    if plan_key == "data.more":  # only here, as the other plans would need its cleaned text
        params["data"] = {"more": {"name": "own"}}
    *parents, last = key.split(".")
    node = params
    for parent in parents:
        node = node.setdefault(parent, {})
    node[last] = value
    write_json(Path("params.yaml"), params)  # JSON is YAML, and quicker to write
    try:
        match plan_key.split("."):
            case ["corpus"]:  # `download` puts this into its plan
                return read_corpus().model_dump()
            case ["data", name]:
                return read_data_entry(name).model_dump()
            case ["decode", system]:
                return [translation.plan.key for translation in plan_translations([system], corpus_sets())]
            case ["synthetic", name]:
                return plan_synthesis(read_synthesis(name)).key
        plan.main(plan_key)
    except NmtError:
        return None
    return read_json(Path(f"data/plans/{plan_key.replace('.', '/')}.json"))


@pytest.mark.parametrize(("key", "annotation", "plan_key"), FIELDS)
def test_two_values_of_a_field_give_two_plans(folder, monkeypatch, key, annotation, plan_key):
    monkeypatch.chdir(folder)
    values = VALUES.get(key) or VALUES.get(key.rpartition(".")[2]) or values_of(annotation)
    plans = filter(None, (plan_with(key, value, plan_key) for value in values))
    first, second = next(plans, None), next(plans, None)
    assert second, f"{key} accepts fewer than two of {values}. Give it two in VALUES."
    assert (first == second) == (key in IN_NO_PLAN)
