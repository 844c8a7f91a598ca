"""Measures default fine-tuning of one of our own models: what it gains on Django's messages, and what it forgets."""

import shutil
from pathlib import Path
from typing import Annotated

import typer
from sacrebleu import BLEU, CHRF
from tabulate import tabulate

from bench.harness import WORK, stage, write_params
from nmt import Translator
from nmt.base import layout
from nmt.base.text import ParallelText
from nmt.console.entry import run_command

FOLDER = WORK / "adaptation"
DOMAINS = {"Django": layout.CLEAN_SETS / "django", "Old domain": layout.CLEAN}
METRICS = {"BLEU": BLEU(), "chrF++": CHRF(word_order=2)}


def scores(model: Path) -> dict[str, str]:
    """Returns each metric's score in each domain, as "validation / test"."""
    translator, row = Translator.load(model), {}
    for domain, folder in DOMAINS.items():
        text = ParallelText.open(FOLDER / folder)
        outputs = {
            split: [found[0].text for found, _ in translator.search_quietly(text.sources(split))]
            for split in layout.HELD_OUT
        }
        for name, metric in METRICS.items():
            found = (metric.corpus_score(outputs[split], [text.references(split)]).score for split in outputs)
            row[f"{domain}, {name}"] = " / ".join(f"{score:.1f}" for score in found)
    return row


def main(model: Annotated[Path, typer.Argument(help="The default run's models/transformer.")]) -> None:
    """Tune MODEL on Django's messages alone, with no other key, and print its scores before and after."""
    start = shutil.copytree(model, FOLDER / "pretrained/start", dirs_exist_ok=True)
    tuned = {"init": "pretrained/start", "data": {"django": 1}}
    write_params(FOLDER, data={"django": {"name": "django"}}, models={"tuned": tuned}, ensembles={})
    for arguments in (["download"], ["download", "django"], ["clean"], ["train", "tuned"]):
        stage(FOLDER, *arguments)
    rows = [{"Model": "as it is"} | scores(start), {"Model": "tuned"} | scores(FOLDER / layout.MODELS / "tuned")]
    print(tabulate(rows, "keys", "pipe"))


if __name__ == "__main__":
    run_command(main)
