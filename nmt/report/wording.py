"""The report's sentences, worded once for the README, the page and the terminal."""

from collections.abc import Iterator, Mapping
from operator import itemgetter
from typing import Any

from more_itertools import map_reduce

from nmt.base.layout import COPY_SOURCE
from nmt.base.text import in_words
from nmt.report import tables
from nmt.report.ranking import Ranking
from nmt.report.results import Results
from nmt.report.tables import figure, title
from nmt.scoring.lineage import inherits_luck
from nmt.scoring.significance import WITHIN_NOISE

CREDITS = {
    "homeassistant": "Text from Home Assistant (home-assistant.io), translated by its community; Apache-2.0.",
    "multi30k": "Multi30k is for non-commercial use (Elliott et al. 2016, 2017; Barrault et al. 2018).",
    "opus": "Text from OPUS (https://opus.nlpl.eu); each of its corpora has its own licence.",
}


def summary(results: Results) -> dict[str, Any]:
    """What every template is given."""
    experiment = results.experiment
    corpora = [experiment.corpus_name, *(each.get("name", "") for each in experiment.params.get("data", {}).values())]
    credits = (CREDITS.get(name.removesuffix("-tok")) for name in corpora)
    return {
        "title": f"{experiment.corpus_name}: {in_words(dict.fromkeys(each.task.written for each in results.rankings))}",
        "headline": headline(results),
        "caveats": list(caveats(results)),
        "warnings": stage_warnings(results),
        "overlaps": overlaps(results),
        "by_pairs": tables.overview(results.chief() if results.several_pairs else []),
        "overviews": {str(each[0].task.languages): tables.overview(each) for each in results.directions()},
        "sections": [
            {
                "set": each,
                "bars": each.sides(),
                "verdict": verdict(results, each),
                "seen": seen(results, each),
                **tables.ranking_tables(results, each),
            }
            for each in results.rankings
        ],
        "elsewhere": elsewhere(results),
        "usage": tables.usage(results),
        "sizes": tables.sizes(results),
        "run": results.provenance(),
        "code": f"nmt {experiment.code.version} (code checksum {experiment.code.checksum[:12]})",
        "credit": " ".join(dict.fromkeys(filter(None, credits))),
    }


def headline(results: Results) -> str:
    """A verdict for each direction."""
    unnamed = None if results.several_pairs else results.rankings[0]
    return ("\n\n" if results.several_pairs else " ").join(
        f"For {each.task.languages}: " * (each is not unnamed) + verdict(results, each) for each in results.chief()
    )


def verdict(results: Results, ranking: Ranking) -> str:
    """Who won, if anyone did, and how far that can be trusted."""
    if ranking.leader is None:
        return f"No system can be ranked on {ranking.title}."
    low = "BLEU is too low here to mean anything, so chrF++ ranks the systems. " * ranking.bleu_too_low
    leader, score, sentences = ranking.leader, _score(ranking, ranking.leader), _sentences(ranking)
    if metric := ranking.lost_to_copying:
        floor, nearest = ranking.floor.by[metric], figure(ranking, leader, metric, interval=False)
        close = ", which is within noise of it" * (ranking.side(leader, metric).merit > floor.metric.merit(floor.score))
        copied = f"{floor.score:.{floor.metric.digits}f} {title(metric)} on {sentences}"
        return (
            f"No system beats copying the source, which scores {copied}; {leader} has {nearest}{close}. {low}".strip()
        )
    if ranking.dissent:
        rivals = map_reduce(ranking.dissent.items(), itemgetter(1), lambda each: title(each[0]), _listed)
        others = " and ".join(f"by {metrics} {name} is ahead of it" for name, metrics in rivals.items())
        return f"{low}The metrics disagree, so no winner is named: {leader} has {score} on {sentences}, but {others}."
    opening = f"{low}The {ranking.extreme} score is that of {leader}: {score} on {sentences}."
    return " ".join([opening, *_leads(results, ranking, leader)])


def _leads(results: Results, ranking: Ranking, leader: str) -> Iterator[str]:
    if tied := ranking.standing(WITHIN_NOISE):
        nearest = ranking.against_leader[tied[0]][ranking.metric]
        gap = f"; these seeds could show a gap of {nearest.interval:.{nearest.metric.digits}f}" * nearest.seeds
        yield f"Its lead over {_listed(tied)} is within noise{gap}."
    if worse := ranking.standing("worse"):
        yield f"It is better than {_listed(worse)}."
    if behind := ranking.standing("behind"):
        yield f"Its outputs are ahead of those of {_listed(behind)}, but one run on a side may be the luck of training."
        yield _to_settle(results, [leader, behind[0]])
    floor = ranking.side(COPY_SOURCE, ranking.metric).merit if COPY_SOURCE in ranking.counts else -float("inf")
    if weak := [name for name in ranking.counts if ranking.side(name, ranking.metric).merit < floor]:
        yield f"Copying the source scores higher than {_listed(weak)}."


def _to_settle(results: Results, pair: list[str]) -> str:
    """An ensemble is one run however many seeds its members have, so they stand in for it."""
    one, other = (results.systems[name].record for name in pair)
    if inherits_luck(one, other) or inherits_luck(other, one):
        return (
            "A tuned model rests on one run of its parent, so seeds settle it only against that, or against its like."
        )
    ensemble = "An ensemble counts as one run. " * bool(one.members or other.members)
    names = dict.fromkeys(member for name in pair for member in results.systems[name].record.members or [name])
    single = {name: results.systems[name] for name in names if len(results.systems[name].record.seeds) < 2}
    models = {
        f"{system.section}.{name}": system.record.seeds[0]
        for name, system in single.items()
        if system.record.settings.get("epochs")
    }
    steps = [f"run `{settle(models)}`"] * bool(models)
    steps += [
        f"put further runs of {name} in {system.record.settings.get('path', 'its folder')}/seed-2 and so on"
        for name, system in single.items()
        if system.section == "outside"
    ]
    steps += [
        f"give {name} `public: true`, if it is a published model as it is"
        for name, system in single.items()
        if system.record.settings.get("public") is False
    ]
    advice = f"To settle it for {_listed(list(names))}, {' and '.join(steps)}." * bool(steps)
    return f"{ensemble}{advice}".strip() or "Only further runs can settle it."


def settle(seeds: Mapping[str, int]) -> str:
    """The command that gives each of these entries of params.yaml two seeds beside the one that it has."""
    return " ".join(["dvc exp run", *(f'-S "++{key}.seeds=[{n},{n + 1},{n + 2}]"' for key, n in seeds.items())])


def _score(ranking: Ranking, name: str) -> str:
    seeds = f" (the mean of {len(ranking.counts[name])} seeds)" * bool(ranking.counts[name][1:])
    return f"{figure(ranking, name, ranking.metric, interval=False)} {title(ranking.metric)}{seeds}"


def _sentences(ranking: Ranking) -> str:
    task = ranking.task
    references = f", with up to {len(task.references)} references each" * bool(task.references[1:])
    kind = "unseen " * bool(ranking.seen) + ("test" if task.split == "test" else "validation")
    return f"{len(ranking.rows):,} {kind} sentences{references}"


def seen(results: Results, ranking: Ranking) -> str:
    """How much of a set the models were trained on. Nothing is said of one that was cleaned out of training."""
    if ranking.task.seen is None:
        return "" if ranking.task.name not in results.experiment.params.get("tests", {}) else elsewhere(results)
    count, total = len(ranking.seen), len(ranking.task.sources)
    where = ", ".join(f"{len(rows):,} in {name}" for name, rows in ranking.task.seen.items())
    found = f"The training pairs here hold {count:,} of its {total:,} sentences ({100 * count / total:.1f}%)"
    if count:
        found += f": {where}. " + ("Only the others are scored" if ranking.rows else "No unseen part is left to score")
    return f"{found}. {elsewhere(results)}".strip()


def elsewhere(results: Results) -> str:
    names = [name for name, system in results.systems.items() if system.trained_elsewhere]
    return f"What {_listed(names)} saw in training elsewhere is unknown." if names else ""


def overlaps(results: Results) -> list[str]:
    return [
        f"The models were trained on {len(each.seen):,} of the {len(each.task.sources):,} sentences of {each.title}, "
        + (f"so its scores are those of the other {len(each.rows):,}." if each.rows else "so it has no scores.")
        for each in results.as_written
        if each.seen
    ]


def caveats(results: Results) -> Iterator[str]:
    """What a reader must know before any score."""
    for ranking in results.rankings:
        if unpaired := (total := len(ranking.task.sources)) - len(ranking.with_reference):
            yield f"Rows of {ranking.title} without a reference are left out: {unpaired:,} of {total:,}."
        for name in ranking.task.outputs:
            if rows := results.systems[name].record.untranslated.get(ranking.task.name):
                yield (
                    f"Rows that {ranking.title} has gained since {name} translated it are left out for every system: "
                    f"{len(rows):,} of {total:,}."
                )
        for name, fault in ranking.task.faults.items():
            yield f"On {ranking.title}, the output of {name} {fault} It gets no verdict."
        for name in ranking.task.outputs:
            if (used := results.systems[name].record.usage.get(ranking.task.name)) and used.failed:
                yield (
                    f"On {ranking.title}, {name} gave no translation for {used.failed:,} of {used.lines:,} lines. "
                    "They are scored as empty."
                )


def stage_warnings(results: Results) -> list[str]:
    """What reading, training and translating warned of."""
    of_texts = [warning for text in results.experiment.texts for warning in text.origin.warnings]
    return list(
        dict.fromkeys(of_texts + [each for system in results.systems.values() for each in system.record.warnings])
    )


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
