"""Measures the default `transformer`, with no setting changed, on corpora that are not the default one."""

from pathlib import Path
from typing import Annotated, Any

import typer
from ruamel.yaml import YAML
from sacrebleu import BLEU, CHRF
from tabulate import tabulate

from bench.harness import ROOT, WORK, stage, write_params
from nmt import Translator
from nmt.base import layout
from nmt.base.records import SystemRecord
from nmt.base.text import ParallelText
from nmt.console.entry import run_command
from nmt.console.errors import NmtError

MODEL = "transformer"
CHOSEN = {"tokenize.vocab_size": "Vocabulary", "batch.tokens": "Batch", "epochs": "Epochs", "decode.alpha": "Alpha"}


def corpora(folder: Path) -> dict[str, tuple[dict[str, Any], str]]:
    """Returns each corpus's entry in params.yaml, and the metric that its literature reports."""

    def own(name: str, source: str, target: str) -> dict[str, Any]:
        return {"name": "own", "path": str(folder.resolve() / name), "source": source, "target": target}

    return {
        "multi30k-3000": ({"name": "multi30k", "pairs": 3000}, "BLEU"),
        "multi30k-first-3000": (own("multi30k-first-3000", "en", "de"), "BLEU"),
        "multi30k-300": ({"name": "multi30k", "pairs": 300}, "BLEU"),
        "pronunciation-fr": (own("pronunciation-fr", "src", "tgt"), "% right"),
        "pronunciation-hu": (own("pronunciation-hu", "src", "tgt"), "% right"),
        "bribri": (own("bribri", "es", "bzd"), "chrF"),
        "homeassistant": ({"name": "homeassistant"}, "BLEU"),
    }


def score(metric: str, outputs: list[str], references: list[str], pretokenized: bool) -> float:
    """Scores translations with sacreBLEU, or by the share that is exactly right."""
    if metric == "% right":
        return 100 * sum(map(str.__eq__, outputs, references)) / len(references)
    scorer = CHRF() if metric == "chrF" else BLEU(tokenize="none" if pretokenized else "13a", force=True)
    return float(scorer.corpus_score(outputs, [references]).score)


def measure_corpus(name: str, corpus: dict[str, Any], metric: str) -> dict[str, str]:
    """Train through the pipeline's own stages, and return a row of the table."""
    folder = WORK / "corpora" / name
    entry = YAML(typ="safe").load(ROOT / "params.yaml")["models"][MODEL] | {"seeds": [1]}
    write_params(folder, corpus=corpus, models={MODEL: entry}, ensembles={})
    for preparation in ("download", "clean", "tokenize", "batch"):
        stage(folder, preparation)
    training = stage(folder, "train", MODEL)
    chosen = SystemRecord.read(folder / layout.system_record(MODEL)).chosen
    text, translator = ParallelText.open(folder / layout.CLEAN), Translator.load(folder / layout.MODELS / MODEL)

    row = {"Corpus": name, "Pairs": f"{len(text.sources('train')):,}"}
    row |= {title: f"{chosen[key]:,}" for key, title in CHOSEN.items()}
    row |= {"Seconds": f"{training.seconds:.0f}", "Score": metric}
    for title, split, protect in (("Val, unprotected", "val", False), ("Val", "val", True), ("Test", "test", True)):
        outputs = [found[0].text for found, _ in translator.search_quietly(text.sources(split), protect=protect)]
        references = text.references(split)
        row[title] = f"{score(metric, outputs, references, text.languages.pretokenized):.1f}"
    return row | {"Length ratio": f"{sum(map(len, outputs)) / sum(map(len, references)):.2f}"}


def main(
    folder: Annotated[Path, typer.Argument(help="Holds a folder for each corpus that is not built in.")],
    names: Annotated[list[str] | None, typer.Argument(help="The corpora to measure; all unless given.")] = None,
) -> None:
    """Print, for each corpus, the settings that were chosen, the seconds of `train`, and the scores."""
    known = corpora(folder)
    if unknown := set(names or ()) - known.keys():
        raise NmtError(f"There is no corpus {min(unknown)}. The corpora are: {', '.join(known)}.")
    rows = [measure_corpus(name, *known[name]) for name in names or known]
    print(tabulate(rows, "keys", "pipe", disable_numparse=True))


if __name__ == "__main__":
    run_command(main)
