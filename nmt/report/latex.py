"""reports/scores.tex: the ranking as a booktabs table, ready for \\input."""

from collections.abc import Iterator

from nmt.report.ranking import Ranking
from nmt.report.results import Results
from nmt.report.tables import figure
from nmt.scoring.metrics import TITLES

ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {character: f"{{{character}}}" for character in "[*"}  # either would be read as an option of the \\ before it
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
MARKS = {"within noise": r"\dagger", "behind": r"\ddagger"}
LEGEND = r"""Needs \usepackage{booktabs}. A cell is the mean of the seeds, and after \pm comes its 95% interval.
Marks are on the metric that ranks. Bold is the top score; a star in its place means that the metrics disagree, or that
it does not beat copy-source. A dagger is within noise of it. A double dagger is behind it, but with one run on a side,
which may be the luck of training. Any other system is worse, counting the luck of the sentences and of training
(p < 0.05, corrected for all pairs). A question mark is faulty output. copy-source is the floor, and gets no mark."""


def latex_table(results: Results) -> str:
    return "".join(f"{line}\n" for line in _lines(results))


def _lines(results: Results) -> Iterator[str]:
    directions = results.directions()
    ranked_by = {each.metric for each in results.rankings}
    on_val = [metric for metric in results.metric_names if metric == "bleu" or metric in ranked_by]
    shown = {each.task.name: results.metric_names if each.task.split == "test" else on_val for each in directions[0]}
    columns = [(name, metric) for name, metrics in shown.items() for metric in metrics]
    yield from (f"% {line}" for line in LEGEND.splitlines())
    for each in results.rankings:
        unseen = f"; the {len(each.rows)} unseen of its {len(each.paired)} sentences" * bool(each.seen)
        yield f"% {each.slug}: {each.scores.signature}{unseen}"
    yield f"% chrF: {results.rankings[0].scores.chrf_signature}"
    yield f"% chrF++: {results.rankings[0].scores.chrfpp_signature}"
    yield rf"\begin{{tabular}}{{l{'r' * len(columns)}}}"
    yield r"\toprule"
    leaked = {each.task.name for each in directions[0] if each.seen}
    titles = {name: _text(name) + " (unseen)" * (name in leaked) for name in shown}
    yield _row(["", *(rf"\multicolumn{{{len(each)}}}{{c}}{{{titles[name]}}}" for name, each in shown.items())])
    starts = {name: columns.index((name, "bleu")) + 2 for name in shown}
    yield " ".join(rf"\cmidrule(lr){{{start}-{start + len(shown[name]) - 1}}}" for name, start in starts.items())
    yield _row(["System", *(_text(TITLES.get(metric, metric)) for _, metric in columns)])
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
    if not (ranking and system in ranking.counts):
        return ""
    score, _, interval = figure(ranking, system, metric).partition(" ± ")
    if metric == ranking.metric:
        marks = [mark for verdict, mark in MARKS.items() if system in ranking.standing(verdict)]
        marks += ["?"] * (system in ranking.task.faults) + [r"\star"] * (system == ranking.leader)
        score = rf"\textbf{{{score}}}" if system == ranking.best else "".join(f"$^{mark}$" for mark in marks) + score
    return rf"{score} $\pm$ {interval}" if interval else score


def _row(cells: list[str]) -> str:
    return rf"{' & '.join(cells)} \\"


def _text(text: str) -> str:
    return text.translate(ESCAPES)
