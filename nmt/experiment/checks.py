"""Checking the whole of params.yaml, so that a mistake stops the pipeline before any work."""

from pathlib import Path
from typing import Any

from nmt.base import layout
from nmt.base.errors import NmtError
from nmt.corpus.settings import CorpusSettings
from nmt.ensembles.settings import EnsembleSettings
from nmt.experiment import params
from nmt.models.settings import same_shape
from nmt.preparation.cleaning import CleanSettings
from nmt.preparation.vocab import TokenizeSettings
from nmt.search.settings import read_decoding
from nmt.training.settings import ModelPlan, check_name, read_plan

KEYS = (
    "seed",
    "beam",
    "corpus",
    "clean",
    "tokenize",
    "batch",
    "train",
    "pretrained_path",
    "models",
    "decode",
    "ensembles",
)


def check_params() -> None:
    if unknown := [key for key in params.load_all() if key not in KEYS]:
        raise NmtError(f"{unknown[0]}: unknown key; params.yaml may hold {', '.join(KEYS)}")
    corpus: CorpusSettings = params.read("corpus", CorpusSettings)
    params.read("clean", CleanSettings)
    params.read("tokenize", TokenizeSettings)
    read_decoding()
    pretrained = Path(params.read("pretrained_path", str))
    for key, path in (("corpus.path", Path(corpus.path)), ("pretrained_path", pretrained)):
        if not path.exists():
            raise NmtError(f"{key}: there is no {path}")

    models: dict[str, Any] = params.read("models", dict[Any, Any])
    ensembles: dict[str, Any] = params.read("ensembles", dict[Any, Any])
    if not models:
        raise NmtError("models: name at least one")
    taken = {layout.COPY_SOURCE}
    for key, names in (("models", models), ("ensembles", ensembles)):
        for name in names:
            check_name(key, name)
            if name.lower() in taken:
                raise NmtError(f"{key}.{name}: another system has this name")
            taken.add(name.lower())

    plans = {name: read_plan(name) for name in models}
    for name, plan in plans.items():
        if plan.init and not plan.init.resolve().is_relative_to(pretrained.resolve()):
            raise NmtError(
                f"models.{name}.init: DVC tracks only what is in {pretrained}. "
                f"Copy {plan.init} there, or set pretrained_path to it."
            )
    for name in ensembles:
        _check_ensemble(f"ensembles.{name}", plans)


def _check_ensemble(key: str, plans: dict[str, ModelPlan]) -> None:
    ensemble: EnsembleSettings = params.read(key, EnsembleSettings)
    for member in ensemble.members:
        if member not in plans:
            raise NmtError(f"{key}.members: {member} is not one of the models: {', '.join(plans)}")
        if (ensemble.last or 0) > plans[member].train.snapshots:
            raise NmtError(
                f"{key}.last: {member} keeps only {plans[member].train.snapshots} snapshots; raise train.snapshots"
            )
        if ensemble.method == "average" and not same_shape(
            plans[member].architecture, plans[ensemble.members[0]].architecture
        ):
            raise NmtError(
                f"{key}.members: {member} and {ensemble.members[0]} have different shapes, so they cannot be averaged"
            )
