"""Says what the LaTeX tables hold: reports/tables/<set>.tex, and reports/scores.tex with all sets side by side.

latex_layout.py then fits each to the page.
"""

from collections.abc import Iterator, Sequence

from more_itertools import map_reduce

from nmt.base.layout import COPY_SOURCE
from nmt.report.latex_layout import Column, escape, fits_one_block, typeset
from nmt.report.ranking import Ranking
from nmt.report.results import Results, signatures, systems_in
from nmt.report.tables import score_text, seeds_note
from nmt.scoring.metrics import title_of
from nmt.scoring.verdicts import METRICS_DISAGREE, SIGNIFICANCE_LEVEL, WITHIN_NOISE

FAULTY = "faulty"
# The copy of the source can have this mark, and so can a system of which only some seeds are tested.
ABOVE = (r"\uparrow", "significantly above the best system in their test")
# By verdict against the best system: the mark, and what the legend says of it.
MARKS = {
    "behind": (r"\dagger", "significantly below the best by a paired bootstrap over the sentences"),
    "worse": (r"\ddagger", "significantly below the best, also allowing for the luck of training"),
    "ahead": ABOVE,
    "better": ABOVE,
    METRICS_DISAGREE: (r"\circ", "significantly below the best by one metric, and above it by another"),
    FAULTY: ("?", "faulty output, which is not tested"),
}


def set_table(results: Results, ranking: Ranking) -> str:
    """Returns one set's table: the ranking metric with each system's p-value against the best, and then the others."""
    systems, tests = list(ranking.counts), ranking.against_leader
    columns = [*_about_systems(results, systems), _scores(ranking, ranking.metric, interval=True)]
    if tests:
        p_values = {name: verdict.main.p_text.removeprefix("p ").removeprefix("= ") for name, verdict in tests.items()}
        columns.append(Column("$p$", {name: text.replace("< ", "$<$") for name, text in p_values.items()}))
    columns += [_scores(ranking, metric, interval=False) for metric in results.metric_names if metric != ranking.metric]

    sentences = f"{len(ranking.rows):,} {'unseen sentences' if ranking.seen else 'sentences'}"
    legend = [f"Scores on the {sentences} of {escape(ranking.task.name)} ({_direction(ranking)})."]
    if tests and ranking.leader:
        legend.append(f"$p$ is that of the gap to {escape(ranking.leader)} by {escape(title_of(ranking.metric))}.")
        notes = {name: seeds_note(ranking, name, ranking.leader) for name in tests}
        legend += [escape(f"{name} is tested against it{note}.") for name, note in notes.items() if note]
    return typeset(systems, [columns], [*legend, *_legend(results, [ranking], interval=True)], signatures([ranking]))


def latex_table(results: Results) -> str:
    """Returns the table of all sets. It has every metric if there is room, and otherwise only the one that ranks."""
    rankings = [ranking for ranking in results.rankings if ranking.counts]
    systems = [name for name in systems_in(rankings) if any(name in ranking.counts for ranking in rankings)]
    in_full = _parts(results, rankings, every_metric=True)
    has_room = all(fits_one_block(systems, columns) for columns in in_full)
    parts = in_full if has_room else _parts(results, rankings, every_metric=False)
    legend = list(_legend(results, rankings, interval=has_room))
    if any(ranking.seen for ranking in rankings):
        legend.append("An unseen set is scored without its sentences that the training pairs have too.")
    return typeset(systems, parts, legend, signatures(rankings))


def _parts(results: Results, rankings: Sequence[Ranking], every_metric: bool) -> list[list[Column]]:
    """Returns the columns for the sets as they are written, and then for those that were translated in reverse."""
    parts = []
    for group in map_reduce(rankings, lambda ranking: ranking.as_written).values():
        columns = _about_systems(results, [name for ranking in group for name in ranking.counts])
        for ranking in group:
            heading = escape(f"{ranking.task.name} (unseen)" if ranking.seen else ranking.task.name)
            if len(results.by_direction()) > 1:
                heading += f" {_direction(ranking)}"
            metrics = results.metric_names if every_metric and ranking.task.split == "test" else [ranking.metric]
            columns += [
                _scores(ranking, metric, every_metric and metric == ranking.metric, heading) for metric in metrics
            ]
        parts.append(columns)
    return parts


def _about_systems(results: Results, names: Sequence[str]) -> list[Column]:
    """Returns the numbers of seeds and of any trials, and whether protection was on if the systems differ in that."""
    records = {name: results.systems[name].record for name in names if name != COPY_SOURCE}
    seeds = {name: "ens." if record.members else str(len(record.seeds) or 1) for name, record in records.items()}
    columns = [Column("Seeds", seeds, scores=False)]
    if trials := {name: str(results.systems[name].trials) for name in records if results.systems[name].trials}:
        columns.append(Column("Trials", trials, scores=False))
    protected = _protected(results, names)
    if len(set(protected.values())) > 1:
        columns.append(Column("Prot.", {name: "yes" if on else "no" for name, on in protected.items()}, scores=False))
    return columns


def _protected(results: Results, names: Sequence[str]) -> dict[str, bool]:
    """Returns whether each system translated with protection. That is unknown of an outside system."""
    settings = {name: results.systems[name].record.decoding for name in names}
    return {name: decoding["protect"] for name, decoding in settings.items() if "protect" in decoding}


def _scores(ranking: Ranking, metric: str, interval: bool, heading: str = "") -> Column:
    """Returns a column of scores with the best in bold. Those by the ranking metric have their verdicts' marks."""
    sound = [name for name in ranking.counts if name not in ranking.task.faults]
    best = max((ranking.side(name, metric).merit for name in sound), default=None)
    cells = {}
    for name in ranking.counts:
        score, _, half_width = score_text(ranking, name, metric, interval).partition(" ± ")
        score = score.replace("-", "$-$")
        if name in sound and ranking.side(name, metric).merit == best:
            score = rf"\textbf{{{score}}}"
        if metric == ranking.metric and (word := _verdict(ranking, name)) in MARKS:
            score = f"$^{MARKS[word][0]}${score}"
        cells[name] = rf"{score}\,$\pm$\,{half_width}" if half_width else score
    lower_is_better = ranking.side(next(iter(ranking.counts)), metric).metric.lower_is_better
    return Column(escape(title_of(metric)) + (r"\,$\downarrow$" if lower_is_better else ""), cells, heading)


def _verdict(ranking: Ranking, name: str) -> str:
    if name in ranking.task.faults:
        return FAULTY
    return ranking.against_leader[name].word if name in ranking.against_leader else ""


def _legend(results: Results, rankings: Sequence[Ranking], interval: bool) -> Iterator[str]:
    """Yields the sentences that explain the scores, the marks that occur, and protection."""
    yield "A score is the mean over a system's seeds" + (r", with its 95\% interval." if interval else ".")
    systems = [results.systems[name] for ranking in rankings for name in ranking.counts]
    if any(system.trials for system in systems):
        yield "Trials: how many settings were tried on the validation set."
    if any(system.record.members for system in systems):
        yield r"An ensemble (ens.)\ has a single score."
    yield "Bold: the best in its column."
    words = {_verdict(ranking, name) for ranking in rankings for name in ranking.counts}
    yield from dict.fromkeys(f"$^{mark}$: {meaning}." for word, (mark, meaning) in MARKS.items() if word in words)
    metrics = " or ".join(dict.fromkeys(escape(title_of(ranking.metric)) for ranking in rankings))
    if WITHIN_NOISE in words:
        yield f"No mark on a {metrics} score: not significantly different from the best."
    yield f"Significant means $p < {SIGNIFICANCE_LEVEL}$, Bonferroni-corrected for all pairs of systems on a set."
    for ranking in rankings:
        if ranking.leader and not ranking.winner:
            reason = "none beats copying the source" if ranking.lost_to_copying else "another beats the best in a test"
            yield f"No system wins on {escape(ranking.slug)}, as {reason}."

    protected = set(_protected(results, [name for ranking in rankings for name in ranking.counts]).values())
    protection = "Protection, which forces the source's placeholders and numbers into the output,"
    if len(protected) > 1:
        yield f"{protection} was on where Prot.\\ says yes."
    elif protected:
        yield f"{protection} was {'on' if True in protected else 'off'}."


def _direction(ranking: Ranking) -> str:
    languages = ranking.task.languages
    return rf"{escape(languages.source)}$\rightarrow${escape(languages.target)}"
