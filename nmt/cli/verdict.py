"""`nmt verdict` tests whether one system's files of translations are better than another's."""

import json
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from more_itertools import split_before, unique_everseen
from typer.core import TyperCommand

from nmt.base.text import Languages
from nmt.cli.scored_files import language_in, read_rows
from nmt.console.errors import NmtError
from nmt.console.progress import counted

if TYPE_CHECKING:
    from nmt.scoring.verdicts import Side, Verdict

SIDE_FLAGS = ("--baseline", "--system")


class VerdictCommand(TyperCommand):
    """Lets --baseline and --system take all the files that follow them, as a shell pattern gives several.

    Typer takes one value for a flag, and would pass the other files on as references.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Repeats a side's flag before each of its files: `--system a b` becomes `--system a --system b`."""
        switches = {flag for option in self.params if getattr(option, "is_flag", False) for flag in option.opts}
        flagged, references, further_files = [], [], []
        for group in split_before(args, lambda word: word.startswith("--")):
            flag, equals, _ = group[0].partition("=")
            if not flag.startswith("--"):
                own_words = 0
            elif equals or flag in switches or flag == "--":
                own_words = 1
            else:
                own_words = 2
            flagged += group[:own_words]
            for file in group[own_words:]:
                if flag in SIDE_FLAGS:
                    further_files.append(file)
                    flagged += [flag, file]
                else:
                    references.append(file)
                    flagged.append(file)
        if not references and len(further_files) > 1:
            raise NmtError(
                f"Cannot tell which of {', '.join(further_files)} are references. "
                "Name the references first: nmt verdict REFERENCE... --baseline FILE... --system FILE..."
            )
        return super().parse_args(ctx, flagged if references else args)


def verdict(
    references: Annotated[
        list[Path], typer.Argument(metavar="REFERENCE...", help="One or more files, line for line. Name them first.")
    ],
    baseline: Annotated[list[Path], typer.Option(metavar="FILE...", help="Its translations: a file for each seed.")],
    system: Annotated[
        list[Path], typer.Option(metavar="FILE...", help="The translations to judge: a file for each seed.")
    ],
    metric: Annotated[str, typer.Option(help="auto, bleu, chrf or chrfpp.")] = "auto",
    language: Annotated[str | None, typer.Option(help="Chooses BLEU's tokeniser, as for `nmt bleu`.")] = None,
    pretokenized: Annotated[bool, typer.Option("--pretokenized", help="Split at spaces alone.")] = False,
    same_weights: Annotated[
        bool, typer.Option("--same-weights", help="No training lies between the sides, as with another beam.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON object.")] = False,
) -> None:
    """Say whether a system is better than a baseline, counting the luck of the sentences and of training."""
    from nmt.scoring.metrics import BUILT_IN_METRICS
    from nmt.scoring.output_faults import output_fault
    from nmt.scoring.scores import Scorer
    from nmt.scoring.verdicts import WITHIN_NOISE, Side, choose_metrics, judge

    if metric not in ("auto", *BUILT_IN_METRICS):
        raise NmtError(f"--metric must be one of auto, {', '.join(BUILT_IN_METRICS)}, not {metric!r}.")
    languages = Languages("", language or language_in(references[0]), pretokenized)
    lines = _read(references, [*baseline, *system])
    reference_lines = [lines[path] for path in references]
    # Copies of one output count as one run, or they would fake certainty.
    baseline, system = (list(unique_everseen(paths, key=lines.get)) for paths in (baseline, system))
    outputs = [*baseline, *system]
    for path in outputs:
        if fault := output_fault(lines[path], reference_lines, languages):
            raise NmtError(f"{path} {fault} It gets no verdict.")
    scorer = Scorer(reference_lines, languages)
    counts = dict(zip(outputs, scorer.count_all([lines[path] for path in outputs]), strict=True))

    def side(paths: list[Path], metric_name: str) -> Side:
        return Side([counts[path].by[metric_name] for path in paths], has_training_luck=not same_weights)

    metrics = choose_metrics(metric, [side(baseline, "bleu").score, side(system, "bleu").score])
    sides = {name: (side(baseline, name), side(system, name)) for name in metrics.tested}
    result = judge(metrics, sides)
    if not as_json:
        _print_verdict(result, sides, references)
        return
    summary = result.main.as_json() | {
        "metrics_disagree": result.metrics_disagree,
        "references": len(references),
        "baseline_runs": len(baseline),
        "system_runs": len(system),
        "comparisons": [comparison.as_json() for comparison in result.by_metric.values()],
    }
    if result.metrics_disagree and metric == "auto":  # a program that named a metric gets that metric's verdict
        summary["verdict"] = WITHIN_NOISE
    print(json.dumps(summary))


def _print_verdict(result: "Verdict", sides: dict[str, tuple["Side", "Side"]], references: list[Path]) -> None:
    """Prints a line for each metric, then what was scored, and then how to read the result."""
    from nmt.scoring.verdicts import WHY_UNSETTLED

    for name, comparison in result.by_metric.items():
        before, after = (f"{side.score:.2f} ± {side.interval:.2f}" for side in sides[name])
        print(f"{comparison.metric.title:7}baseline {before}, system {after}: {comparison}")
    baseline, system = sides["bleu"]
    print(
        f"Scored {counted(len(baseline.runs), 'run')} of the baseline and {len(system.runs)} of the system "
        f"against {counted(len(references), 'reference')}: {', '.join(map(str, references))}"
    )
    if result.metrics.bleu_too_low:
        print("BLEU is too low here to mean anything, so go by chrF++.")
    if result.metrics_disagree:
        print("The metrics disagree, so neither side wins.")
    if result.needs_more_runs:
        print(f"{WHY_UNSETTLED} To settle it, train each with three seeds, and give --baseline and --system all files.")


def _read(references: list[Path], outputs: list[Path]) -> dict[Path, tuple[str, ...]]:
    """Returns each file's lines, less the rows that have no reference."""
    if both := [path for path in outputs if path in references]:
        raise NmtError(f"{both[0]} is given both as a reference and as a translation. A shell pattern may fit both.")
    paths = list(dict.fromkeys([*references, *outputs]))
    reference_files = len(set(references))
    rows = list(read_rows(paths))
    scored = [row for row in rows if any(row[:reference_files])]
    if not scored:
        raise NmtError(f"{references[0]} holds no reference.")
    if left_out := sum(map(any, rows)) - len(scored):
        warnings.warn(f"Lines without a reference are left out: {left_out:,} of {len(rows):,}.", stacklevel=2)
    return dict(zip(paths, zip(*scored, strict=True), strict=True))
