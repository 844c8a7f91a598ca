"""Gathers the sentences and attention maps that the page's script, templates/page.js, lets a reader browse."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any
from unicodedata import bidirectional

from nmt.base.records import AttentionMap
from nmt.report.preservation import KINDS, split_at_spans
from nmt.report.ranking import Ranking
from nmt.report.results import Results
from nmt.translation.protection.markup.spans import Span

MAX_SENTENCES = 1000  # of each set
MAX_CHARACTERS = 500  # of each sentence

# A text without placeholders is a string. Any other is a list of its plain pieces and its placeholders by turns.
PageText = str | list[str]


def browser_data(results: Results, cited: Mapping[str, Collection[int]]) -> dict[str, Any]:
    """Returns the data that the page embeds as JSON. `cited` has, by slug, the lines that the page links to."""
    attention = [
        [name, [_in_percent(attention_map) for attention_map in system.decoding.attention]]
        for name, system in results.systems.items()
        if system.decoding and system.decoding.attention
    ]
    sets = [_set_data(ranking, cited.get(ranking.slug, ())) for ranking in results.rankings]
    return {"sets": sets, "attention": attention}


def writing_direction(lines: Sequence[str]) -> str:
    """Returns "rtl" or "ltr", by most letters. A browser would go by the first, which may be a placeholder's."""
    kinds = Counter(map(bidirectional, "".join(lines[:MAX_SENTENCES])))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


def _set_data(ranking: Ranking, cited: Collection[int]) -> dict[str, Any]:
    """Returns a set's sentences and translations. Of a large set, it takes evenly spaced lines and the cited ones."""
    task, total = ranking.task, len(ranking.task.sources)
    shown = min(total, MAX_SENTENCES)
    rows = sorted({index * total // shown for index in range(shown)} | {line - 1 for line in cited if line <= total})

    def text(line: str, invented: Sequence[Span] = ()) -> PageText:
        return _shortened(split_at_spans(task.protection, line, invented))

    def system(name: str) -> dict[str, Any]:
        outputs, checked = task.outputs[name][0], ranking.checked[name].lines
        faults = [list(dict.fromkeys(checked[row].faults())) for row in rows]
        return {
            "name": name,
            "outputs": [text(outputs[row], checked[row].invented) for row in rows],
            "bleu": list(map(round, ranking.counts_on_all_rows[name][0][rows].sentence_bleu())),
            "faults": {index: line_faults for index, line_faults in enumerate(faults) if line_faults},
        }

    rates = next(iter(ranking.checked.values())).rates  # any system's, as only the sources' totals are read
    return {
        "slug": ranking.slug,
        "total": total,
        "languages": [task.languages.source, task.languages.target],
        "lines": [row + 1 for row in rows],
        "seen": [index for index, row in enumerate(rows) if row in ranking.seen],
        "keeps": [KINDS[column].name for column, rate in rates.items() if rate.total],
        "sources": [text(task.sources[row]) for row in rows],
        "references": [[text(lines[row]) for row in rows] for lines in task.references],
        "systems": [system(name) for name in ranking.systems if name in task.outputs],
    }


def _shortened(text_pieces: list[str]) -> PageText:
    """Cuts a text off after `MAX_CHARACTERS`."""
    shown, room = [], MAX_CHARACTERS
    for piece in text_pieces:
        if len(piece) > room:
            shown.append(f"{piece[: max(0, room - 1)]}…")
            break
        shown.append(piece)
        room -= len(piece)
    return shown if len(shown) > 1 else shown[0]


def _in_percent(attention: AttentionMap) -> dict[str, Any]:
    """Rounds the weights to whole percent, which keeps the page small."""
    return attention.model_dump() | {"weights": [[round(100 * weight) for weight in row] for row in attention.weights]}
