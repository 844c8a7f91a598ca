"""Words the answer that the page, the README and the terminal open with: who is best, by how much, and is that real?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from nmt.base.layout import COPY_SOURCE
from nmt.console.progress import counted
from nmt.report.ranking import Ranking
from nmt.report.results import Results
from nmt.report.tables import score_text, seeds_note
from nmt.scoring import verdicts
from nmt.scoring.metrics import title_of
from nmt.scoring.verdicts import Comparison, Verdict

BLEU_TOO_LOW = "BLEU is too low here to mean anything, so chrF++ ranks the systems."
FURTHER_SEEDS = 2  # that are advised for a side whose seeds are too few to show a gap


@dataclass(frozen=True)
class Answer:
    """What a set's ranking comes to."""

    headline: str
    questions: dict[str, str] = field(default_factory=dict)  # each with its reply
    notes: list[str] = field(default_factory=list)
    advice: str = ""  # the runs that could change a verdict, with any command between backticks

    def lines(self) -> list[str]:
        """Returns it as plain text."""
        replies = [f"{question} {reply}" for question, reply in self.questions.items()]
        return list(filter(None, [self.headline, *replies, *self.notes, self.advice]))


def main_answers(results: Results, split: str = "test") -> dict[Ranking, Answer]:
    """Returns the answer on each direction's first test set, or on its first validation set if `split` is "val"."""
    answers = {}
    for rankings in results.by_direction().values():
        if ranking := next((ranking for ranking in rankings if ranking.task.split == split), None):
            answers[ranking] = answer_on(results, ranking)
    return answers


def closing_words(results: Results, split: str = "test") -> str:
    """Returns the main answers for the terminal. If there are several, each names its languages."""
    answers, paragraphs = main_answers(results, split), []
    for ranking, answer in answers.items():
        languages = f"For {ranking.task.languages}: " if len(answers) > 1 else ""
        paragraphs.append(languages + "\n".join(answer.lines()))
    return "\n\n".join(paragraphs) or "No system has translated a validation set."


def answer_on(results: Results, ranking: Ranking) -> Answer:
    """Says who won on a set, if anyone did, and how far that can be trusted."""
    leader = ranking.leader
    if leader is None:
        return Answer(f"No system can be ranked on {ranking.title}.")
    notes = [BLEU_TOO_LOW] if ranking.metrics.bleu_too_low else []
    if ranking.lost_to_copying:
        return Answer(_copying_is_unbeaten(ranking, leader, ranking.lost_to_copying), notes=notes)
    if ranking.challengers:
        return Answer(_no_winner(ranking, leader), notes=notes)

    sides = ranking.sides()
    if COPY_SOURCE in sides and (weak := [name for name in sides if sides[name].merit < sides[COPY_SOURCE].merit]):
        notes.append(f"Copying the source scores better than {listed(weak)}.")
    headline = f"{leader} has the {ranking.highest_or_lowest} score: {_score_on_set(ranking, leader)}."
    return Answer(headline, _questions(ranking, leader), notes, _advice(results, ranking, leader))


def listed(names: Sequence[str]) -> str:
    """Joins names as "a, b and c"."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def _questions(ranking: Ranking, leader: str) -> dict[str, str]:
    """Says how far the leader is from the next best system. If that is within noise, it names the first that is not."""
    leads = {name: verdict.reversed() for name, verdict in ranking.against_leader.items()}
    if not leads:
        return {}
    runner_up, lead = next(iter(leads.items()))
    rival = "copying the source" if runner_up == COPY_SOURCE else f"{runner_up}, the next best"
    if lead.main.difference == 0:
        margin = f"Not at all: it ties with {runner_up}"
    elif lead.main.metric.merit(lead.main.difference) < 0:  # in the seeds that one of the two was made from
        margin = f"Not at all: it trails {runner_up} by {_gap(lead.main)}"
    else:
        margin = f"By {_gap(lead.main)} over {rival}"

    reality = list(_is_it_real(ranking, leader, runner_up, lead))
    beaten = next((name for name, verdict in leads.items() if verdict.main.sign > 0), runner_up)
    if beaten not in (runner_up, COPY_SOURCE):
        clear_lead = leads[beaten].main
        relation = "better than" if clear_lead.settled else "ahead of"
        gap = f"{_gap(clear_lead)} ({clear_lead.p_text}){seeds_note(ranking, leader, beaten)}"
        reality.append(f"But {leader} is {relation} {beaten}, by {gap}.")
    return {"By how much?": f"{margin}{seeds_note(ranking, leader, runner_up)}.", "Is that real?": " ".join(reality)}


def _is_it_real(ranking: Ranking, leader: str, runner_up: str, lead: Verdict) -> Iterator[str]:
    comparison = lead.main
    if lead.word == "better":
        yield f"Yes. It is better than {runner_up}, by more than luck can explain ({comparison.p_text})."
    elif lead.word == "ahead":
        yield f"For these outputs, yes: it is ahead by more than the luck of the sentences ({comparison.p_text})."
        pair = {leader: runner_up, runner_up: leader}
        sides = {name: ranking.side_against(name, opponent, ranking.metric) for name, opponent in pair.items()}
        if once := [name for name, side in sides.items() if side.has_training_luck and not side.has_independent_runs]:
            yield f"Training was not repeated for {listed(once)}, so another seed might change that."
    else:
        yield f"Too close to tell: the gap is within noise ({comparison.p_text}{comparison.detection_limit})."


def _advice(results: Results, ranking: Ranking, leader: str) -> str:
    """Returns the runs that could change the verdict on the leader's closest rival for which there are any."""
    for rival, verdict in ranking.against_leader.items():
        seeds = max(len(ranking.counts[leader]), len(ranking.counts[rival]))
        if rival == COPY_SOURCE:
            continue
        if verdict.needs_more_runs:
            seeds = max(seeds, verdicts.SEEDS_TO_SETTLE)
        elif verdict.main.detection_limit and ranking.differ_but_for_seeds(leader, rival):
            seeds += FURTHER_SEEDS
        else:
            continue
        contestants = [_contestant(results, leader, rival), _contestant(results, rival, leader)]
        if verdicts.why_seeds_cannot_settle(contestants):
            continue
        steps = verdicts.steps_to_settle(contestants, seeds)
        if actions := [f"run `{steps.command}`", *steps.by_hand] if steps.command else steps.by_hand:
            return f"To settle whether {leader} is better than {rival}, {' and '.join(actions)}."
    return ""


def _contestant(results: Results, name: str, opponent: str) -> verdicts.Contestant:
    system, other = results.systems[name], results.systems[opponent].record
    record = verdicts.as_it_meets(system.record, other)
    return verdicts.Contestant(system.section, name, record, verdicts.as_it_meets(other, system.record))


def _copying_is_unbeaten(ranking: Ranking, leader: str, metric_name: str) -> str:
    copied, best = ranking.copied_source.by[metric_name], ranking.side(leader, metric_name)
    metric = copied.metric
    too_close = ", which is within noise of it" if best.merit > metric.merit(copied.score) else ""
    return (
        f"No system beats copying the source, which scores {metric.format(copied.score)} {metric.title} on "
        f"{_sentences(ranking)}; {leader} has {metric.format(best.score)}{too_close}."
    )


def _no_winner(ranking: Ranking, leader: str) -> str:
    """Says which systems beat the leader. By the ranking metric, only a seed that the leader was made from can."""
    metrics_by_system: dict[str, list[str]] = {}
    for metric, name in ranking.challengers.items():
        metrics_by_system.setdefault(name, []).append(title_of(metric))
    others = " and ".join(
        f"{name} beats it by {listed(metrics)}{seeds_note(ranking, name, leader)}"
        for name, metrics in metrics_by_system.items()
    )
    opening = "No system wins" if ranking.metric in ranking.challengers else "The metrics disagree, so no system wins"
    return f"{opening}: {leader} has {_score_on_set(ranking, leader)}, but {others}."


def _gap(comparison: Comparison) -> str:
    return f"{comparison.metric.format(abs(comparison.difference))} {comparison.metric.title}"


def _score_on_set(ranking: Ranking, name: str) -> str:
    """Returns a phrase such as "31.20 BLEU (the mean of 3 seeds) on 1,000 test sentences"."""
    score = f"{score_text(ranking, name, ranking.metric, interval=False)} {title_of(ranking.metric)}"
    seeds = len(ranking.counts[name])
    if seeds > 1:
        score += f" (the mean of {seeds} seeds)"
    return f"{score} on {_sentences(ranking)}"


def _sentences(ranking: Ranking) -> str:
    """Returns a phrase for the sentences that are scored, such as "1,000 unseen test sentences of shop"."""
    task = ranking.task
    kind = "test" if task.split == "test" else "validation"
    if ranking.seen:
        kind = f"unseen {kind}"
    of_set = "" if task.name == task.split else f" of {task.name}"
    references = f", with up to {len(task.references)} references each" if len(task.references) > 1 else ""
    return counted(len(ranking.rows), f"{kind} sentence") + of_set + references
