"""The directions of the sets and systems by params.yaml alone, and whether they fit each other."""

import warnings
from collections.abc import Mapping
from itertools import combinations

from nmt.base import params
from nmt.base.languages import parse_tag
from nmt.base.sets import CORPUS, SetDescription, scored_entries
from nmt.base.text import Languages, in_words
from nmt.console.errors import NmtError
from nmt.pipeline.baselines import named_baselines
from nmt.pipeline.corpora import languages_by_key
from nmt.pipeline.models import read_model
from nmt.pipeline.runs.plan import ModelPlan
from nmt.pipeline.synthetic import Teaching, plan_teaching, read_synthetic
from nmt.pipeline.systems import SECTIONS, OutsideSettings, section_of, systems
from nmt.search.ensembles.settings import EnsembleSettings, shared_directions


def declared(name: str) -> SetDescription:
    """Describes a set from params.yaml, before it is made."""
    if name in params.section("synthetic"):
        return SetDescription(_teaching(name).written, has_val=False)
    key = "corpus" if name == CORPUS else f"data.{name}" if name in params.section("data") else f"tests.{name}"
    return SetDescription(languages_by_key()[key], has_val=name in (CORPUS, *scored_entries()))


def declared_directions(system: str) -> list[Languages]:
    """An outside system may have translated any set."""
    key = f"{section_of(system, SECTIONS)}.{system}"
    if key.startswith("outside."):
        return list(dict.fromkeys(map(params.read(key, OutsideSettings).direction, languages_by_key().values())))
    if key.startswith("ensembles."):
        members = params.read(key, EnsembleSettings).members
        return _shared(f"{key}.members", [member.partition("/")[0] for member in members])
    return read_model(system).sets_by(declared).directions


def check_spelling() -> None:
    """Sets are matched with models by their languages' names, which also end their files."""
    named = [
        (key, side, getattr(each, side)) for key, each in languages_by_key().items() for side in ("source", "target")
    ]
    corpus = languages_by_key()["corpus"]
    for (first, _, one), (key, side, other) in combinations(named, 2):
        if first == key != "corpus" and one.lower() == other.lower() and corpus.source != corpus.target:
            raise NmtError(f"{key}: source and target must differ, as those of the corpus do")
        same = one.lower() == other.lower() or (parse_tag(one) and parse_tag(one) == parse_tag(other))
        if same and one != other and (first != key or one.lower() == other.lower()):
            raise NmtError(f"{key}.{side}: {other} is the language that {first} calls {one}. Spell it the same way.")


def check_fit(plans: Mapping[str, ModelPlan]) -> None:
    """Every name in params.yaml must be known by now."""
    written = languages_by_key()
    for name in params.section("synthetic"):
        direction, made = _teaching(name)
        if read_synthetic(name).tag and made not in written.values():
            raise NmtError(
                f"synthetic.{name}.tag: a tag marks back-translation, but {direction} is the reverse of no set"
            )
    for plan in plans.values():
        _check_sets(plan)
    directions = {name: declared_directions(name) for name in systems()}
    for name, section in systems().items():
        one_language = any(direction.source == direction.target for direction in directions[name])
        if one_language and params.section(section)[name].get("reverse"):
            raise NmtError(
                f"{section}.{name}.reverse: with one language on both sides, the two directions have the same name. "
                "Give the corpus's sides names of their own, such as `source: src` and `target: tgt`."
            )
    for name, baseline in named_baselines().items():
        if baseline in directions and not set(directions[name]) & set(directions[baseline]):
            raise NmtError(
                f"{systems()[name]}.{name}.baseline: {baseline} translates {in_words(directions[baseline])}, "
                f"and {name} {in_words(directions[name])}. Scores of different directions do not compare."
            )
    for key, languages in written.items():
        if key != "corpus" and not any(languages.among(each) for each in directions.values()):
            warnings.warn(f"No system translates {key}, {languages}. Name it in a model's `data`.", stacklevel=2)


def _check_sets(plan: ModelPlan) -> None:
    sets = plan.sets_by(declared)
    for name in plan.val:
        if name not in sets.validation.values():
            raise NmtError(
                f"{plan.key}.val: {name} is {declared(name).languages}, and {plan.name} translates "
                f"{in_words(sets.directions)}. Name at most one set for each of those."
            )
    if plan.train.epochs and not sets.validation:
        raise NmtError(f"{plan.key}.data: no set has a val split in {in_words(sets.directions)}")
    for name in sets.training.keys() & params.section("synthetic"):
        if read_synthetic(name).tag and sets.training[name] != declared(name).languages:
            raise NmtError(f"{plan.key}.data: a reverse model would learn to write the tag of a tagged set")


def _teaching(name: str) -> Teaching:
    teachers = read_synthetic(name).by
    return plan_teaching(name, _shared(f"synthetic.{name}.by", teachers), read_model(teachers[0]).reverse, declared)


def _shared(key: str, models: list[str]) -> list[Languages]:
    directions = list(map(declared_directions, models))
    try:
        return shared_directions(directions)
    except NmtError as error:
        raise NmtError(f"{key}: {error}") from None
