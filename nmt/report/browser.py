"""The data of the page's sentence browser and attention maps."""

from collections import Counter
from collections.abc import Sequence
from typing import Any
from unicodedata import bidirectional

from nmt.base.records import AttentionMap
from nmt.report.kept import SHARES, pieces
from nmt.report.ranking import Ranking
from nmt.report.results import Results
from nmt.translation.protection.markup.spans import Span

MAX_SENTENCES = 1000
MAX_CHARACTERS = 500


def browser_data(results: Results) -> dict[str, Any]:
    logs = {name: system.decoding for name, system in results.systems.items()}
    return {
        "sets": [_set(ranking) for ranking in results.rankings],
        "attention": [
            [name, list(map(_rounded, log.attention))] for name, log in logs.items() if log and log.attention
        ],
    }


def _set(ranking: Ranking) -> dict[str, Any]:
    """Evenly spaced sentences, if there are too many for all."""
    task, total = ranking.task, len(ranking.task.sources)
    shown = min(total, MAX_SENTENCES)
    rows = [index * total // shown for index in range(shown)]

    def text(line: str, strays: Sequence[Span] = ()) -> str | list[str]:
        return _shortened(pieces(task.protection, line, strays))

    def system(name: str) -> dict[str, Any]:
        outputs, lines = task.outputs[name][0], ranking.kept[name].lines
        faults = (list(dict.fromkeys(lines[row].faults())) for row in rows)
        return {
            "name": name,
            "outputs": [text(outputs[row], lines[row].strays) for row in rows],
            "bleu": list(map(round, ranking.on_every_row[name][0][rows].sentence_bleu())),
            "faults": {place: found for place, found in enumerate(faults) if found},
        }

    rates = next(iter(ranking.kept.values())).rates
    return {
        "slug": ranking.slug,
        "total": total,
        "languages": [task.languages.source, task.languages.target],
        "directions": [direction(task.sources), direction(task.references[0])],
        "lines": [row + 1 for row in rows],
        "seen": [place for place, row in enumerate(rows) if row in ranking.seen],
        "keeps": [SHARES[column][0] for column, rate in rates.items() if rate.total],
        "sources": [text(task.sources[row]) for row in rows],
        "references": [[text(lines[row]) for row in rows] for lines in task.references],
        "systems": [system(name) for name in ranking.systems if name in task.outputs],
    }


def direction(lines: Sequence[str]) -> str:
    """That of most letters. A browser would go by a line's first letter, which may be a placeholder's."""
    kinds = Counter(map(bidirectional, "".join(lines[:MAX_SENTENCES])))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


def _shortened(stretches: list[str]) -> str | list[str]:
    """Plain and protected pieces by turns, or just the text if all of it is plain."""
    kept, room = [], MAX_CHARACTERS
    for piece in stretches:
        kept.append(piece if len(piece) <= room else f"{piece[: max(0, room - 1)]}…")
        if (room := room - len(piece)) < 0:
            break
    return kept if kept[1:] else kept[0]


def _rounded(attention: AttentionMap) -> dict[str, Any]:
    return attention.model_dump() | {"weights": [[round(100 * weight) for weight in row] for row in attention.weights]}
