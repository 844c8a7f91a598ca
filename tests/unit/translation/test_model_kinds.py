"""The table of the kinds of model: each row names two whole classes, and takes the names and entries of its kind."""

import inspect
from pkgutil import resolve_name

import pytest

from nmt.pipeline.runs.plan import ModelPlan
from nmt.translation.kinds.interface import NamedModel
from nmt.translation.kinds.table import ENDPOINT, HUB, KINDS, OWN, kind_of_entry, kind_of_name


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.plan.partition(":")[2])
def test_a_kind_implements_both_interfaces_and_they_agree(kind):
    named, plan = resolve_name(kind.named_model), resolve_name(kind.plan)
    assert issubclass(named, NamedModel) and not inspect.isabstract(named)
    assert issubclass(plan, ModelPlan) and not inspect.isabstract(plan)
    assert (named.description, named.has_weights) == (plan.description, plan.has_weights)


@pytest.mark.parametrize(
    ("files", "kind"),
    [
        ({"endpoint.json": "{}"}, ENDPOINT),
        ({"config.json": '{"model_type": "t5"}'}, HUB),
        ({"nmt.json": "{}", "config.json": "{"}, HUB),
        ({"config.json": '{"format_version": 4}'}, OWN),
        ({"config.json": "{"}, OWN),
        ({"config.json": "1"}, OWN),
        ({}, OWN),
    ],
)
def test_a_folder_is_known_by_its_files(tmp_path, files, kind):
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert kind_of_name(tmp_path) is kind


def test_a_name_on_the_hub_needs_no_folder():
    assert kind_of_name("hub:some/model@main") is HUB


@pytest.mark.parametrize(
    ("entry", "kind"),
    [
        ({"endpoint": "http://127.0.0.1/v1", "model": "a"}, ENDPOINT),
        ({"hub": "some/model"}, HUB),
        ({"arch": "rnn"}, OWN),
        ({"arch": "mine", "endpoint": 3}, OWN),  # a user's architecture may have a setting of that name
    ],
)
def test_an_entry_is_known_by_its_keys(entry, kind):
    assert kind_of_entry(entry) is kind
