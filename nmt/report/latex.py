"""reports/scores.tex: the ranking as a booktabs table, ready for \\input."""

from collections.abc import Iterator
from statistics import fmean, stdev

from nmt.report.ranking import Ranking
from nmt.report.results import Results

ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {character: f"{{{character}}}" for character in "[*"}  # either would be read as an option of the \\ before it
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
METRICS = {"bleu": "BLEU", "chrf": "chrF"}


def latex_table(results: Results) -> str:
    return "".join(f"{line}\n" for line in _lines(results))


def _lines(results: Results) -> Iterator[str]:
    directions = results.directions()
    shown = {each.task.name: list(METRICS) if each.task.split == "test" else ["bleu"] for each in directions[0]}
    columns = [(name, metric) for name, metrics in shown.items() for metric in metrics]
    yield r"% Needs \usepackage{booktabs}. Bold is the best BLEU, and a dagger is within noise of it (paired bootstrap,"
    yield r"% p >= 0.05). With several seeds, a cell is their mean and standard deviation."
    yield from (f"% {each.slug}: {each.scores.signature}" for each in results.rankings)
    yield f"% chrF: {results.rankings[0].scores.chrf_signature}"
    yield rf"\begin{{tabular}}{{l{'r' * len(columns)}}}"
    yield r"\toprule"
    yield _row(["", *(rf"\multicolumn{{{len(each)}}}{{c}}{{{_text(name)}}}" for name, each in shown.items())])
    starts = {name: columns.index((name, "bleu")) + 2 for name in shown}
    yield " ".join(rf"\cmidrule(lr){{{start}-{start + len(shown[name]) - 1}}}" for name, start in starts.items())
    yield _row(["System", *(METRICS[metric] for _, metric in columns)])
    for rankings in directions:
        by_name, languages = {each.task.name: each for each in rankings}, rankings[0].task.languages
        yield r"\midrule"
        if directions[1:]:
            direction = rf"\emph{{{_text(languages.source)} $\rightarrow$ {_text(languages.target)}}}"
            yield _row([rf"\multicolumn{{{len(columns) + 1}}}{{l}}{{{direction}}}"])
        for system in rankings[0].systems:
            yield _row([_text(system), *(_cell(by_name.get(name), system, metric) for name, metric in columns)])
    yield r"\bottomrule"
    yield r"\end{tabular}"


def _cell(ranking: Ranking | None, system: str, metric: str) -> str:
    if not (ranking and (values := ranking.values(system, metric))):
        return ""
    cell = f"{fmean(values):.2f}"
    if metric == "bleu" and system == ranking.best:
        cell = rf"\textbf{{{cell}}}"
    if metric == "bleu" and system in ranking.tied():
        cell = rf"$^\dagger${cell}"
    return rf"{cell} $\pm$ {stdev(values):.2f}" if values[1:] else cell


def _row(cells: list[str]) -> str:
    return rf"{' & '.join(cells)} \\"


def _text(text: str) -> str:
    return text.translate(ESCAPES)
