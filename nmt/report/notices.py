"""Gathers the report's warnings: its own, and those that the earlier stages gave, with links to the lines they cite."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from nmt.report.links import sentences_link
from nmt.report.results import Results

# As in "plain, test: line 292 was cut off. There are 3 such lines: 292, 305, 410."
_ABOUT_LINES = re.compile(r"(?P<system>[^\s,/]+)[^:]*, (?P<set>[^\s,:]+)[^:]*: line (?P<line>[\d,]+)")
_LISTED_LINES = re.compile(r"such lines[^:]*: ([\d, ]+)")


class Notice(NamedTuple):
    """A warning, and the address on the page of the sentences that it is about, if there are any."""

    text: str
    link: str = ""


def notices(results: Results) -> list[Notice]:
    """Returns every warning once. Those that bear on the scores come first."""
    from_reading = [warning for text in results.experiment.texts for warning in text.origin.warnings]
    tallies = [tally for text in results.experiment.texts for tally in text.tallies.values()]
    from_cleaning = [warning for tally in tallies for warning in tally.warnings]
    from_systems = [warning for system in results.systems.values() for warning in system.record.warnings]
    texts = dict.fromkeys([*caveats(results), *from_reading, *from_cleaning, *from_systems])
    return [Notice(text, _link_to_lines(results, text)) for text in texts]


def caveats(results: Results) -> Iterator[str]:
    """Yields the warnings that bear on the scores: rows that are left out, and outputs that are faulty."""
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


def _link_to_lines(results: Results, warning: str) -> str:
    """Returns the address of the lines that a warning of decoding cites, or nothing for any other warning."""
    about = _ABOUT_LINES.match(warning)
    if not about:
        return ""
    further = _LISTED_LINES.search(warning)
    lines = further[1].split(", ") if further else [about["line"]]
    numbers = [int(line.replace(",", "")) for line in lines if line.strip()]
    for ranking in results.rankings:
        if ranking.task.name == about["set"] and about["system"] in ranking.task.outputs:
            return sentences_link(ranking.slug, [about["system"]], numbers)
    return ""
