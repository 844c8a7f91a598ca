"""Has the systems translate the val and test sets, and translates again only what has changed.

Each seed of a system has a translation of each set that it can read, with a plan beside it. A translation whose plan
is the same as before is left alone. One that is replaced or removed goes into the store first, so it comes back at no
cost with its settings, or under another name.
"""

import json
import shutil
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from nmt.base import layout, params, store
from nmt.base.files import atomic, remove, write_lines
from nmt.base.plans import Plan, plan_file, require_current_inputs
from nmt.base.records import DecodingLog
from nmt.base.sets import HeldOutSet
from nmt.console.errors import NmtError
from nmt.console.progress import counted, say
from nmt.pipeline.memories import decoding_in_full
from nmt.pipeline.retries import is_to_be_repeated, note_failures
from nmt.pipeline.systems import folder_of, run_label
from nmt.pipeline.translating.parts import Part, Setup, add_up, cut_into_parts, translate_parts
from nmt.pipeline.translating.references import ReferenceScoring, remove_reference_scores
from nmt.translation.loading import directions_of
from nmt.translation.plan import TranslationOutcome
from nmt.translation.translator import BATCHES_AHEAD

CODE = ("nmt/pipeline/translating/held_out.py",)


@dataclass(frozen=True)
class TranslationFiles:
    """The files of one seed's translation of one set."""

    run: str  # its folder below translations/, such as `lstm` or `lstm/seed-2`
    set_name: str

    @property
    def text(self) -> Path:
        return layout.translation(self.run, self.set_name)

    @property
    def scores(self) -> Path:
        return self.text.with_suffix(".jsonl")

    @property
    def outcome(self) -> Path:
        return layout.translation_outcome(self.run, self.set_name)

    @property
    def log(self) -> Path:
        """It holds a time, which differs from run to run, so the plan takes no checksum of it."""
        return layout.decoding_log(self.run, self.set_name)

    def by_name(self) -> dict[str, Path]:
        """Returns all but the plan, by the names that they have in the store."""
        return {"text": self.text, "scores": self.scores, "outcome": self.outcome, "log": self.log}


@dataclass(frozen=True, eq=False)
class SetTranslation:
    """One seed's translation of one set, as params.yaml asks for it."""

    system: str
    files: TranslationFiles
    held_out: HeldOutSet  # in the direction that the system reads it
    setup: Setup
    plan: Plan
    scoring: ReferenceScoring | None  # of the references; only a system's first seed has one

    @property
    def label(self) -> str:
        return f"{run_label(self.files.run)}, {self.held_out.name}"

    def is_done(self) -> bool:
        if not (_is_made_by(self.plan, self.files.text) and self.files.log.exists()):
            return False
        return not is_to_be_repeated(self.plan, TranslationOutcome.read(self.files.outcome))


def plan_translations(systems: Iterable[str], sets: Sequence[HeldOutSet]) -> list[SetTranslation]:
    """Returns a translation for each seed of each system, and each set in one of the system's directions."""
    translations = []
    for system in systems:
        first_run, decoding = folder_of(system), decoding_in_full(system)
        directions = directions_of([first_run])
        readable = [directed for held_out in sets if (directed := held_out.read_by(directions))]
        for folder in [first_run, *sorted(first_run.glob("seed-*"))]:
            run = folder.relative_to(first_run.parent).as_posix()
            for held_out in readable:
                setup = Setup([folder], held_out.languages, decoding)
                sources, _ = held_out.text.paths(held_out.split)
                files, plan = TranslationFiles(run, held_out.name), setup.plan(sources, code=CODE)
                scoring = ReferenceScoring.of(system, held_out, setup) if folder == first_run else None
                translations.append(SetTranslation(system, files, held_out, setup, plan, scoring))
    return translations


def translate(translations: Sequence[SetTranslation]) -> None:
    """Makes those of the translations that are not done: from the store where it has them, and otherwise as jobs."""
    require_current_inputs(translation.plan for translation in translations)
    due = [translation for translation in translations if not translation.is_done()]
    scorings = _scorings_to_make(translations)
    if not (due or scorings):
        say("The translations are up to date.")
        return
    for files in _existing():
        _keep_in_store(files)

    parts_of: dict[SetTranslation, list[Part]] = {}
    for translation in due:
        if kept := store.finished(translation.plan):
            _restore(translation, kept)
        else:
            parts_of[translation] = _parts(translation)

    def write_complete_ones() -> None:
        for translation, parts in list(parts_of.items()):
            if all(not part.is_due or part.plan.key in finished for part in parts):
                _write(translation, parts_of.pop(translation))

    finished: set[str] = set()
    write_complete_ones()
    unscored = {scoring.plan.key: scoring.job() for scoring in scorings if not store.finished(scoring.plan)}
    for key in translate_parts([part for parts in parts_of.values() for part in parts], unscored.values()):
        finished.add(key)
        write_complete_ones()
    for scoring in scorings:
        scoring.write()
    store.trim()


def remove_all_but(translations: Sequence[SetTranslation]) -> None:
    """Removes the translations of the systems, seeds and sets that params.yaml no longer has."""
    wanted = {translation.files for translation in translations}
    taken_in = [Path(entry["path"]).resolve() for entry in params.section("outside").values()]
    for files in _existing():
        if files not in wanted and not any(map(files.text.resolve().is_relative_to, taken_in)):
            _keep_in_store(files)
            remove_reference_scores(files.run, files.set_name)
            for path in [plan_file(files.text), *files.by_name().values()]:
                remove(path)
    for root in (layout.TRANSLATIONS, layout.DECODE_LOGS):
        for folder in sorted(root.glob("*/**/"), reverse=True):  # each comes after the folders in it
            if not any(folder.iterdir()):
                folder.rmdir()
        root.mkdir(parents=True, exist_ok=True)


def _is_made_by(plan: Plan, output: Path) -> bool:
    """Tells whether an output is done, and its plan names the files where they lie now.

    After a model has moved from `models` to `students`, the report would otherwise check the folder that it left.
    """
    return plan.is_done(output) and Plan.beside(output).reads == plan.reads


def _scorings_to_make(translations: Sequence[SetTranslation]) -> list[ReferenceScoring]:
    """Returns the scorings of references that are not done. Old scores go at once, so no report can meet them."""
    scorings = []
    for translation in translations:
        scoring = translation.scoring
        if scoring and _is_made_by(scoring.plan, scoring.output):
            continue
        remove_reference_scores(translation.files.run, translation.files.set_name)
        if scoring:
            scorings.append(scoring)
    return scorings


def _existing() -> list[TranslationFiles]:
    """Returns the translations that this stage has written. Any other file in translations/ is not its own."""
    outcomes = sorted(path.relative_to(layout.TRANSLATIONS) for path in layout.TRANSLATIONS.glob("*/**/made/*.json"))
    return [TranslationFiles(path.parent.parent.as_posix(), path.stem) for path in outcomes]


def _keep_in_store(files: TranslationFiles) -> None:
    """Copies a whole translation into the store, which after a `dvc pull` does not have it."""
    try:
        plan = Plan.beside(files.text)
    except NmtError:  # it is missing or damaged, so the translation is made again
        return
    is_intact = plan.is_done(files.text) and files.log.exists()
    if is_intact and not TranslationOutcome.read(files.outcome).is_worth_repeating and not store.finished(plan):
        with store.keeping(plan) as folder:
            for name, path in files.by_name().items():
                shutil.copyfile(path, folder / name)


def _restore(translation: SetTranslation, kept: Path) -> None:
    """Copies a translation back from the store."""
    for name, path in translation.files.by_name().items():
        with atomic(path) as scratch:
            shutil.copyfile(kept / name, scratch)
    _finish(translation, "has these translations from an earlier run")


def _parts(translation: SetTranslation) -> list[Part]:
    """Cuts a set where a `Translator` would cut it, so that `nmt translate` searches the very same batches."""
    held_out, setup = translation.held_out, translation.setup
    size = BATCHES_AHEAD * setup.decoding.settings.batch_size
    return cut_into_parts(translation.label, setup, held_out.sources(), size, logged=held_out.split == "test")


def _write(translation: SetTranslation, parts: list[Part]) -> None:
    """Puts a set's finished parts together, and writes its files."""
    files, results = translation.files, [part.result() for part in parts]
    translated, outcome = add_up(results, translation.setup)
    write_lines(files.text, (best.text for best in translated.found))
    write_lines(files.scores, (json.dumps(best.as_json(), ensure_ascii=False) for best in translated.found))
    outcome.write(files.outcome)
    (results[0].log if results else DecodingLog()).write(files.log)
    note_failures(translation.plan, outcome)

    message = f"translated {counted(translated.lines, 'sentence')}, {translated.speed:,.0f} a second"
    if not any(part.is_due for part in parts):
        message = "has these translations from an earlier run"
    elif translation.setup.decoding.settings.search == "exact":
        message += f"; exact search finished on {sum(bool(best.finished) for best in translated.found):,}"
    _finish(translation, message)


def _finish(translation: SetTranslation, message: str) -> None:
    """Writes the plan beside a translation's files, and tells the user how it went."""
    files = translation.files
    translation.plan.write_beside(files.text, files.scores, files.outcome, command=f"decode {translation.system}")
    for note in TranslationOutcome.read(files.outcome).notes:
        warnings.warn(f"{translation.label}: {note}", stacklevel=1)
    say(f"{translation.label}: {message}")
