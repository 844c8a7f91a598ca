"""reports/scores.tex: the ranking as a booktabs table, ready for \\input."""

from collections.abc import Iterator
from itertools import accumulate, pairwise

from more_itertools import run_length

from nmt.base.text import Languages
from nmt.report.ranking import Ranking
from nmt.report.results import Results, systems_in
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
    ranked_by = {each.metric for each in results.rankings}
    on_val = [metric for metric in results.metric_names if metric == "bleu" or metric in ranked_by]
    sets = {each.task.name: each for each in results.as_written}
    columns = [
        (name, metric)
        for name, each in sets.items()
        for metric in (results.metric_names if each.task.split == "test" else on_val)
    ]
    yield from (f"% {line}" for line in LEGEND.splitlines())
    for each in results.rankings:
        unseen = f"; the {len(each.rows)} unseen of its {len(each.paired)} sentences" * bool(each.seen)
        yield f"% {each.slug}: {each.scores.signature}{unseen}"
    yield f"% chrF: {results.rankings[0].scores.chrf_signature}"
    yield f"% chrF++: {results.rankings[0].scores.chrfpp_signature}"
    yield rf"\begin{{tabular}}{{l{'r' * len(columns)}}}"
    yield r"\toprule"
    if results.several_pairs:
        yield from _spanning([_direction(sets[name].task.languages) for name, _ in columns])
    yield from _spanning([_text(name) + " (unseen)" * bool(sets[name].seen) for name, _ in columns])
    yield _row(["System", *(_text(TITLES.get(metric, metric)) for _, metric in columns)])
    turned = [each for each in results.rankings if not each.as_written]
    for rankings in filter(None, (results.as_written, turned)):
        by_name = {each.task.name: each for each in rankings}
        yield r"\midrule"
        if turned:
            heading = ", ".join(map(_direction, dict.fromkeys(each.task.languages for each in rankings)))
            yield _row([rf"\multicolumn{{{len(columns) + 1}}}{{l}}{{\emph{{{heading}}}}}"])
        for system in systems_in(rankings):
            yield _row([_text(system), *(_cell(by_name.get(name), system, metric) for name, metric in columns)])
    yield r"\bottomrule"
    yield r"\end{tabular}"


def _spanning(titles: list[str]) -> Iterator[str]:
    """A row in which the columns that share a title stand under it, and a rule under each."""
    runs = list(run_length.encode(titles))
    ends = accumulate((width for _, width in runs), initial=1)
    yield _row(["", *(rf"\multicolumn{{{width}}}{{c}}{{{title}}}" for title, width in runs)])
    yield " ".join(rf"\cmidrule(lr){{{before + 1}-{last}}}" for before, last in pairwise(ends))


def _direction(languages: Languages) -> str:
    return rf"{_text(languages.source)} $\rightarrow$ {_text(languages.target)}"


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
