"""Measures what a translation memory gains and what it costs. Times are CPU time on one thread.

Run `python -m bench.memory quality|edits|django|million MODEL` with a model from English to German. `django` needs
gettext.
"""

import random
import resource
import shutil
import time
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any, Literal

import polib
from sacrebleu import corpus_bleu, corpus_chrf
from tabulate import tabulate

from bench.catalogues import django_project, gettext
from bench.harness import WORK
from bench.memory_data import LANGUAGES, OWN, PROGRAMS, Split, domains
from bench.memory_edits import edits_of
from nmt.apps.localization.catalogue import FillChoices
from nmt.apps.localization.filling import localize_project
from nmt.base.text import Pair
from nmt.console.entry import run_command
from nmt.translation.memory.index import Memory
from nmt.translation.memory.reading import open_memory
from nmt.translation.translator import Translator

FOLDER = WORK / "memory"
SIMILARITY_THRESHOLDS = (0.5, 0.6, 0.7, 0.8)  # for the baseline that takes a match this similar as it is


def timed(work: Callable[..., Any], *arguments: object, **options: object) -> tuple[Any, float]:
    """Calls a function, and returns its result and the CPU seconds that it took."""
    start = time.process_time()
    return work(*arguments, **options), time.process_time() - start


def scores(outputs: Sequence[str], references: Sequence[str]) -> str:
    """Returns "BLEU / chrF" as a cell of a table."""
    return f"{corpus_bleu(outputs, [references]).score:.1f} / {corpus_chrf(outputs, [references]).score:.1f}"


def closest(memory: Memory, text: str) -> tuple[str, float]:
    """Returns the translation and similarity of the closest match, or the text itself if nothing matches."""
    return next(((match.target, match.similarity) for match in memory.closest(text)), (text, 0.0))


def quality(translator: Translator, split: Split) -> None:
    """Prints the scores of the model alone, of the closest match alone, and of the model with the memory."""
    rows = []
    translator.translate(["Warm up."])
    for name, domain in domains().items():
        (sources, references), memory = zip(*domain.held_out(split), strict=True), Memory.of(domain.memory)
        alone, before = timed(translator.translate, sources)
        both, after = timed(translator.translate, sources, memory=memory)
        outputs = alone, [closest(memory, source)[0] for source in sources], both
        rows.append((name, len(memory), *(scores(output, references) for output in outputs), f"{after / before:.1f}"))
    print(tabulate(rows, ("Text", "Memory", "Model", "Closest match", "Both", "Times the time"), "pipe"))


def edits(translator: Translator, split: Split) -> None:
    """Counts the translations that hide an edit of their source, with and without the memory."""
    columns = "Texts", "Model", "Closest match", "Both", "Both, where the model is right"
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    programs = [domain for name, domain in domains().items() if name in PROGRAMS]
    for pairs, edited in (edits_of(domain, split) for domain in programs):
        sources, memory = [edit.source for edit in edited], Memory.of(pairs)
        matches = [closest(memory, source)[0] for source in sources]
        systems = translator.translate(sources), matches, translator.translate(sources, memory=memory)
        for edit, *outputs in zip(edited, *systems, strict=True):
            alone, match, both = map(edit.is_reversed, outputs)
            counts[edit.rule.kind].update(dict(zip(columns, (1, alone, match, both, both and not alone), strict=True)))
    rows = [*sorted(counts.items()), ("All", sum(counts.values(), Counter[str]()))]
    print(tabulate([(kind, *(own[name] for name in columns)) for kind, own in rows], ("Edit", *columns), "pipe"))


def django(translator: Translator) -> None:
    """Prints the scores of several ways to refill Django's German catalogues, with every fourth entry taken out.

    An entry that stays empty is scored as a copy of its source.
    """

    def texts(root: Path) -> dict[tuple[Path, str | None, str], str]:
        files = sorted(root.rglob("de/LC_MESSAGES/*.po"))
        entries = ((path.relative_to(root), entry) for path in files for entry in polib.pofile(path))
        return {(path, entry.msgctxt, entry.msgid): entry.msgstr for path, entry in entries if not entry.msgid_plural}

    def filled(name: str, reuse: bool) -> list[str]:
        with chdir(shutil.copytree(thinned, FOLDER / "filled" / name)), warnings.catch_warnings(action="ignore"):
            localize_project([translator], Path(), FillChoices(reuse=reuse))
            found = texts(Path())
        return [found[key] or key[2] for key in wanted]

    def merged(path: Path) -> Iterator[tuple[tuple[Path, str | None, str], str]]:
        """Yields a catalogue's entries as msgmerge fills them, with the whole project as its compendium."""
        old = FOLDER / "old.po"
        old.write_text(gettext("msgattrib", "--translated", path), encoding="utf-8")
        for entry in polib.pofile(gettext("msgmerge", "--quiet", "--compendium", compendium, old, path)):
            yield (path.relative_to(thinned), entry.msgctxt, entry.msgid), entry.msgstr

    shutil.rmtree(FOLDER / "filled", ignore_errors=True)
    thinned, compendium = FOLDER / "filled" / "thinned", FOLDER / "compendium.po"
    django_project(thinned, german_only=True, every=None)
    whole = texts(thinned)
    django_project(thinned, german_only=True)
    left, files = texts(thinned), sorted(thinned.rglob("de/LC_MESSAGES/*.po"))
    wanted = [key for key, text in left.items() if whole[key] and not text]
    memory = Memory.of((key[2], text) for key, text in left.items())
    compendium.write_text(gettext("msgcat", "--use-first", *files), encoding="utf-8")
    by_gettext = dict(entry for path in files for entry in merged(path))
    alone, near = filled("alone", reuse=False), [closest(memory, key[2]) for key in wanted]
    outputs = {
        "--no-memory": alone,
        "msgmerge": [by_gettext[key] or key[2] for key in wanted],
        "The closest match": [text for text, _ in near],
        **{
            f"The closest match from {limit:.0%}, else the model": [
                text if similarity >= limit else own for (text, similarity), own in zip(near, alone, strict=True)
            ]
            for limit in SIMILARITY_THRESHOLDS
        },
        "nmt localize": filled("both", reuse=True),
    }
    rows = [(name, scores(output, [whole[key] for key in wanted])) for name, output in outputs.items()]
    print(tabulate(rows, (f"{len(wanted)} entries", "BLEU / chrF"), "pipe"))


def million() -> None:
    """Prints the time and memory that indexing and searching a million pairs take.

    Each pair joins the halves of two of Home Assistant's pairs, so all of its words are common ones.
    """
    own, generator, path = domains()[OWN], random.Random(1), FOLDER / "million.tsv"

    def spliced(one: Pair, other: Pair) -> str:
        sides = zip(map(str.split, one), map(str.split, other), strict=True)
        return "\t".join(" ".join(a[: len(a) // 2 + 1] + b[len(b) // 2 :]).replace('"', "") for a, b in sides)

    with path.open("w", encoding="utf-8") as file:
        file.write("en\tde\n")
        file.writelines(f"{spliced(*generator.choices(own.memory, k=2))}\n" for _ in range(1_000_000))
    _, building = timed(open_memory, path, LANGUAGES)
    memory, opening = timed(open_memory, path, LANGUAGES)
    times = sorted(1000 * timed(memory.closest, source, 4)[1] for source, _ in own.test)
    print(
        f"{len(memory):,} pairs: indexed in {building:.0f} s, opened in {opening:.1f} s; "
        f"{sum(times) / len(times):.1f} ms a sentence, {times[-1]:.1f} at most; "
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB at the peak, with building"
    )


def main(part: Literal["quality", "edits", "django", "million"], model: Path, split: Split = "test") -> None:
    """Print one part's figures. Choose settings with `--split val`, which `quality` and `edits` have."""
    if part == "million":
        million()
        return
    translator = Translator.load(model, device="cpu", precision="fp32")
    with warnings.catch_warnings(action="ignore"):
        if part == "django":
            django(translator)
        else:
            (quality if part == "quality" else edits)(translator, split)


if __name__ == "__main__":
    run_command(main)
