"""Times our training and decoding, and CTranslate2's decoding of our Transformer. It writes .bench/ours.json."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import torch

from bench.harness import CORES, MULTI30K, TRANSFORMER, WORK, forget_training, install, measure, prepare_multi30k, stage
from nmt.backends.ctranslate2.export import export_ctranslate2
from nmt.base import layout
from nmt.base.files import read_json, remove, write_json
from nmt.base.text import ParallelText
from nmt.console.entry import run_command
from nmt.models.hardware import choose_dtype, describe
from nmt.scoring.scores import Scorer

CTRANSLATE2 = ("ctranslate2==4.9.4", "sentencepiece")
LSTM = {"arch": "rnn", "dropout": 0.0, "learning_rate": 0.012}
QUICK = LSTM | {"width": 160, "readout": True, "epochs": 2, "validate_every": 0.25}  # soonest to the goal
MODELS = {
    "transformer": {"arch": "transformer", **TRANSFORMER, "learning_rate": 0.004, "epochs": 2, "validate_every": 0.2},
    "light": LSTM | {"width": 128, "epochs": 3, "validate_every": 3.0},  # fastest to decode
    **{f"quick-{seed}": QUICK | {"seeds": [seed]} for seed in (1, 2, 3)},
}
CPU = torch.device("cpu")


def matrix_product_rate(dtype: torch.dtype, size: int = 1024) -> float:
    """Returns the machine's peak rate on a matrix product, in floating-point operations a second."""
    left, right = torch.randn(2, size, size, dtype=dtype)
    seconds = []
    for _ in range(30):
        start = time.perf_counter()
        left @ right
        seconds.append(time.perf_counter() - start)
    return 2 * size**3 / min(seconds)


def train(name: str) -> dict[str, Any]:
    """Trains one of `MODELS`, and returns its peak memory and learning curve."""
    usage = stage(MULTI30K, "train", name)
    return {
        "megabytes": usage.megabytes,
        "curve": read_json(MULTI30K / layout.TRAIN_LOGS / name / "run.json")["points"],
    }


def decode(contenders: dict[str, list[object]]) -> dict[str, dict[str, Any]]:
    """Returns each contender's speeds, peak memory and BLEU on the test set.

    They take turns in three rounds, so that a noisy minute hurts all alike.
    """
    text = ParallelText.open(MULTI30K / layout.CLEAN)
    scorer = Scorer([text.references("test")], text.languages)
    results: dict[str, dict[str, Any]] = {name: {"speeds": []} for name in contenders}
    for _ in range(3):
        for name, (python, *arguments) in contenders.items():
            usage = measure([python, "-m", "bench.decoders", text.paths("test")[0], *arguments], MULTI30K)
            seconds, output = json.loads(usage.output)
            results[name]["speeds"].append(len(output) / seconds)
            results[name].update(megabytes=usage.megabytes, bleu=scorer.count(output).scores.bleu)
    return results


def main() -> None:
    """Train the benchmark's Transformer and LSTMs, and time beam search."""
    forget_training(MULTI30K)
    prepare_multi30k(models=MODELS)
    torch.set_num_threads(CORES)
    dtype = choose_dtype("auto", CPU)
    results = {"hardware": describe(CPU, dtype), "flops": matrix_product_rate(dtype)}
    results["training"] = {name: train(name) for name in MODELS}

    transformer, light, exported = layout.MODELS / "transformer", layout.MODELS / "light", Path("exported")
    remove(MULTI30K / exported)
    export_ctranslate2(MULTI30K / transformer, MULTI30K / exported)
    peer = install("ctranslate2", *CTRANSLATE2)
    results["decoding"] = decode(
        {
            "nmt, Transformer": [sys.executable, "nmt", transformer],
            "CTranslate2 fp32": [peer, "ctranslate2", exported, "float32", CORES],
            "CTranslate2 int8": [peer, "ctranslate2", exported, "int8", CORES],
            "nmt, light LSTM": [sys.executable, "nmt", light],
            "nmt, ensemble of both": [sys.executable, "nmt", transformer, light],
        }
    )
    write_json(WORK / "ours.json", results)


if __name__ == "__main__":
    run_command(main)
