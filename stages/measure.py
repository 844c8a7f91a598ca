"""The stage `measure` scores all translations with one entry of `metrics`, such as BERTScore."""

from typing import Annotated

import typer

from nmt.base import layout
from nmt.base.files import atomic_folder, write_json
from nmt.console.errors import NmtError
from nmt.pipeline.measuring import all_outputs, plan_metric, plan_scoring
from nmt.pipeline.metrics import read_metric
from nmt.pipeline.revisions import pin_metric
from nmt.scoring.sentence_metrics.measuring import best_score, measure
from stages.command import run_stage


def main(metric: Annotated[str, typer.Argument(help="A key of `metrics` in params.yaml.")]) -> None:
    """Score each line of every system's translations into scores/METRIC. Lines that were scored before are reused.

    Reads that entry of `metrics`, translations/, and the val and test sets.

    Writes scores/METRIC.
    """
    settings, outputs = read_metric(metric), all_outputs()
    plan = plan_metric(metric, outputs)
    cache = layout.lasting_folder() / layout.KNOWN_SCORES / f"{plan_scoring(settings).key}.json"
    all_lines = (line for seeds in outputs.values() for lines in seeds for line in lines)
    segments = (segment for line in all_lines for segment in line)  # a line has one for each reference
    try:
        scores = measure(metric, pin_metric(settings), segments, cache)
    except NmtError as error:
        raise NmtError(f"metrics.{metric}: {error}") from None

    destination = layout.SCORES / metric
    with atomic_folder(destination) as folder:
        for key, seeds in outputs.items():
            numbers = [[best_score(settings, line, scores) for line in lines] for lines in seeds]
            write_json(folder / layout.sentence_scores(metric, *key).relative_to(destination), numbers)
    plan.write_beside(destination, command=f"measure {metric}")


if __name__ == "__main__":
    run_stage(main)
