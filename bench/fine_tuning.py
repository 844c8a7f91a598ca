"""Measures what fine-tuning a Hub model gains, through the pipeline's own stages and with its default settings."""

from pathlib import Path
from typing import Annotated, Any

import typer
from ruamel.yaml import YAML
from sacrebleu import BLEU, CHRF
from tabulate import tabulate

from bench.harness import WORK, stage, write_params
from nmt.backends.hub.record import RECORD_FILE
from nmt.base import layout
from nmt.base.files import read_json, read_lines
from nmt.console.entry import run_command

FOLDER = WORK / "fine-tuning"
COLUMNS = ("BLEU", "chrF", "chrF++", "length ratio")


def scores(system: str, target: str) -> list[float]:
    """Returns the figures of COLUMNS for the validation set, and then for the test set."""
    figures = []
    for split in layout.HELD_OUT:
        outputs = list(read_lines(FOLDER / layout.translation(system, split)))
        references = list(read_lines(FOLDER / layout.CLEAN / f"{split}.{target}"))
        figures += [metric.corpus_score(outputs, [references]).score for metric in (BLEU(), CHRF(), CHRF(word_order=2))]
        figures.append(sum(map(len, outputs)) / sum(map(len, references)))
    return figures


def main(
    corpus: Annotated[Path | None, typer.Argument(help="A corpus's folder. Without one, Django's messages.")] = None,
    source: str = "en",
    target: str = "de",
    pairs: Annotated[int | None, typer.Option(help="Train on this many pairs only.")] = None,
    hub: str = "google-t5/t5-small",
    keys: Annotated[
        list[str] | None,
        typer.Option(help="Keys of the model's entry, such as 'lora: 16, epochs: 5'. Repeat it for several rows."),
    ] = None,
    untuned: Annotated[bool, typer.Option(help="Also score the model as it is.")] = True,
) -> None:
    """Print the validation and test scores of a Hub model before and after fine-tuning."""
    origin = {"name": "own", "path": str(corpus.resolve())} if corpus else {"name": "django"}
    corpus_settings = origin | {"source": source, "target": target, "pairs": pairs}
    write_params(FOLDER, corpus=corpus_settings, models={"tuned": {"hub": hub}}, ensembles={})
    (FOLDER / "pretrained").mkdir(exist_ok=True)  # `check` wants the folder that params.yaml names
    for name in ("download", "clean"):
        stage(FOLDER, name)

    def run(system: str, entry: dict[str, Any]) -> list[float]:
        """Returns the model's updates, the update that it kept, the seconds of its training, and its scores."""
        write_params(FOLDER, corpus=corpus_settings, models={system: {"hub": hub} | entry}, ensembles={})
        stage(FOLDER, "check")
        training = stage(FOLDER, "train", system)
        stage(FOLDER, "decode", system)
        log = read_json(FOLDER / layout.training_log(system))
        updates = max((point["step"] for point in log["points"]), default=0)
        return [updates, log["kept_step"] or 0, round(training.seconds), *scores(system, target)]

    rows = [[text or "default", *run("tuned", YAML(typ="safe").load(f"{{{text}}}"))] for text in keys or [""]]
    if untuned:
        # T5 is run on languages that it never learnt only if it is given a prefix.
        prefix = read_json(FOLDER / layout.MODELS / "tuned" / RECORD_FILE)["settings"]["prefix"]
        rows.insert(0, ["as it is", *run("untuned", {"epochs": 0, "prefix": prefix})])
    headers = [hub, "Updates", "Kept", "Seconds", *(f"{split} {name}" for split in layout.HELD_OUT for name in COLUMNS)]
    print(tabulate(rows, headers, "pipe", floatfmt=("", ".0f", ".0f", ".0f", *(".1f", ".1f", ".1f", ".2f") * 2)))


if __name__ == "__main__":
    run_command(main)
