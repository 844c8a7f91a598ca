"""Checking the whole of params.yaml, so that a mistake stops the pipeline before any work."""

import re
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from nmt.base import layout, params
from nmt.base.sets import CORPUS, scored_entries
from nmt.console.errors import NmtError
from nmt.data.cleaning.settings import read_clean
from nmt.data.corpus.settings import TestSetSettings
from nmt.data.corpus.test_sets import sacrebleu_pair
from nmt.data.preparation.vocab_learning import TokenizeSettings
from nmt.pipeline.baselines import named_baselines, read_report
from nmt.pipeline.corpora import languages_by_key, read_corpus
from nmt.pipeline.decoding import per_system, read_decoding
from nmt.pipeline.descent import origins
from nmt.pipeline.directions import check_fit, check_spelling
from nmt.pipeline.jobs.cluster import check_cluster
from nmt.pipeline.memories import check_memories
from nmt.pipeline.metrics import check_metrics
from nmt.pipeline.models import read_model
from nmt.pipeline.own_files import check_files
from nmt.pipeline.runs.plan import ModelPlan
from nmt.pipeline.synthetic import read_synthetic
from nmt.pipeline.systems import DECODED, SECTIONS, TRAINED, split_member, systems
from nmt.pipeline.tuning.settings import check_tune
from nmt.scoring.metrics import BUILT_IN_METRICS
from nmt.search.ensembles.settings import EnsembleSettings, shares

REQUIRED_KEYS = ("seed", "beam", "corpus", "clean", "tokenize", "batch", "train", "pretrained_path", "models", "decode")
OPTIONAL_KEYS = (
    "tests",
    "outside",
    "data",
    "synthetic",
    "students",
    "ensembles",
    "metrics",
    "report",
    "tune",
    "cluster",
)
KEYS = (*REQUIRED_KEYS, *OPTIONAL_KEYS)

Plans = dict[str, ModelPlan]


def check_params() -> Plans:
    """Checks every key of params.yaml, and returns the plan of each model and student."""
    if unknown := [key for key in params.load_all() if key not in KEYS]:
        raise NmtError(f"{unknown[0]}: unknown key; params.yaml may hold {', '.join(KEYS)}")
    if not params.read("models", dict[Any, Any]):
        raise NmtError("models: name at least one")
    _check_names()
    check_memories()
    check_files()
    _check_text()
    check_metrics()
    check_cluster()
    # Reading a section checks it.
    _require_known("decode.per_system", per_system(), systems(DECODED), "systems")
    for name in ("", *per_system()):
        read_decoding(name)
    read_report()
    named_baselines()

    plans = check_systems()
    check_tune()
    check_fit(plans)
    for name in params.section("outside"):
        path = params.raw(f"outside.{name}.path")
        if not Path(path).is_dir():
            raise NmtError(f"outside.{name}.path: there is no folder {path}. It holds a <set>.txt for each set.")
    for plan in plans.values():  # last, as this may have to import torch
        plan.check()
    return plans


def check_systems() -> Plans:
    """Checks that the models, students, synthetic sets and ensembles fit one another, and returns the plans."""
    plans = {name: read_model(name) for name in systems(TRAINED)}
    for plan in plans.values():
        _check_model(plan)
    for name in params.section("synthetic"):
        _check_synthetic(name, plans)
    for name in params.section("ensembles"):
        _check_ensemble(f"ensembles.{name}", plans)
    return plans


def _check_names() -> None:
    """Stops at a name of a system, set or metric that is unusable or already taken.

    A name becomes a folder, a word in a command and part of a stage's name.
    """
    entries = params.section("data")
    held_out = [*layout.HELD_OUT, *(f"{name}-{split}" for name in entries for split in layout.HELD_OUT)]
    # Each row has the sections that share their names, the names that they may not use, and what those name.
    for sections, reserved, noun in (
        (SECTIONS, [layout.COPY_SOURCE], "system"),
        (("data", "synthetic"), [*layout.SPLITS, layout.SPARE], "set"),
        (("tests",), held_out, "set"),
        (("metrics",), [*BUILT_IN_METRICS, "auto"], "metric"),
    ):
        taken = {name.lower() for name in reserved}
        for key, name in [(section, entry) for section in sections for entry in params.section(section)]:
            if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z][\w-]*", name, re.ASCII)):
                raise NmtError(f"{key}.{name}: a name starts with a letter and holds only letters, digits, - and _")
            if name.lower() in taken:
                raise NmtError(f"{key}.{name}: another {noun} has this name")
            taken.add(name.lower())


def _check_text() -> None:
    """Checks the keys about text: languages, cleaning, test sets and the vocabulary's data."""
    check_spelling()
    for entry in (None, *params.section("data")):
        read_clean(entry)
    pretrained = params.read("pretrained_path", str)
    if not Path(pretrained).exists():
        raise NmtError(f"pretrained_path: there is no {pretrained}")
    for name in params.section("tests"):
        key = f"tests.{name}"
        if sacrebleu_set := params.read(key, TestSetSettings).sacrebleu:
            sacrebleu_pair(sacrebleu_set, languages_by_key()[key], key)
    learned_from = params.read("tokenize", TokenizeSettings).data or []
    _require_known("tokenize.data", learned_from, [CORPUS, *params.section("data")], "sets")


def _check_model(plan: ModelPlan) -> None:
    """Checks that a model's sets exist, and that the pipeline will have made what it starts from."""
    key, start = plan.key, plan.start_folder()
    real, synthetic = [CORPUS, *params.section("data")], params.section("synthetic")
    starts_from_model = start is not None and start.parent == layout.MODELS
    if key.startswith("models.") and (starts_from_model or plan.data.keys() & synthetic):
        raise NmtError(f"{key}: it learns from other models, so it belongs in students")
    allowed = [*real, *synthetic]
    if not plan.train.epochs:  # with nothing to learn, `data` only says which language pairs it translates
        allowed += params.section("tests")
    _require_known(f"{key}.data", plan.data, allowed, "sets")
    if plan.tokenize:
        _require_known(f"{key}.tokenize.data", plan.tokenize.data or [], real, "sets")
    _require_known(f"{key}.val", plan.val, [CORPUS, *scored_entries()], "sets with a val split")
    output_folders = (Path(section).resolve() for section in DECODED)
    if start and not starts_from_model and any(map(start.resolve().is_relative_to, output_folders)):
        raise NmtError(f"{key}: the pipeline may write {start} after this model. Name a copy of it in pretrained/.")


def _check_synthetic(name: str, plans: Plans) -> None:
    """Checks an entry of `synthetic`: its teachers, their weights and its text."""
    key, settings = f"synthetic.{name}", read_synthetic(name)
    _require_known(f"{key}.by", settings.by, params.section("models"), "models")
    if len(settings.by) > 1:
        _require_weights(f"{key}.by", settings.by, plans)
    try:
        shares(settings.weights, len(settings.by))
    except NmtError as error:
        raise NmtError(f"{key}.{error}") from None
    if not (settings.names_a_set or Path(settings.text).is_file()):
        raise NmtError(f"{key}.text: {settings.text} is neither a file, nor {CORPUS}, nor an entry of data")
    if settings.text == layout.SPARE and not read_corpus().pairs:
        raise NmtError(f"{key}.text: no pair is spare unless corpus.pairs sets some aside")
    if not any(name in plan.data for plan in plans.values()):
        warnings.warn(f"{key} is in no student's data.", stacklevel=2)


def _check_ensemble(key: str, plans: Plans) -> None:
    """Checks that an ensemble's members exist, and can be combined by its method."""
    ensemble: EnsembleSettings = params.read(key, EnsembleSettings)
    models = [member.partition("/")[0] for member in ensemble.members]
    _require_known(f"{key}.members", models, plans, "models or students")
    _require_weights(f"{key}.members", models, plans)
    try:
        runs = [split_member(member, lambda name: plans[name].seeds) for member in ensemble.members]
    except NmtError as error:
        raise NmtError(f"{key}.members: {error}") from None
    for model in models:
        _check_member(key, ensemble, plans[model], plans[models[0]])
    if ensemble.method == "average":
        starts = origins((plans[name], seed) for name, seed in runs)
        if apart := [member for member, start in zip(ensemble.members, starts, strict=True) if start != starts[0]]:
            raise NmtError(
                f"{key}.members: {ensemble.members[0]} and {apart[0]} do not descend from the same initial weights, so "
                "their average would not translate. Use the method linear or log-linear, or give them one init."
            )


def _check_member(key: str, ensemble: EnsembleSettings, plan: ModelPlan, first: ModelPlan) -> None:
    """Stops if a member lacks the snapshots that an ensemble needs, or cannot be combined with the `first` member."""
    if ensemble.last:
        snapshots = plan.train.snapshots if plan.train.epochs else 0
        if ensemble.last > snapshots:
            raise NmtError(f"{key}.last: {plan.name} keeps only {snapshots} snapshots; raise train.snapshots")
        if obstacle := plan.snapshot_obstacle():
            raise NmtError(f"{key}.last: {obstacle}")
    same_vocabulary_settings = (plan.parent or plan).tokenize == (first.parent or first).tokenize
    if type(plan) is not type(first) or not same_vocabulary_settings:
        raise NmtError(f"{key}.members: {plan.name} and {first.name} have different vocabularies")
    if ensemble.method == "average" and plan.differs_in_shape(first):
        raise NmtError(f"{key}.members: {plan.name} and {first.name} have different shapes, so they cannot be averaged")


def _require_weights(key: str, members: Iterable[str], plans: Plans) -> None:
    """Stops if a member has no weights on this machine, as an ensemble needs its probabilities."""
    for name in members:
        if not plans[name].has_weights:
            raise NmtError(f"{key}: {name} is {plans[name].description}, which cannot be in an ensemble")


def _require_known(key: str, names: Iterable[str], known: Mapping[str, object] | list[str], noun: str) -> None:
    """Stops at the first of `names` that is not `known`, and lists those that are."""
    for name in names:
        if name not in known:
            raise NmtError(f"{key}: {name} is not one of the {noun}: {', '.join(known)}")
