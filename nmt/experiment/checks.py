"""Checking the whole of params.yaml, so that a mistake stops the pipeline before any work."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import psutil

from nmt.base import layout, params
from nmt.cleaning.rules import CleanSettings
from nmt.console.errors import NmtError
from nmt.corpus.settings import TestSetSettings
from nmt.corpus.test_sets import sacrebleu_pair
from nmt.ensembles.settings import EnsembleSettings, shares
from nmt.experiment.corpora import read_corpus, read_data_entry
from nmt.experiment.options import per_system, read_decoding
from nmt.experiment.outside import OutsideSettings
from nmt.experiment.plans import ModelPlan, read_plan
from nmt.experiment.sets import CORPUS
from nmt.experiment.teaching import read_synthetic
from nmt.hub.files import local_folder
from nmt.hub.settings import HubSettings
from nmt.models.settings import Architecture, same_shape
from nmt.preparation.vocab import TokenizeSettings

NEEDED = ("seed", "beam", "corpus", "clean", "tokenize", "batch", "train", "pretrained_path", "models", "decode")
KEYS = (*NEEDED, "tests", "outside", "data", "synthetic", "students", "ensembles")
SYSTEMS = ("models", "students", "ensembles", "outside")
TRAINING_BYTES = 16  # for each parameter: itself, its gradient, the optimiser's state and the best weights

Plans = dict[str, ModelPlan]


def check_params() -> Plans:
    if unknown := [key for key in params.load_all() if key not in KEYS]:
        raise NmtError(f"{unknown[0]}: unknown key; params.yaml may hold {', '.join(KEYS)}")
    if not params.read("models", dict[Any, Any]):
        raise NmtError("models: name at least one")
    _check_names()
    _check_text()
    _check_decoding()
    plans = {name: read_plan(name, group) for group in ("models", "students") for name in params.section(group)}
    for plan in plans.values():
        _check_plan(plan)
    for name in params.section("synthetic"):
        _check_synthetic(name, plans)
    for name in params.section("ensembles"):
        _check_ensemble(f"ensembles.{name}", plans)
    for name in params.section("outside"):
        if not Path(path := params.read(f"outside.{name}", OutsideSettings).path).is_dir():
            raise NmtError(f"outside.{name}.path: there is no folder {path}. It holds a <set>.txt for each set.")
    return plans


def _check_names() -> None:
    """A name becomes a folder, a word in a command and part of a stage's name."""
    entries = params.section("data")
    held_out = [*layout.HELD_OUT, *(f"{name}-{split}" for name in entries for split in layout.HELD_OUT)]
    for keys, reserved, noun in (
        (SYSTEMS, [layout.COPY_SOURCE], "system"),
        (("data", "synthetic"), [*layout.SPLITS, layout.SPARE], "set"),
        (("tests",), held_out, "set"),
        (("synthetic",), [*params.section("models"), *params.section("students")], "model"),  # they share .resume
    ):
        taken = {name.lower() for name in reserved}
        for key, name in [(each, entry) for each in keys for entry in params.section(each)]:
            if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z][\w-]*", name, re.ASCII)):
                raise NmtError(f"{key}.{name}: a name starts with a letter and holds only letters, digits, - and _")
            if name.lower() in taken:
                raise NmtError(f"{key}.{name}: another {noun} has this name")
            taken.add(name.lower())
    systems = [name for key in SYSTEMS for name in params.section(key)]
    for key in ("data", "tests"):
        for joined, count in Counter(f"{system}-{each}" for system in systems for each in params.section(key)).items():
            if count > 1:
                raise NmtError(f"{key}: two pairs of a system and a set both spell {joined}; rename one")


def _check_text() -> None:
    params.read("clean", CleanSettings)
    paths = {"corpus.path": read_corpus().path, "pretrained_path": params.read("pretrained_path", str)}
    paths |= {f"data.{name}.path": read_data_entry(name).path for name in params.section("data")}
    for name in params.section("tests"):
        test = params.read(key := f"tests.{name}", TestSetSettings)
        paths[f"{key}.path"] = test.path
        if test.sacrebleu:
            sacrebleu_pair(test.sacrebleu, read_corpus().languages, key)
    for key, path in paths.items():
        if path and not Path(path).exists():
            raise NmtError(f"{key}: there is no {path}")
    _among("tokenize.data", params.read("tokenize", TokenizeSettings).data, [CORPUS, *params.section("data")], "sets")


def _check_decoding() -> None:
    decoded = [name for key in ("models", "students", "ensembles") for name in params.section(key)]
    _among("decode.per_system", per_system(), decoded, "systems")
    for name, keys in per_system().items():
        read_decoding(name)
        if shared := keys.keys() & {"glossary", "patterns"}:
            raise NmtError(f"decode.per_system.{name}.{min(shared)}: all systems are held to the same")
    path = read_decoding()[1]["glossary"]
    if path and not Path(path).exists():
        raise NmtError(f"decode.glossary: there is no {path}")
    if path and Path(path) != layout.GLOSSARY:
        warnings.warn(
            f"decode.glossary: DVC watches only {layout.GLOSSARY}. "
            f"After you edit {path}, run `dvc repro --force check`.",
            stacklevel=2,
        )


def _check_plan(plan: ModelPlan) -> None:
    group, real = plan.folder.parent.name, [CORPUS, *params.section("data")]
    key, synthetic = f"{group}.{plan.name}", params.section("synthetic")
    if group == "models" and (plan.data.keys() & synthetic or (plan.init and plan.init.parent == layout.MODELS)):
        raise NmtError(f"{key}: it learns from other models, so it belongs in students")
    _among(f"{key}.data", plan.data, [*real, *synthetic], "sets")
    _among(f"{key}.val", [plan.val], real, "sets")
    if plan.reverse and any(read_synthetic(name).tag for name in plan.data.keys() & synthetic):
        raise NmtError(f"{key}.data: a reverse model would learn to write the tag of a tagged set")
    pretrained = Path(params.read("pretrained_path", str))
    if plan.init and plan.init.parent != layout.MODELS and not plan.init.resolve().is_relative_to(pretrained.resolve()):
        raise NmtError(
            f"{key}.init: DVC tracks only what is in {pretrained}. "
            f"Copy {plan.init} there, or set pretrained_path to it."
        )
    if isinstance(plan.architecture, HubSettings):
        folder = None if plan.init else local_folder(plan.architecture)
        if folder and not folder.resolve().is_relative_to(pretrained.resolve()):
            warnings.warn(
                f"{key}.hub: DVC will not notice a change to {folder}, as it is not in {pretrained}.", stacklevel=2
            )
    elif plan.uses_vocabulary:
        parameters = plan.architecture.parameters(params.read("tokenize", TokenizeSettings).vocab_size)
        if (needed := TRAINING_BYTES * parameters) > (memory := psutil.virtual_memory().total):
            raise NmtError(
                f"{key}.width: this model has {parameters / 1e6:,.0f} million parameters. Training it takes over "
                f"{needed / 2**30:,.0f} GB, and this machine has {memory / 2**30:,.0f}. "
                "Lower its width, its layers or its other sizes."
            )


def _check_synthetic(name: str, plans: Plans) -> None:
    key, settings = f"synthetic.{name}", read_synthetic(name)
    _among(f"{key}.by", settings.by, params.section("models"), "models")
    _same_direction(f"{key}.by", settings.by, plans)
    try:
        shares(settings.weights, len(settings.by))
    except NmtError as error:
        raise NmtError(f"{key}.{error}") from None
    if not (settings.names_a_set or Path(settings.text).is_file()):
        raise NmtError(f"{key}.text: {settings.text} is neither a file, nor {CORPUS}, nor an entry of data")
    if settings.text == layout.SPARE and not read_corpus().pairs:
        raise NmtError(f"{key}.text: no pair is spare unless corpus.pairs sets some aside")
    if settings.tag and not plans[settings.by[0]].reverse:
        raise NmtError(f"{key}.tag: a tag marks back-translation, and {settings.by[0]} is not a reverse model")
    if not any(name in plan.data for plan in plans.values()):
        warnings.warn(f"{key} is in no student's data.", stacklevel=2)


def _check_ensemble(key: str, plans: Plans) -> None:
    ensemble: EnsembleSettings = params.read(key, EnsembleSettings)
    _among(f"{key}.members", ensemble.members, plans, "models or students")
    _same_direction(f"{key}.members", ensemble.members, plans)
    first = plans[ensemble.members[0]]
    for plan in map(plans.__getitem__, ensemble.members):
        if (ensemble.last or 0) > (kept := plan.train.snapshots if plan.train.epochs else 0):
            raise NmtError(f"{key}.last: {plan.name} keeps only {kept} snapshots; raise train.snapshots")
        if ensemble.last and isinstance(plan.architecture, HubSettings) and plan.architecture.lora:
            raise NmtError(
                f"{key}.last: the snapshots of {plan.name} hold adapters, whose mean is not that of the models"
            )
        one, other = plan.architecture, first.architecture
        if isinstance(one, HubSettings) != isinstance(other, HubSettings):
            raise NmtError(f"{key}.members: {plan.name} and {first.name} have different vocabularies")
        ours = isinstance(one, Architecture) and isinstance(other, Architecture)
        if ensemble.method == "average" and ours and not same_shape(one, other):
            raise NmtError(
                f"{key}.members: {plan.name} and {first.name} have different shapes, so they cannot be averaged"
            )


def _among(key: str, names: Iterable[str], known: Mapping[str, object] | list[str], noun: str) -> None:
    for name in names:
        if name not in known:
            raise NmtError(f"{key}: {name} is not one of the {noun}: {', '.join(known)}")


def _same_direction(key: str, names: list[str], plans: Plans) -> None:
    if len({plans[name].reverse for name in names}) > 1:
        raise NmtError(f"{key}: they translate in opposite directions, so they cannot be combined")
