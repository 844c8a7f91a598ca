"""Trains and times Joey NMT on our tokens, with the sizes of our Transformer. It writes .bench/joey.json."""

import json
import subprocess
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from ruamel.yaml import YAML
from sacrebleu import BLEU

from bench.harness import ENVIRONMENT, GOAL_BLEU, MULTI30K, TRANSFORMER, WORK, install, prepare_multi30k
from nmt.base.files import read_lines, remove, write_json, write_lines
from nmt.base.layout import CLEAN, SPLITS, TOKENS
from nmt.base.text import ParallelText
from nmt.console.entry import run_command
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.data.preparation.vocab import Vocabulary

REQUIREMENTS = ("torch==2.13.0", "joeynmt==2.3.0", "importlib_metadata", "setuptools<80", "sentencepiece==0.2.0")
VALIDATE_EVERY = 300
TRIALS = [(1e-3, 100), (2e-3, 150), (4e-3, 300)]  # learning rate and warm-up, each tried until the first validation
MOST_STEPS = 6000


@dataclass
class Joey:
    """Joey NMT in a virtual environment of its own, with a folder for its data and its model."""

    python: Path
    folder: Path
    text: ParallelText
    vocab: Vocabulary

    def write_data(self) -> None:
        """Writes our vocabulary and our tokenised text as the files that Joey NMT reads."""
        pieces = self.vocab.pieces
        # Joey adds its own four control tokens.
        write_lines(self.folder / "vocab.txt", pieces[self.vocab.special.end + 1 :])
        for split in SPLITS:
            for path in self.text.paths(split):
                rows = self.vocab.encode(list(read_lines(path)))
                write_lines(self.folder / path.name, (" ".join(pieces[token] for token in row) for row in rows))

    def train(self, rate: float, warmup: int, steps: int) -> list[dict[str, float]]:
        """Trains for `steps` updates or until the goal is reached, and returns the curve of greedy validation BLEU."""
        remove(self.folder / "model")
        (self.folder / "model").mkdir()
        curve = []
        with closing(self._run("train", self._config(rate, warmup, steps))) as events:
            for point in events:
                output = list(read_lines(self.folder / "model" / f"{point['step']}.hyps"))
                curve.append(point | {"bleu": self._bleu(output, "val")})
                say(f"Joey NMT, rate {rate}, warm-up {warmup}: {curve[-1]}")
                if curve[-1]["bleu"] >= GOAL_BLEU:
                    break
        return curve

    def decode(self) -> dict[str, Any]:
        """Returns the speed and BLEU of a beam of 5 on the test set, with the best checkpoint of the last training."""
        [result] = self._run("decode", self._config(1e-3, 1, 1))
        bleu = self._bleu(result.pop("output"), "test")
        return result | {"bleu": bleu}

    def _bleu(self, output: list[str], split: str) -> float:
        """Joins Joey NMT's subwords into words, and returns their BLEU."""
        text = [line.replace(" ", "").replace("▁", " ").strip() for line in output]
        return BLEU(tokenize="none", force=True).corpus_score(text, [self.text.references(split)]).score

    def _run(self, mode: str, config: dict[str, Any]) -> Generator[dict[str, Any], None, None]:
        """Starts `bench.joey_worker`, and yields each JSON object that it reports."""
        YAML().dump(config, self.folder / "config.yaml")
        command = [str(self.python), "-m", "bench.joey_worker", mode, str(self.folder / "config.yaml")]
        environment = ENVIRONMENT | {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}
        with (
            (self.folder / "log.txt").open("w") as log,
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, env=environment) as worker,
        ):
            try:
                yield from map(json.loads, worker.stdout or [])
                if worker.wait():
                    raise NmtError(f"Joey NMT failed; see {log.name}")
            finally:
                worker.kill()

    def _config(self, rate: float, warmup: int, steps: int) -> dict[str, Any]:
        """Returns Joey NMT's configuration for one learning-rate schedule."""

        def side(language: str) -> dict[str, Any]:
            vocab = str(self.folder / "vocab.txt")
            return {"lang": language, "level": "word", "lowercase": False, "voc_file": vocab, "max_length": 200}

        def stack() -> dict[str, Any]:
            """Returns the settings of the encoder, which are also those of the decoder."""
            return {
                "type": "transformer",
                "num_layers": TRANSFORMER["layers"],
                "num_heads": TRANSFORMER["heads"],
                "hidden_size": TRANSFORMER["width"],
                "ff_size": TRANSFORMER["feedforward"],
                "dropout": 0.1,
                "layer_norm": "pre",
                "embeddings": {"embedding_dim": TRANSFORMER["width"], "scale": True},
            }

        files = {key: str(self.folder / split) for key, split in zip(("train", "dev", "test"), SPLITS, strict=True)}
        return {
            "name": "bench",
            "model_dir": str(self.folder / "model"),
            "use_cuda": False,
            "data": files | {"dataset_type": "plain", "src": side("en"), "trg": side("de")},
            "testing": {
                "beam_size": 5,
                "beam_alpha": 1.0,
                "batch_size": 64,
                "max_output_length": 50,
                "eval_metrics": ["bleu"],
                "sacrebleu_cfg": {"tokenize": "none"},
            },
            "training": {
                "optimizer": "adamw",
                "adam_betas": [0.9, 0.98],
                "scheduling": "warmupinversesquareroot",
                "learning_rate": rate,
                "learning_rate_warmup": warmup,
                "learning_rate_min": 0.0,
                "label_smoothing": 0.1,
                "normalization": "tokens",
                "clip_grad_norm": 1.0,
                "batch_size": 2048,
                "batch_type": "token",
                "epochs": 100,
                "updates": steps,
                "logging_freq": VALIDATE_EVERY,
                "validation_freq": VALIDATE_EVERY,
                "early_stopping_metric": "bleu",
                "keep_best_ckpts": 1,
                "print_valid_sents": [],
            },
            "model": {
                "initializer": "xavier_uniform",
                "embed_initializer": "xavier_uniform",
                "bias_initializer": "zeros",
                "tied_embeddings": True,
                "tied_softmax": True,
                "encoder": stack(),
                "decoder": stack(),
            },
        }


def main(
    schedule: Annotated[
        tuple[float, int] | None, typer.Option(help="A learning rate and a warm-up, to skip the trials.")
    ] = None,
) -> None:
    """Train Joey NMT to 20 validation BLEU with the best of a few schedules, and time its beam search."""
    prepare_multi30k()
    python = install("joey", *REQUIREMENTS)
    joey = Joey(python, WORK / "joey", ParallelText.open(MULTI30K / CLEAN), Vocabulary.load(MULTI30K / TOKENS))
    joey.write_data()
    rate, warmup = schedule or max(TRIALS, key=lambda trial: joey.train(trial[0], trial[1], VALIDATE_EVERY)[0]["bleu"])
    curve = joey.train(rate, warmup, MOST_STEPS)
    write_json(WORK / "joey.json", {"rate": rate, "warmup": warmup, "curve": curve, "decoding": joey.decode()})


if __name__ == "__main__":
    run_command(main)
