"""Gathers what the README and the page both show, and words their notes on the training data."""

from typing import Any

from nmt.base.text import in_words
from nmt.report import tables
from nmt.report.answer import answer_on, listed, main_answers
from nmt.report.descriptions import describe_systems
from nmt.report.notices import notices
from nmt.report.ranking import Ranking
from nmt.report.results import Results, signatures, systems_in

CREDITS = {
    "homeassistant": "Text from Home Assistant (home-assistant.io), translated by its community; Apache-2.0.",
    "multi30k": "Multi30k is for non-commercial use (Elliott et al. 2016, 2017; Barrault et al. 2018).",
    "opus": "Text from OPUS (https://opus.nlpl.eu); each of its corpora has its own licence.",
}


def summary(results: Results) -> dict[str, Any]:
    """Returns the sentences and tables that every template is given."""
    experiment = results.experiment
    pairs = dict.fromkeys(ranking.task.written for ranking in results.rankings)
    return {
        "title": f"{experiment.corpus_name}: {in_words(pairs)}",
        "answers": main_answers(results),
        "descriptions": describe_systems({name: results.systems[name] for name in systems_in(results.rankings)}),
        "tuned": [name for name, system in results.systems.items() if system.trials],
        "notices": notices(results),
        "overlaps": overlaps(results),
        "by_pairs": tables.overview(results.main_rankings() if results.several_pairs else []),
        "overviews": {str(direction): tables.overview(group) for direction, group in results.by_direction().items()},
        "sections": [
            {
                "set": ranking,
                "answer": answer_on(results, ranking),
                "absent": _absent_systems(ranking),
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
        "signatures": signatures(results.rankings),
        "code": f"nmt {experiment.code.version} (code checksum {experiment.code.checksum[:12]})",
        "credit": _credits(results),
    }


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
    return f"What {listed(names)} saw in training elsewhere is unknown." if names else ""


def overlaps(results: Results) -> list[str]:
    """Returns a sentence for each set that shares sentences with the training data."""
    sentences = []
    for ranking in results.as_written:
        if ranking.seen:
            part = f"{len(ranking.seen):,} of the {len(ranking.task.sources):,} sentences of {ranking.title}"
            scores = f"its scores are those of the other {len(ranking.rows):,}" if ranking.rows else "it has no scores"
            sentences.append(f"The models were trained on {part}, so {scores}.")
    return sentences


def _absent_systems(ranking: Ranking) -> str:
    """Names the systems that could have translated a set and did not, as its tables have no row for them."""
    names = [name for name in ranking.systems if name not in ranking.task.outputs]
    return f"{listed(names)} did not translate this set." if names else ""


def _credits(results: Results) -> str:
    """Returns the credit lines of the built-in corpora that the experiment uses."""
    experiment = results.experiment
    corpora = [experiment.corpus_name, *(entry.get("name", "") for entry in experiment.params.get("data", {}).values())]
    names = dict.fromkeys(name.removesuffix("-tok") for name in corpora)
    return " ".join(CREDITS[name] for name in names if name in CREDITS)
