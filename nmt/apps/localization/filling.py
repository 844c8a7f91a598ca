"""Filling catalogues: which entries are translated, from where, and what the user is told."""

import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from nmt.apps.localization import project
from nmt.apps.localization.catalogue import Catalogue, Choices, Entry, Job, Status
from nmt.apps.localization.formats import FORMATS, check_paths
from nmt.apps.localization.known import KnownTranslations
from nmt.apps.localization.messages.translating import Message, Outcome, translate_messages
from nmt.apps.localization.naming import OtherLanguage, language_of, side_of
from nmt.apps.localization.storage import save
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.data.cleaning.identification import SHORTEST, likeliest, prose, surely_not
from nmt.data.corpus.glossary import glossaries_for
from nmt.translation.memory.reading import memories_for
from nmt.translation.memory.recall import LEAST_SIMILARITY
from nmt.translation.translator import Translator

USUAL = Choices()
SAMPLE = 100  # sentences, to tell a language by


@dataclass(frozen=True)
class Line:
    """An entry for a person to look at."""

    place: str  # the output, and the line in it
    source: str
    translation: str
    score: float | None = None  # of its least likely sentence, if the model wrote any of it
    match: float = 0.0  # the similarity of the closest known text; 1 if the translation is that text's

    @property
    def origin(self) -> str:
        return f"match {int(100 * self.match)}%" if self.match >= LEAST_SIMILARITY else "model"


@dataclass
class Summary:
    output: Path
    filled: list[Line] = field(default_factory=list)
    outdated: list[Line] = field(default_factory=list)
    others: Counter[Status] = field(default_factory=Counter)  # the entries that were not filled


@dataclass
class Report:
    summaries: list[Summary] = field(default_factory=list)
    errors: list[NmtError] = field(default_factory=list)  # one for each file that was left as it is

    @contextmanager
    def noting_errors(self) -> Iterator[None]:
        try:
            yield
        except NmtError as error:
            self.errors.append(error)
        except OSError as error:
            self.errors.append(NmtError(str(error)))


def localize(translator: Translator, source: Path, output: Path, choices: Choices = USUAL, **options: Any) -> Summary:
    """`options` are those of `Translator.search`."""
    check_paths(source, output)
    report = Report()
    _fill(translator, [Job(source, output, translator.languages, choices)], options, report)
    if report.errors:
        raise report.errors[0]
    return report.summaries[0]


def localize_project(translators: Sequence[Translator], root: Path, choices: Choices = USUAL, **options: Any) -> Report:
    """There is a translator for each target. A bad file does not keep the others from being filled."""
    directions, report = [each.languages for each in translators], Report()
    jobs, glossaries = project.jobs(root, directions, choices), glossaries_for(options.get("glossary"), directions)
    memories = memories_for(options.get("memory"), directions)
    for each, glossary, memory in zip(translators, glossaries, memories, strict=True):
        own = options | {"glossary": glossary, "memory": memory}
        _fill(each, [job for job in jobs if job.languages == each.languages], own, report)
    for error in [error for error in report.errors if isinstance(error, OtherLanguage)]:
        warnings.warn(str(error), stacklevel=1)
        report.errors.remove(error)
    if not (report.summaries or report.errors):
        targets = " or ".join(each.target for each in directions)
        raise NmtError(f"{root} holds no catalogue in {targets} to fill. Start one with --input and --output.")
    return report


def _fill(translator: Translator, jobs: Sequence[Job], options: Mapping[str, Any], report: Report) -> None:
    catalogues: dict[Job, Catalogue] = {}
    wanted: dict[Job, list[Entry]] = {}
    for job in jobs:
        with report.noting_errors():
            catalogues[job] = FORMATS[job.input.suffix.lower()].read(job)
            if entries := [entry for entry in catalogues[job].entries if _is_wanted(entry, job.choices)]:
                check_paths(job.input, job.output)
                _check_source(job, entries)
            wanted[job] = entries

    reused = [*catalogues.values(), *_translated_inputs(list(wanted))] if all(job.choices.reuse for job in jobs) else []
    further = translator.open_memory(options["memory"]) if options.get("memory") else None
    known = KnownTranslations(reused, translator.languages, further)
    plans = {entry: _plan(entry, catalogues[job], known) for job, entries in wanted.items() for entry in entries}
    if plans:
        say(f"{translator.languages}: {len(plans):,} entries to translate")
    messages = [each for plan in plans.values() for each in plan if isinstance(each, Message)]
    outcomes = translate_messages(translator, messages, {**options, "memory": known.as_memory()}) if messages else {}
    for job, entries in wanted.items():
        results = {e: [outcomes[x] if isinstance(x, Message) else x for x in plans[e]] for e in entries}
        with report.noting_errors():
            report.summaries.append(_write(job, catalogues[job], results))


def _check_source(job: Job, entries: Sequence[Entry]) -> None:
    """Few catalogues say what language their source is in, so its sentences are asked."""
    texts = list(dict.fromkeys(slot.message.text for entry in entries if not entry.obstacle for slot in entry.slots))
    sentences = [text for text in texts if len(prose(text).encode(errors="replace")) >= SHORTEST][:SAMPLE]
    if len(sentences) > 2 and sum(surely_not(sentences, job.languages.source)) > max(2, len(sentences) / 2):
        raise OtherLanguage(
            f"{job.input} seems to be in {likeliest(sentences)}, but the model reads {job.languages.source}."
        )


def _translated_inputs(jobs: Sequence[Job]) -> Iterator[Catalogue]:
    """An input in the target language may hold translations that its output lacks."""
    for job in jobs:
        kind = FORMATS[job.input.suffix.lower()]
        tags = [language_of(job.input, each, job.languages) for each in kind.declared_languages(job.input) or [""]]
        if not job.in_place and any(side_of(tag, job.languages) == "target" for tag in tags):
            with suppress(NmtError):
                yield kind.read(replace(job, output=job.input))


def _is_wanted(entry: Entry, choices: Choices) -> bool:
    """A person's finished work is never among them."""
    redone = entry.status == Status.UNREVIEWED or (entry.status == Status.OUTDATED and not entry.obstacle)
    return entry.status == Status.EMPTY or (choices.redo and redone)


def _plan(entry: Entry, catalogue: Catalogue, known: KnownTranslations) -> list[Outcome | Message]:
    """For each slot, what it gets, or the message that the model is to translate."""
    if entry.obstacle:
        return [Outcome(None, entry.obstacle)]
    kept = [slot.present if entry.status == Status.EMPTY else "" for slot in entry.slots]
    texts = [own or known.get(slot, entry, catalogue) for own, slot in zip(kept, entry.slots, strict=True)]
    if entry.fault_of([text or slot.message.text for text, slot in zip(texts, entry.slots, strict=True)]):
        texts = list(kept)
    return [Outcome(text, match=1.0) if text else slot.message for text, slot in zip(texts, entry.slots, strict=True)]


def _write(job: Job, catalogue: Catalogue, results: Mapping[Entry, list[Outcome]]) -> Summary:
    translations, faults = {}, {}
    for entry, outcomes in results.items():
        texts = [each.text or "" for each in outcomes]
        if fault := next(
            (each.reason or "nothing came of it" for each in outcomes if not each.text), ""
        ) or entry.fault_of(texts):
            faults[entry] = fault
        else:
            translations[entry] = texts
    draft = catalogue.with_translations(translations)
    if not job.choices.dry_run:
        save(draft.contents)

    summary = Summary(job.output)
    for entry in catalogue.entries:
        place = f"{job.output}:{draft.lines[entry]}"
        if entry in translations:
            slot, worst = min(zip(entry.slots, results[entry], strict=True), key=lambda pair: pair[1].score or 0.0)
            match = min(each.match for each in results[entry])
            summary.filled.append(Line(place, slot.message.text, worst.text or "", worst.score, match))
            continue
        summary.others[entry.status] += 1
        name = ".".join(entry.keys)
        if entry in faults:
            left = "left untranslated" if entry.status == Status.EMPTY else "left as it was"
            warnings.warn(
                f"{job.output}, line {draft.lines[entry]}: {name[:60]!r} is {left}, as {faults[entry]}.", stacklevel=1
            )
        if entry.status == Status.OUTDATED:
            summary.outdated.append(
                Line(f"{place} ({name[:60]!r})", entry.slots[0].message.text, entry.slots[0].present)
            )
    return summary
