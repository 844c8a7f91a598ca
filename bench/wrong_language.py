"""Measures what it gains and costs to search again when a translation comes out in the wrong language.

Run `python -m bench.wrong_language` in the folder of an experiment that has trained a model with several target
languages, such as the recipe `transfer`.
"""

import time
from pathlib import Path
from typing import Annotated

import sacrebleu
import typer
from tabulate import tabulate

from nmt import Translator
from nmt.base.sets import all_sets
from nmt.data.cleaning.language_identification import rival_leads
from nmt.report.wrong_language import WrongLanguageCount
from nmt.translation.loading import directions_of
from nmt.translation.search_engine import SearchEngine

HEADERS = ["Set", "Searched again", "chrF++", "BLEU", "Wrong by py3langid", "With the letters", "CPU seconds"]


def main(
    model: Path = Path("models/joint"),
    split: Annotated[str, typer.Option(help="val or test")] = "val",
    letters: Annotated[str, typer.Option(help="Count the lines that have one of these.")] = "ěřů",
) -> None:
    """Print each set's scores and lines in the wrong language, without the second search and with it."""
    directions = directions_of([model])
    languages = {side for direction in directions for side in (direction.source, direction.target)}
    rows = []
    for held_out in all_sets():
        if held_out.split != split or held_out.languages not in directions:
            continue
        target, references = held_out.languages.target, held_out.references()
        for searches_again in (False, True):
            translator = Translator.load(model, target_language=target, precision="fp32")
            assert isinstance(translator.engine, SearchEngine)
            if not searches_again:
                translator.engine.foreign_tokens = frozenset()
            start = time.process_time()
            outputs = translator.translate(held_out.sources())
            seconds = time.process_time() - start
            rows.append(
                [
                    f"{held_out.name}, {target}",
                    "yes" if searches_again else "no",
                    sacrebleu.corpus_chrf(outputs, references, word_order=2).score,
                    sacrebleu.corpus_bleu(outputs, references).score,
                    str(WrongLanguageCount.of(rival_leads(outputs, target, languages))),
                    sum(not set(letters).isdisjoint(output.lower()) for output in outputs),
                    seconds,
                ]
            )
    print(tabulate(rows, HEADERS, "github", floatfmt=".2f"))


if __name__ == "__main__":
    typer.run(main)
