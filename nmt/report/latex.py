"""Writes reports/scores.tex: the scores on every set as a booktabs table, ready for \\input."""

from collections.abc import Iterator
from itertools import accumulate, pairwise

from more_itertools import run_length

from nmt.base.text import Languages
from nmt.report.ranking import Ranking
from nmt.report.results import Results, systems_in
from nmt.report.tables import score_text
from nmt.scoring.metrics import title_of
from nmt.scoring.verdicts import WITHIN_NOISE

ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {character: f"{{{character}}}" for character in "[*"}  # either would be read as an option of the \\ before it
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
LEGEND = r"""Needs \usepackage{booktabs}. A cell is the mean of the seeds, and after \pm comes its 95% interval.
Marks are on the metric that ranks. Bold is the top score; a star in its place means that the metrics disagree, or that
it does not beat copy-source. A dagger is within noise of it. A double dagger is behind it, but one of the two was
trained only once, so another seed might reverse that. Any other system is worse, counting the luck of the sentences
and of training (p < 0.05, corrected for all pairs). A question mark is faulty output. copy-source gets no mark."""

Column = tuple[str, str]  # a set and a metric


def latex_table(results: Results) -> str:
    """Returns the whole file: a legend and the signatures as comments, and then the table."""
    columns = _columns(results)
    lines = [
        *(f"% {line}" for line in _comments(results)),
        rf"\begin{{tabular}}{{l{'r' * len(columns)}}}",
        r"\toprule",
        *_head(results, columns),
        *_body(results, columns),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "".join(f"{line}\n" for line in lines)


def _columns(results: Results) -> list[Column]:
    """Gives a test set a column for every metric, and a validation set one for BLEU and for any metric that ranks."""
    ranking_metrics = {ranking.metric for ranking in results.rankings}
    return [
        (ranking.task.name, metric)
        for ranking in results.as_written
        for metric in results.metric_names
        if ranking.task.split == "test" or metric == "bleu" or metric in ranking_metrics
    ]


def _comments(results: Results) -> Iterator[str]:
    yield from LEGEND.splitlines()
    for ranking in results.rankings:
        line = f"{ranking.slug}: {ranking.any_scores.signature}"
        if ranking.seen:
            line += f"; the {len(ranking.rows)} unseen of its {len(ranking.complete_rows)} sentences"
        yield line
    for metric, signature in results.rankings[0].any_scores.other_signatures.items():
        yield f"{title_of(metric)}: {signature}"


def _head(results: Results, columns: list[Column]) -> Iterator[str]:
    """Yields the rows of titles: the language pairs if there are several, the sets, and the metrics."""
    sets = {ranking.task.name: ranking for ranking in results.as_written}
    if results.several_pairs:
        yield from _spanning_titles([_direction(sets[name].task.languages) for name, _ in columns])
    yield from _spanning_titles([_escape(f"{name} (unseen)" if sets[name].seen else name) for name, _ in columns])
    yield _row(["System", *(_escape(title_of(metric)) for _, metric in columns)])


def _body(results: Results, columns: list[Column]) -> Iterator[str]:
    """Yields a row for each system. Those that translate the sets in reverse have a block of their own."""
    reversed_rankings = [ranking for ranking in results.rankings if not ranking.as_written]
    for rankings in filter(None, (results.as_written, reversed_rankings)):
        by_set = {ranking.task.name: ranking for ranking in rankings}
        yield r"\midrule"
        if reversed_rankings:
            heading = ", ".join(map(_direction, dict.fromkeys(ranking.task.languages for ranking in rankings)))
            yield _row([rf"\multicolumn{{{len(columns) + 1}}}{{l}}{{\emph{{{heading}}}}}"])
        for system in systems_in(rankings):
            yield _row([_escape(system), *(_cell(by_set.get(name), system, metric) for name, metric in columns)])


def _spanning_titles(titles: list[str]) -> Iterator[str]:
    """Yields a row in which neighbouring columns share their common title, and then a rule under each title."""
    spans = list(run_length.encode(titles))
    ends = accumulate((width for _, width in spans), initial=1)
    yield _row(["", *(rf"\multicolumn{{{width}}}{{c}}{{{title}}}" for title, width in spans)])
    yield " ".join(rf"\cmidrule(lr){{{before + 1}-{last}}}" for before, last in pairwise(ends))


def _cell(ranking: Ranking | None, system: str, metric: str) -> str:
    if not (ranking and system in ranking.counts):
        return ""
    score, _, interval = score_text(ranking, system, metric).partition(" ± ")
    if metric == ranking.metric:
        score = _marked(score, ranking, system)
    return rf"{score} $\pm$ {interval}" if interval else score


def _marked(score: str, ranking: Ranking, system: str) -> str:
    """Adds the mark for a system's verdict to its score, as `LEGEND` explains."""
    if system == ranking.winner:
        return rf"\textbf{{{score}}}"
    if system == ranking.leader:
        return rf"$^\star${score}"
    if system in ranking.task.faults:
        return f"$^?${score}"
    if system in ranking.systems_that_are(WITHIN_NOISE):
        return rf"$^\dagger${score}"
    if system in ranking.systems_that_are("behind"):
        return rf"$^\ddagger${score}"
    return score


def _direction(languages: Languages) -> str:
    return rf"{_escape(languages.source)} $\rightarrow$ {_escape(languages.target)}"


def _row(cells: list[str]) -> str:
    return rf"{' & '.join(cells)} \\"


def _escape(text: str) -> str:
    return text.translate(ESCAPES)
