"""Words the report's sentences, once for the README, the page and the terminal."""

from collections.abc import Iterator
from typing import Any

from nmt.base.layout import COPY_SOURCE
from nmt.base.text import in_words
from nmt.report import tables
from nmt.report.ranking import Ranking
from nmt.report.results import Results
from nmt.report.tables import score_text
from nmt.scoring import verdicts
from nmt.scoring.metrics import title_of

CREDITS = {
    "homeassistant": "Text from Home Assistant (home-assistant.io), translated by its community; Apache-2.0.",
    "multi30k": "Multi30k is for non-commercial use (Elliott et al. 2016, 2017; Barrault et al. 2018).",
    "opus": "Text from OPUS (https://opus.nlpl.eu); each of its corpora has its own licence.",
}
BLEU_TOO_LOW = "BLEU is too low here to mean anything, so chrF++ ranks the systems."


def summary(results: Results) -> dict[str, Any]:
    """Returns the sentences and tables that every template is given."""
    experiment = results.experiment
    pairs = dict.fromkeys(ranking.task.written for ranking in results.rankings)
    return {
        "title": f"{experiment.corpus_name}: {in_words(pairs)}",
        "headline": headline(results),
        "caveats": list(caveats(results)),
        "warnings": stage_warnings(results),
        "overlaps": overlaps(results),
        "by_pairs": tables.overview(results.main_rankings() if results.several_pairs else []),
        "overviews": {str(direction): tables.overview(group) for direction, group in results.by_direction().items()},
        "sections": [
            {
                "set": ranking,
                "verdict": conclusion(results, ranking),
                "seen": seen_in_training(results, ranking),
                **tables.ranking_tables(results, ranking),
            }
            for ranking in results.rankings
        ],
        "elsewhere": trained_elsewhere(results),
        "chosen": tables.chosen_settings(results),
        "usage": tables.usage(results),
        "sizes": tables.sizes(results),
        "run": results.provenance(),
        "code": f"nmt {experiment.code.version} (code checksum {experiment.code.checksum[:12]})",
        "credit": _credits(results),
    }


def headline(results: Results) -> str:
    """Returns the report's opening: the conclusion on each direction's first test set."""
    conclusions = []
    for ranking in results.main_rankings():
        text = conclusion(results, ranking)
        direction_is_obvious = ranking is results.rankings[0] and not results.several_pairs
        conclusions.append(text if direction_is_obvious else f"For {ranking.task.languages}: {text}")
    return ("\n\n" if results.several_pairs else " ").join(conclusions)


def conclusion(results: Results, ranking: Ranking) -> str:
    """Says who won on a set, if anyone did, and how far that can be trusted."""
    leader = ranking.leader
    if leader is None:
        return f"No system can be ranked on {ranking.title}."
    on_metric = [BLEU_TOO_LOW] if ranking.metrics.bleu_too_low else []
    if ranking.lost_to_copying:
        return " ".join([_copying_is_unbeaten(ranking, leader, ranking.lost_to_copying), *on_metric])
    if ranking.challengers:
        return " ".join([*on_metric, _metrics_disagree(ranking, leader)])
    opening = f"The {ranking.highest_or_lowest} score is that of {leader}: {_score_on_set(ranking, leader)}."
    return " ".join([*on_metric, opening, *_leader_against_others(results, ranking, leader)])


def seen_in_training(results: Results, ranking: Ranking) -> str:
    """Says how much of a set the models were trained on. It says nothing of one that was cleaned out of training."""
    task = ranking.task
    if task.seen is None:
        return trained_elsewhere(results) if task.name in results.experiment.params.get("tests", {}) else ""
    count, total = len(ranking.seen), len(task.sources)
    text = f"The training pairs here hold {count:,} of its {total:,} sentences ({100 * count / total:.1f}%)"
    if count:
        where = ", ".join(f"{len(rows):,} in {name}" for name, rows in task.seen.items())
        consequence = "Only the others are scored" if ranking.rows else "No unseen part is left to score"
        text += f": {where}. {consequence}"
    return f"{text}. {trained_elsewhere(results)}".strip()


def trained_elsewhere(results: Results) -> str:
    """Names the systems that may have seen the test sentences in training that was not done here."""
    names = [name for name, system in results.systems.items() if system.trained_elsewhere]
    return f"What {_listed(names)} saw in training elsewhere is unknown." if names else ""


def overlaps(results: Results) -> list[str]:
    """Returns a sentence for each set that shares sentences with the training data."""
    sentences = []
    for ranking in results.as_written:
        if ranking.seen:
            part = f"{len(ranking.seen):,} of the {len(ranking.task.sources):,} sentences of {ranking.title}"
            scores = f"its scores are those of the other {len(ranking.rows):,}" if ranking.rows else "it has no scores"
            sentences.append(f"The models were trained on {part}, so {scores}.")
    return sentences


def caveats(results: Results) -> Iterator[str]:
    """Yields what a reader must know before any score: rows that are left out, and outputs that are faulty."""
    for ranking in results.rankings:
        task, total = ranking.task, len(ranking.task.sources)
        records = {name: results.systems[name].record for name in task.outputs}
        if without_reference := total - len(ranking.rows_with_reference):
            yield f"Rows of {ranking.title} without a reference are left out: {without_reference:,} of {total:,}."
        for name, record in records.items():
            if rows := record.untranslated.get(task.name):
                yield (
                    f"Rows that {ranking.title} has gained since {name} translated it are left out for every system: "
                    f"{len(rows):,} of {total:,}."
                )
        for name, fault in task.faults.items():
            yield f"On {ranking.title}, the output of {name} {fault} It gets no verdict."
        for name, record in records.items():
            usage = record.usage.get(task.name)
            if usage and usage.failed:
                yield (
                    f"On {ranking.title}, {name} gave no translation for {usage.failed:,} of {usage.lines:,} lines. "
                    "They are scored as empty."
                )


def stage_warnings(results: Results) -> list[str]:
    """Returns the warnings that reading, training and translating gave, each of them once."""
    from_reading = [warning for text in results.experiment.texts for warning in text.origin.warnings]
    from_systems = [warning for system in results.systems.values() for warning in system.record.warnings]
    return list(dict.fromkeys(from_reading + from_systems))


def _copying_is_unbeaten(ranking: Ranking, leader: str, metric_name: str) -> str:
    copied, best = ranking.copied_source.by[metric_name], ranking.side(leader, metric_name)
    metric = copied.metric
    too_close = ", which is within noise of it" if best.merit > metric.merit(copied.score) else ""
    return (
        f"No system beats copying the source, which scores {metric.format(copied.score)} {metric.title} on "
        f"{_sentences(ranking)}; {leader} has {metric.format(best.score)}{too_close}."
    )


def _metrics_disagree(ranking: Ranking, leader: str) -> str:
    metrics_by_system: dict[str, list[str]] = {}
    for metric, name in ranking.challengers.items():
        metrics_by_system.setdefault(name, []).append(title_of(metric))
    others = " and ".join(f"by {_listed(metrics)} {name} is ahead of it" for name, metrics in metrics_by_system.items())
    return f"The metrics disagree, so no winner is named: {leader} has {_score_on_set(ranking, leader)}, but {others}."


def _leader_against_others(results: Results, ranking: Ranking, leader: str) -> Iterator[str]:
    """Yields a sentence for each kind of verdict that other systems have against the leader."""
    if tied := ranking.systems_that_are(verdicts.WITHIN_NOISE):
        yield f"Its lead over {_listed(tied)} is within noise{ranking.against_leader[tied[0]].main.detection_limit}."
    if worse := ranking.systems_that_are("worse"):
        yield f"It is better than {_listed(worse)}."
    if behind := ranking.systems_that_are("behind"):
        yield f"Its outputs are ahead of those of {_listed(behind)}. {verdicts.WHY_UNSETTLED}"
        yield from _how_to_settle(results, leader, behind[0])
    if COPY_SOURCE in ranking.counts:
        sides = ranking.sides()
        if weak := [name for name, side in sides.items() if side.merit < sides[COPY_SOURCE].merit]:
            yield f"Copying the source scores higher than {_listed(weak)}."


def _how_to_settle(results: Results, leader: str, runner_up: str) -> Iterator[str]:
    """Yields the advice that would settle the comparison of two systems."""
    systems, contestants = results.systems, []
    for name, opponent in ((leader, runner_up), (runner_up, leader)):
        for model in systems[name].record.members or [name]:
            system = systems[model]
            contestants.append(verdicts.Contestant(system.section, model, system.record, systems[opponent].record))
    if not verdicts.seeds_can_settle(contestants):
        yield verdicts.TUNED_FROM_ONE_RUN
        return
    if systems[leader].record.members or systems[runner_up].record.members:
        yield "An ensemble always counts as trained once, so compare its members instead."
    steps = verdicts.steps_to_settle(contestants)
    actions = [f"run `{steps.command}`", *steps.by_hand] if steps.command else steps.by_hand
    if actions:
        names = list(dict.fromkeys(contestant.name for contestant in contestants))
        yield f"To settle it for {_listed(names)}, {' and '.join(actions)}."


def _score_on_set(ranking: Ranking, name: str) -> str:
    """Returns a phrase such as "31.20 BLEU (the mean of 3 seeds) on 1,000 test sentences"."""
    score = f"{score_text(ranking, name, ranking.metric, interval=False)} {title_of(ranking.metric)}"
    seeds = len(ranking.counts[name])
    if seeds > 1:
        score += f" (the mean of {seeds} seeds)"
    return f"{score} on {_sentences(ranking)}"


def _sentences(ranking: Ranking) -> str:
    """Returns a phrase for the sentences that are scored, such as "1,000 unseen test sentences"."""
    task = ranking.task
    kind = "test" if task.split == "test" else "validation"
    if ranking.seen:
        kind = f"unseen {kind}"
    references = f", with up to {len(task.references)} references each" if len(task.references) > 1 else ""
    return f"{len(ranking.rows):,} {kind} sentences{references}"


def _credits(results: Results) -> str:
    """Returns the credit lines of the built-in corpora that the experiment uses."""
    experiment = results.experiment
    corpora = [experiment.corpus_name, *(entry.get("name", "") for entry in experiment.params.get("data", {}).values())]
    names = dict.fromkeys(name.removesuffix("-tok") for name in corpora)
    return " ".join(CREDITS[name] for name in names if name in CREDITS)


def _listed(names: list[str]) -> str:
    """Joins names as "a, b and c"."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last
