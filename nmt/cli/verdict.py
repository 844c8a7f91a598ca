"""`nmt verdict`."""

import json
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

from nmt.base.files import aligned, read_lines
from nmt.base.text import Languages, squeeze
from nmt.cli.bleu import language_in
from nmt.console.errors import NmtError


def verdict(
    references: Annotated[list[Path], typer.Argument(metavar="REFERENCE...", help="One or more files, line for line.")],
    baseline: Annotated[list[Path], typer.Option(help="Its translations. Repeat it, once for each seed.")],
    system: Annotated[list[Path], typer.Option(help="The translations to judge. Repeat it, once for each seed.")],
    metric: Annotated[str, typer.Option(help="auto, bleu, chrf or chrfpp.")] = "auto",
    language: Annotated[str | None, typer.Option(help="Chooses BLEU's tokeniser, as for `nmt bleu`.")] = None,
    pretokenized: Annotated[bool, typer.Option("--pretokenized", help="Split at spaces alone.")] = False,
    same_weights: Annotated[
        bool, typer.Option("--same-weights", help="No training lies between the sides, as with another beam.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON object.")] = False,
) -> None:
    """Say whether a system is better than a baseline, counting the luck of the sentences and of training."""
    from nmt.scoring.caveats import output_fault
    from nmt.scoring.metrics import TITLES
    from nmt.scoring.scores import Scorer, ranking_metric
    from nmt.scoring.significance import Side, compare

    if metric not in ("auto", *TITLES):
        raise NmtError(f"--metric must be one of auto, {', '.join(TITLES)}, not {metric!r}.")
    languages = Languages("", language or language_in(references[0]), pretokenized)
    lines = _read(references, [*baseline, *system])
    columns = [lines[path] for path in references]
    for path in (*baseline, *system):
        if fault := output_fault(lines[path], columns, languages):
            raise NmtError(f"{path} {fault} It gets no verdict.")
    scorer = Scorer(columns, languages)
    counts = {path: scorer.count(lines[path]) for path in (*baseline, *system)}

    def sides(name: str) -> list[Side]:
        """Copies of one output are one run, or they would fake certainty."""
        distinct = ({tuple(lines[path]): path for path in paths}.values() for paths in (baseline, system))
        return [Side([counts[path].by[name] for path in paths], not same_weights) for paths in distinct]

    chosen = ranking_metric(metric, [each.score for each in sides("bleu")])
    results = {name: compare(sides(name)[0], sides(name)[1]) for name in dict.fromkeys([chosen, "bleu", "chrfpp"])}
    too_low = metric == "auto" and chosen != "bleu"
    disagree = not too_low and {1, -1} <= {each.sign for each in results.values()}
    if as_json:
        summary: dict[str, Any] = results[chosen].as_json() | {"metrics_disagree": disagree}
        summary |= {"verdict": "within noise"} if disagree and metric == "auto" else {}
        print(json.dumps(summary | {"comparisons": [each.as_json() for each in results.values()]}))
        return
    for name, result in results.items():
        before, after = (f"{each.score:.2f} ± {each.interval:.2f}" for each in sides(name))
        print(f"{TITLES[name]:7}baseline {before}, system {after}: {result}")
    if too_low:
        print("BLEU is too low here to mean anything, so go by chrF++.")
    if disagree:
        print("The metrics disagree, so neither side wins.")
    if not results[chosen].settled:
        print(
            "With one run on a side, this is about these outputs only; another seed might turn it around. To settle "
            "it, train each with three seeds, and repeat --baseline and --system once for each."
        )


def _read(references: list[Path], outputs: list[Path]) -> dict[Path, list[str]]:
    """Each file's lines, less the rows that have no reference."""
    first = references[0]
    lines = {path: list(map(squeeze, read_lines(path))) for path in dict.fromkeys([*references, *outputs])}
    length = min(len(list(aligned(each, lines[first], path, first))) for path, each in lines.items())
    rows = [row for row in range(length) if any(lines[path][row] for path in references)]
    if not rows:
        raise NmtError(f"{first} holds no reference.")
    if blank := sum(any(each[row] for each in lines.values()) for row in range(length)) - len(rows):
        warnings.warn(f"Lines without a reference are left out: {blank:,} of {length:,}.", stacklevel=2)
    return {path: [each[row] for row in rows] for path, each in lines.items()}
