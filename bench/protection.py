"""Measures how often each rule of protection applies to real text, and how often human translations obey it."""

from collections import Counter
from collections.abc import Iterator

from tabulate import tabulate

from nmt.base.text import Languages, Pair, normalize
from nmt.console.entry import run_command
from nmt.data.corpus.registry import CORPORA
from nmt.data.corpus.settings import CorpusSettings
from nmt.translation.protection.markup.numbers import spellings
from nmt.translation.protection.markup.protection import Protection

TEXTS = {  # each corpus's directions
    "multi30k": [("en", "de"), ("de", "en")],
    "homeassistant": [("en", "de")],
    "django": [("en", "de"), ("en", "fr"), ("en", "ru"), ("en", "ja")],
}
RULES = {
    "placeholders": ("placeholder", "choice", "entity"),
    "tags, links and code": ("tag", "link", "code", "url", "email"),
    "Markdown's emphasis": ("mark",),
    "options, paths and keys": ("option", "path", "keys"),
    "identifiers": ("identifier",),
    "names in mixed case": ("name",),
    "symbols": ("symbol", "emoji"),
    "quoted placeholders": ("quote",),
    "leading marks": ("lead",),
    "accelerators": ("accelerator",),
    "closing ellipses": ("ellipsis",),
    "grouped numbers": ("number",),
}


def pairs(name: str, languages: Languages) -> set[Pair]:
    """Returns the distinct pairs of all splits of a built-in corpus."""
    settings = CorpusSettings.model_validate({"name": name, "source": languages.source, "target": languages.target})
    rows = (row for parts in CORPORA[name](settings, "corpus").values() for part in parts for row in part.rows())
    return {(normalize(row[0]), normalize(row[1])) for row in rows}


def outcomes(source: str, translation: str, languages: Languages) -> Iterator[tuple[str, bool]]:
    """Yields each rule that applies to the source, and whether the translation obeys it."""
    protection = Protection()
    converted = [
        (number, forms[0])
        for number in protection.numbers(source)
        if number.text not in (forms := spellings(number.text, languages))
    ]
    if found := [*protection.spans(source), *protection.literals(source), *(number for number, _ in converted)]:
        verdict = protection.check(source, translation)
        broken = [*verdict.missing, *verdict.lost, *(number for number, form in converted if form not in translation)]
        for rule, kinds in RULES.items():
            if any(span.kind in kinds for span in found):
                yield rule, not any(span.kind in kinds for span in broken)


def main() -> None:
    """Print, for each corpus, the lines that each rule applies to, and the share whose translation obeys it."""
    columns = {}
    for name, directions in TEXTS.items():
        counts, lines = Counter[tuple[str, bool]](), 0
        for languages in (Languages(*direction) for direction in directions):
            for source, translation in pairs(name, languages):
                counts.update(outcomes(source, translation, languages))
                lines += 1
        fired = {rule: counts[rule, True] + counts[rule, False] for rule in RULES}
        columns[f"{name}, {lines:,} lines"] = [
            f"{total:,} ({counts[rule, True] / total:.0%})" if total else "0" for rule, total in fired.items()
        ]
    print(tabulate({"Rule": list(RULES), **columns}, headers="keys", tablefmt="github", disable_numparse=True))


if __name__ == "__main__":
    run_command(main)
