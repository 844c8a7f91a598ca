"""Working out the direction of every set and system from params.yaml alone, and checking that they fit.

A direction is a source and a target language, such as en → de. The stage `check` runs before any set or model exists,
so it cannot read the directions from their folders.
"""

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
from nmt.pipeline.synthetic import SynthesisDirections, choose_directions, read_synthetic
from nmt.pipeline.systems import SECTIONS, OutsideSettings, section_of, systems
from nmt.search.ensembles.settings import EnsembleSettings, shared_directions


def declared(name: str) -> SetDescription:
    """Describes a set from params.yaml, before it is made."""
    if name in params.section("synthetic"):
        return SetDescription(_synthesis_directions(name).written, has_val=False)
    if name == CORPUS:
        key = "corpus"
    elif name in params.section("data"):
        key = f"data.{name}"
    else:
        key = f"tests.{name}"
    return SetDescription(languages_by_key()[key], has_val=name in (CORPUS, *scored_entries()))


def declared_directions(system: str) -> list[Languages]:
    """Returns the directions that a system will translate, going by params.yaml."""
    key = f"{section_of(system, SECTIONS)}.{system}"
    if key.startswith("outside."):
        settings = params.read(key, OutsideSettings)  # it may have translated any set
        return list(dict.fromkeys(map(settings.direction, languages_by_key().values())))
    if key.startswith("ensembles."):
        members = params.read(key, EnsembleSettings).members
        return _shared_directions(f"{key}.members", [member.partition("/")[0] for member in members])
    return read_model(system).sets_by(declared).directions


def check_spelling() -> None:
    """Stops if one language is written in two ways, such as `pt-BR` and `pt-br`.

    Sets are matched with models by the names of their languages, and the names are also the endings of their files.
    """
    written = languages_by_key()
    corpus = written["corpus"]
    mentions = [(key, side, getattr(written[key], side)) for key in written for side in ("source", "target")]
    for (earlier_key, _, earlier), (key, side, language) in combinations(mentions, 2):
        same_set = earlier_key == key
        same_letters = earlier.lower() == language.lower()
        if same_set and same_letters and key != "corpus" and corpus.source != corpus.target:
            raise NmtError(f"{key}: source and target must differ, as those of the corpus do")
        # The two sides of one set may be two names for one language, as in a task of rewriting.
        same_tag = not same_set and parse_tag(earlier) and parse_tag(earlier) == parse_tag(language)
        if earlier != language and (same_letters or same_tag):
            raise NmtError(
                f"{key}.{side}: {language} is the language that {earlier_key} calls {earlier}. Spell it the same way."
            )


def check_fit(plans: Mapping[str, ModelPlan]) -> None:
    """Stops if the directions of the sets, models and baselines do not fit each other.

    The names that params.yaml uses must have been checked already.
    """
    _check_tags()
    for plan in plans.values():
        _check_sets(plan)
    directions = {name: declared_directions(name) for name in systems()}
    _check_reversed_systems(directions)
    _check_baselines(directions)
    for key, languages in languages_by_key().items():
        if key != "corpus" and not any(languages.among(of_system) for of_system in directions.values()):
            warnings.warn(f"No system translates {key}, {languages}. Name it in a model's `data`.", stacklevel=2)


def _check_tags() -> None:
    """Stops if a synthetic set is tagged although it is no back-translation."""
    for name in params.section("synthetic"):
        translated, written = _synthesis_directions(name)
        if read_synthetic(name).tag and written not in languages_by_key().values():
            raise NmtError(
                f"synthetic.{name}.tag: a tag marks back-translation, but {translated} is the reverse of no set"
            )


def _check_reversed_systems(directions: Mapping[str, list[Languages]]) -> None:
    """Stops if a system is reversed on a corpus whose two sides have the same name."""
    for name, section in systems().items():
        one_language = any(direction.source == direction.target for direction in directions[name])
        if one_language and params.section(section)[name].get("reverse"):
            raise NmtError(
                f"{section}.{name}.reverse: with one language on both sides, the two directions have the same name. "
                "Give the corpus's sides names of their own, such as `source: src` and `target: tgt`."
            )


def _check_baselines(directions: Mapping[str, list[Languages]]) -> None:
    """Stops if a system shares no direction with the baseline that it names."""
    for name, baseline in named_baselines().items():
        if baseline in directions and not set(directions[name]) & set(directions[baseline]):
            raise NmtError(
                f"{systems()[name]}.{name}.baseline: {baseline} translates {in_words(directions[baseline])}, "
                f"and {name} {in_words(directions[name])}. Scores of different directions do not compare."
            )


def _check_sets(plan: ModelPlan) -> None:
    """Stops if a model's training and validation sets do not fit its directions."""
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


def _synthesis_directions(name: str) -> SynthesisDirections:
    """Returns the directions of a synthetic set, going by params.yaml."""
    teachers = read_synthetic(name).by
    return choose_directions(
        name, _shared_directions(f"synthetic.{name}.by", teachers), read_model(teachers[0]).reverse, declared
    )


def _shared_directions(key: str, models: list[str]) -> list[Languages]:
    """Returns the directions that all of these models translate, and stops under `key` if there is none."""
    directions = list(map(declared_directions, models))
    try:
        return shared_directions(directions)
    except NmtError as error:
        raise NmtError(f"{key}: {error}") from None
