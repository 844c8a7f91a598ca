"""The report's sentences, worded once for the README, the page and the terminal."""

from typing import Any

from nmt.base import layout
from nmt.report import tables
from nmt.report.ranking import Ranking
from nmt.report.results import Results
from nmt.scoring.significance import mean_bleu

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
        "title": f"{experiment.corpus_name}: {experiment.languages}",
        "headline": headline(results),
        "caveats": results.caveats,
        "overlaps": overlaps(results),
        "overviews": {str(each[0].task.languages): tables.overview(each) for each in results.directions()},
        "sections": [
            {"set": each, "verdict": verdict(each), "seen": seen(each), **tables.ranking_tables(results, each)}
            for each in results.rankings
        ],
        "sizes": tables.sizes(results),
        "run": results.provenance(),
        "code": f"nmt {experiment.code.version} (code checksum {experiment.code.checksum[:12]})",
        "credit": " ".join(dict.fromkeys(filter(None, credits))),
    }


def headline(results: Results) -> str:
    forward, *backward = (rankings[0] for rankings in results.directions())
    return " ".join([verdict(forward), *(verdict(each, f"For {each.task.languages}, the") for each in backward)])


def verdict(ranking: Ranking, opening: str = "The") -> str:
    """Who won, and whether that is more than noise."""
    task, best, tied = ranking.task, ranking.counts[ranking.best], ranking.tied()
    floor = mean_bleu(ranking.counts[layout.COPY_SOURCE]) if layout.COPY_SOURCE in ranking.counts else 0
    weak = [name for name, each in ranking.counts.items() if mean_bleu(each) < floor]
    score = f"{mean_bleu(best):.2f} BLEU{f' (the mean of {len(best)} seeds)' if best[1:] else ''}"
    size = f"{len(task.sources):,} {'test' if task.split == 'test' else 'validation'} sentences"
    references = f", with up to {len(task.references)} references each" if task.references[1:] else ""
    if len(ranking.counts) == 1:
        return f"{opening} only system is {ranking.best}, with {score} on {size}{references}."
    sentences = [
        f"{opening} best system is {ranking.best}, with {score} on {size}{references}.",
        f"Its lead over {_listed(tied)} is within noise."
        if tied
        else "Its lead over every other system is more than noise.",
    ]
    return " ".join(sentences + [f"Copying the source scores higher than {_listed(weak)}."] * bool(weak))


def seen(ranking: Ranking) -> str:
    """How much of a set the models were trained on. Nothing is said of one that was cleaned out of training."""
    if ranking.seen is None or ranking.task.seen is None:
        return ""
    count, total = len(ranking.seen), len(ranking.task.sources)
    where = ", ".join(f"{len(rows):,} in {name}" for name, rows in ranking.task.seen.items())
    found = f"The models have seen {count:,} of its {total:,} sentences ({100 * count / total:.1f}%) in training"
    if ranking.unseen:
        found += f": {where}. The unseen {total - count:,} are also scored by themselves"
    elif count:
        found += f": {where}. No unseen part is left to score"
    return f"{found}. What a Hub model or an outside system was trained on elsewhere is unknown."


def overlaps(results: Results) -> list[str]:
    return [
        f"The models were trained on {len(each.seen):,} of the {len(each.task.sources):,} sentences of {each.title}, "
        "which flatters their scores on it."
        for each in results.directions()[0]
        if each.seen
    ]


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
