"""Fills catalogues: it chooses the entries, has them translated, saves the files and reports what it did.

`localize` fills one file and `localize_project` a whole tree. Both call `_fill`, which has the steps in order.
"""

import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from nmt.apps.localization import project
from nmt.apps.localization.catalogue import Catalogue, Entry, FillChoices, FillJob, Status
from nmt.apps.localization.file_languages import OtherLanguage, language_of, side_of
from nmt.apps.localization.formats import FORMATS, check_paths
from nmt.apps.localization.known_translations import KnownTranslations
from nmt.apps.localization.messages.translating import Message, MessageOutcome, translate_messages
from nmt.apps.localization.storage import save
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.data.cleaning.language_identification import SHORTEST, likeliest, prose, surely_not
from nmt.data.corpus.glossary import glossaries_for
from nmt.translation.memory.reading import memories_for
from nmt.translation.memory.recall import LEAST_SIMILARITY
from nmt.translation.translator import Translator

DEFAULT_CHOICES = FillChoices()
SAMPLE = 100  # the most sentences by which the language of a source is identified


@dataclass(frozen=True)
class ReviewItem:
    """An entry that a person should review, as it was filled or its source has changed."""

    place: str  # the output, and the line in it
    source: str
    translation: str
    score: float | None = None  # of its least likely sentence, if the model wrote any of it
    match: float = 0.0  # the similarity of the closest known text; 1 if the translation is that text's

    @property
    def origin(self) -> str:
        """Returns where the translation came from, as the list for review prints it."""
        return f"match {int(100 * self.match)}%" if self.match >= LEAST_SIMILARITY else "model"


@dataclass
class FileSummary:
    """What happened to the entries of one output file."""

    output: Path
    filled: list[ReviewItem] = field(default_factory=list)
    outdated: list[ReviewItem] = field(default_factory=list)
    others: Counter[Status] = field(default_factory=Counter)  # the entries that were not filled


@dataclass
class FillReport:
    """What happened to all the files of one command."""

    summaries: list[FileSummary] = field(default_factory=list)
    errors: list[NmtError] = field(default_factory=list)  # one for each file that was left as it is

    @contextmanager
    def noting_errors(self) -> Iterator[None]:
        """Records an error that occurs inside the block, so that the other files are still filled."""
        try:
            yield
        except NmtError as error:
            self.errors.append(error)
        except OSError as error:
            self.errors.append(NmtError(str(error)))


def localize(
    translator: Translator, source: Path, output: Path, choices: FillChoices = DEFAULT_CHOICES, **options: Any
) -> FileSummary:
    """Fills `output` with translations of the texts in `source`. `options` are those of `Translator.search`."""
    check_paths(source, output)
    report = FillReport()
    _fill(translator, [FillJob(source, output, translator.languages, choices)], options, report)
    if report.errors:
        raise report.errors[0]
    return report.summaries[0]


def localize_project(
    translators: Sequence[Translator], root: Path, choices: FillChoices = DEFAULT_CHOICES, **options: Any
) -> FillReport:
    """Fills every catalogue below `root` that is in the target language of one of the translators.

    A bad file does not keep the others from being filled.
    """
    directions = [translator.languages for translator in translators]
    jobs = project.jobs(root, directions, choices)
    glossaries = glossaries_for(options.get("glossary"), directions)
    memories = memories_for(options.get("memory"), directions)
    report = FillReport()
    for translator, glossary, memory in zip(translators, glossaries, memories, strict=True):
        own_jobs = [job for job in jobs if job.languages == translator.languages]
        _fill(translator, own_jobs, options | {"glossary": glossary, "memory": memory}, report)
    # A project may well hold catalogues in other languages, so those get only a warning.
    for error in [error for error in report.errors if isinstance(error, OtherLanguage)]:
        warnings.warn(str(error), stacklevel=1)
        report.errors.remove(error)
    if not (report.summaries or report.errors):
        targets = " or ".join(direction.target for direction in directions)
        raise NmtError(f"{root} holds no catalogue in {targets} to fill. Start one with --input and --output.")
    return report


def _fill(translator: Translator, jobs: Sequence[FillJob], options: Mapping[str, Any], report: FillReport) -> None:
    """Does the jobs of one direction together, so that they share a memory and batches, and adds to `report`."""
    # 1. Read the files, and choose the entries to fill.
    catalogues: dict[FillJob, Catalogue] = {}
    wanted: dict[FillJob, list[Entry]] = {}
    for job in jobs:
        with report.noting_errors():
            catalogues[job] = FORMATS[job.input.suffix.lower()].read(job)
            entries = [entry for entry in catalogues[job].entries if _is_wanted(entry, job.choices)]
            if entries:
                check_paths(job.input, job.output)
                _check_source_language(job, entries)
            wanted[job] = entries

    # 2. Reuse what people have translated.
    reused = [*catalogues.values(), *_translated_inputs(list(wanted))] if all(job.choices.reuse for job in jobs) else []
    user_memory = translator.open_memory(options["memory"]) if options.get("memory") else None
    known = KnownTranslations(reused, translator.languages, user_memory)
    plans = {
        entry: _reuse_or_translate(entry, catalogues[job], known)
        for job, entries in wanted.items()
        for entry in entries
    }

    # 3. Have the model translate the rest.
    if plans:
        say(f"{translator.languages}: {len(plans):,} entries to translate")
    messages = [item for plan in plans.values() for item in plan if isinstance(item, Message)]
    outcomes = translate_messages(translator, messages, {**options, "memory": known.as_memory()}) if messages else {}

    # 4. Save each file.
    for job, entries in wanted.items():
        results = {
            entry: [outcomes[item] if isinstance(item, Message) else item for item in plans[entry]] for entry in entries
        }
        with report.noting_errors():
            report.summaries.append(_write(job, catalogues[job], results))


def _check_source_language(job: FillJob, entries: Sequence[Entry]) -> None:
    """Refuses an input whose sentences are not in the model's source language. Few files declare theirs."""
    texts = list(dict.fromkeys(slot.message.text for entry in entries if not entry.obstacle for slot in entry.slots))
    sentences = [text for text in texts if len(prose(text).encode(errors="replace")) >= SHORTEST][:SAMPLE]
    if len(sentences) > 2 and sum(surely_not(sentences, job.languages.source)) > max(2, len(sentences) / 2):
        raise OtherLanguage(
            f"{job.input} seems to be in {likeliest(sentences)}, but the model reads {job.languages.source}."
        )


def _translated_inputs(jobs: Sequence[FillJob]) -> Iterator[Catalogue]:
    """Yields the inputs that are in the target language, as they may hold translations that outputs lack."""
    for job in jobs:
        kind = FORMATS[job.input.suffix.lower()]
        tags = [language_of(job.input, label, job.languages) for label in kind.declared_languages(job.input) or [""]]
        if not job.in_place and any(side_of(tag, job.languages) == "target" for tag in tags):
            with suppress(NmtError):
                yield kind.read(replace(job, output=job.input))


def _is_wanted(entry: Entry, choices: FillChoices) -> bool:
    """Tells whether an entry is to be filled. A person's translation of its present source never is."""
    redone = entry.status == Status.UNREVIEWED or (entry.status == Status.OUTDATED and not entry.obstacle)
    return entry.status == Status.EMPTY or (choices.redo and redone)


def _reuse_or_translate(entry: Entry, catalogue: Catalogue, known: KnownTranslations) -> list[MessageOutcome | Message]:
    """Returns for each slot either its finished outcome, or the message that the model is to translate."""
    if entry.obstacle:
        return [MessageOutcome(None, entry.obstacle)]
    kept = [slot.present if entry.status == Status.EMPTY else "" for slot in entry.slots]
    texts = [own or known.get(slot, entry, catalogue) for own, slot in zip(kept, entry.slots, strict=True)]
    if entry.fault_of([text or slot.message.text for text, slot in zip(texts, entry.slots, strict=True)]):
        texts = list(kept)
    return [
        MessageOutcome(text, match=1.0) if text else slot.message for text, slot in zip(texts, entry.slots, strict=True)
    ]


def _write(job: FillJob, catalogue: Catalogue, results: Mapping[Entry, list[MessageOutcome]]) -> FileSummary:
    """Saves the entries whose slots all got a valid translation, and warns of the others."""
    translations, faults = {}, {}
    for entry, outcomes in results.items():
        texts = [outcome.text or "" for outcome in outcomes]
        failures = [outcome.reason or "nothing came of it" for outcome in outcomes if not outcome.text]
        fault = failures[0] if failures else entry.fault_of(texts)
        if fault:
            faults[entry] = fault
        else:
            translations[entry] = texts
    filled = catalogue.with_translations(translations)
    if not job.choices.dry_run:
        save(filled.contents)

    summary = FileSummary(job.output)
    for entry in catalogue.entries:
        line = filled.lines[entry]
        place = f"{job.output}:{line}"
        if entry in translations:
            summary.filled.append(_least_sure(place, entry, results[entry]))
            continue
        summary.others[entry.status] += 1
        name = ".".join(entry.keys)[:60]
        if entry in faults:
            left = "left untranslated" if entry.status == Status.EMPTY else "left as it was"
            warnings.warn(f"{job.output}, line {line}: {name!r} is {left}, as {faults[entry]}.", stacklevel=1)
        if entry.status == Status.OUTDATED:
            slot = entry.slots[0]
            summary.outdated.append(ReviewItem(f"{place} ({name!r})", slot.message.text, slot.present))
    return summary


def _least_sure(place: str, entry: Entry, outcomes: Sequence[MessageOutcome]) -> ReviewItem:
    """Describes a filled entry by the slot whose translation has the lowest score."""
    slot, worst = min(zip(entry.slots, outcomes, strict=True), key=lambda pair: pair[1].score or 0.0)
    match = min(outcome.match for outcome in outcomes)
    return ReviewItem(place, slot.message.text, worst.text or "", worst.score, match)
