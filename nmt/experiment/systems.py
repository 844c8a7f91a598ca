"""Having an experiment's models and ensembles translate its validation and test sets."""

import json
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from nmt.base import layout
from nmt.base.files import atomic_folder, read_lines, write_json, write_lines
from nmt.base.progress import say, track
from nmt.base.text import ParallelText
from nmt.ensembles.averaging import average, average_snapshots
from nmt.ensembles.interpolation import MIXES
from nmt.ensembles.settings import EnsembleSettings, shares
from nmt.ensembles.tuning import tune_weights
from nmt.models.folder import Model
from nmt.models.hardware import describe
from nmt.search.pieces import MAX_SOURCE_TOKENS
from nmt.search.settings import DecodeSettings
from nmt.translation.translator import Translator

ATTENTION_MAPS = 3


def build_ensemble(name: str, ensemble: EnsembleSettings, decode: DecodeSettings) -> Translator:
    """Its folder records the weights used; an average's is also an ordinary model folder."""
    models = [Model.load(layout.MODELS / member) for member in ensemble.members]
    if ensemble.last:
        models = [
            average_snapshots(model, layout.SNAPSHOTS / member, ensemble.last)
            for model, member in zip(models, ensemble.members, strict=True)
        ]
    if ensemble.weights == "tune":
        equal, text = (
            Translator(models, device=decode.device, precision=decode.precision),
            ParallelText.open(layout.CLEAN),
        )
        sources, targets = (
            [row[:MAX_SOURCE_TOKENS] for row in equal.vocab.encode(side)]
            for side in (text.sources("val"), text.references("val"))
        )
        weights = tune_weights(equal.networks, MIXES[ensemble.method], sources, targets, len(equal.vocab), equal.device)
        say(f"{name}: tuned weights {', '.join(f'{weight:.2f}' for weight in weights)}")
    else:
        weights = shares(ensemble.weights, len(models))
    with atomic_folder(layout.ENSEMBLES / name) as folder:
        write_json(folder / "ensemble.json", ensemble.model_dump() | {"weights": weights})
        if ensemble.method == "average":
            models, weights = [average(models, weights)], [1.0]
            models[0].save(folder)
    return Translator(models, ensemble.method, weights, decode.device, decode.precision)


def translate_held_out(name: str, translator: Translator, options: dict[str, Any], folder: Path) -> float:
    """Write `{val,test}.txt` and, with scores, `.jsonl`. Returns the sentences per second on the test set."""
    text = ParallelText.open(layout.CLEAN)
    for split in layout.HELD_OUT:
        sources, start = text.sources(split), time.perf_counter()
        best = [found[0] for found in track(translator.search(sources, **options), f"{name}: {split}", len(sources))]
        speed = len(sources) / (time.perf_counter() - start)
        write_lines(folder / f"{split}.txt", (each.text for each in best))
        write_lines(folder / f"{split}.jsonl", (json.dumps(asdict(each), ensure_ascii=False) for each in best))
        proven = (
            f"; exact search finished on {sum(bool(each.finished) for each in best):,}"
            if options["search"] == "exact"
            else ""
        )
        say(f"{name}: translated {len(sources):,} {split} sentences, {speed:,.0f} a second{proven}")
    return speed


def write_log(name: str, translator: Translator, speed: float) -> None:
    """What the report shows of a system beside its translations. With this on disk, it needs no torch."""
    sources = ParallelText.open(layout.CLEAN).sources("test")
    outputs = read_lines(layout.TRANSLATIONS / name / "test.txt")
    legible = [pair for pair in zip(sources, outputs, strict=True) if 25 <= len(pair[0]) <= 60 and len(pair[1]) <= 200]
    maps = [translator.attention(*pair) for pair in legible[:: max(1, len(legible) // ATTENTION_MAPS)][:ATTENTION_MAPS]]
    weights = [weight for network in translator.networks for weight in network.parameters()]
    log = {
        "parameters": sum(weight.numel() for weight in weights),
        "sentences_per_second": speed,
        "hardware": describe(translator.device, weights[0].dtype),
        "attention": [asdict(each) for each in maps if each],
    }
    write_json(layout.DECODE_LOGS / f"{name}.json", log)
