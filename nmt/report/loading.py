"""Reads the files that the earlier stages wrote into an `Experiment`, the input of the report."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from nmt.base import layout, params, sets
from nmt.base.carry_over import CarryOverCounts
from nmt.base.files import checksum, read_json, stable_hash
from nmt.base.held_out import index_of
from nmt.base.records import LANGUAGE_MODEL, DecodingLog, Origin, SeedLogs, SystemRecord, TrainingLog, Usage
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.data.cleaning.tally import Tally
from nmt.pipeline.as_made import params_as_made
from nmt.pipeline.baselines import baselines, read_report
from nmt.pipeline.decoding import read_decoding
from nmt.pipeline.measuring import SentenceScores, load_scores
from nmt.pipeline.memories import closeness
from nmt.pipeline.outputs import copying, decoded_with, outputs_of
from nmt.pipeline.synthetic import read_synthetic
from nmt.pipeline.systems import DECODED, TRAINED, record_of, run_label, split_member, systems
from nmt.pipeline.tuning.result import trials_that_chose
from nmt.report.inputs import Experiment, System, Task, Text
from nmt.report.records import Code, FurtherMetric
from nmt.report.wrong_language import LanguageJudge, WrongLanguageCount, language_fault
from nmt.scoring.output_faults import output_fault
from nmt.translation.plan import DecodePlan, TranslationOutcome
from nmt.translation.protection.markup.carry_over import CarryOver
from nmt.translation.protection.markup.counting import count_carry_over
from nmt.translation.protection.markup.protection import Protection

Outputs = dict[str, list[list[str]]]  # by system, the lines of each seed
SeenRows = dict[str, set[int]]  # by training set, the rows of a validation or test set that it has too


def load_experiment() -> Experiment:
    """Reads the experiment in the current folder: its systems, their translations of each set, and its texts."""
    languages = sets.training_text(sets.CORPUS).languages
    held_out = sorted(sets.all_sets(), key=lambda scored_set: scored_set.split != "test")
    decoded = {name: made for name in systems(DECODED) if (made := _how_decoded(name, held_out))}
    all_systems = _load_systems(decoded)
    records = {name: system.record for name, system in all_systems.items()}
    all_systems[layout.COPY_SOURCE] = System(copying(held_out))

    # All systems are held to the same patterns and glossary, so any system's plan will do.
    plan = next(iter(decoded.values())).plan if decoded else read_decoding()
    sentence_scores = {name: load_scores(name) for name in params.section("metrics")}
    tasks = _TaskLoader(held_out, all_systems, plan, sentence_scores).load_all()
    for task in tasks:
        for name, fault in task.faults.items():
            all_systems[name].record.faults[task.name] = fault  # run.json keeps it for `nmt compare`

    used_params = params_as_made(records, {name: made.plan for name, made in decoded.items()})
    return Experiment(
        corpus_name=used_params["corpus"].get("name", "homeassistant"),
        languages=languages,
        systems=all_systems,
        tasks=tasks,
        texts=list(_load_texts()),
        metric=read_report().metric,
        further={
            name: FurtherMetric(description=scores.signature, lower_is_better=scores.lower_is_better)
            for name, scores in sentence_scores.items()
        },
        padding=read_json(layout.BATCHES / "padding.json"),
        glossary_checksum=f"{stable_hash(*plan.terms.values()):x}" if plan.terms else None,
        params=used_params,
        code=Code.running(),
    )


# Systems


class Decoded(NamedTuple):
    """Says how a system translated its sets."""

    plan: DecodePlan
    engine: str
    warnings: list[str]
    usage: dict[str, Usage]  # a language model's, by set
    log: DecodingLog  # on the first test set that it translates


def _how_decoded(system: str, held_out: list[sets.HeldOutSet]) -> Decoded | None:
    """Reads what lies beside a system's translations. It returns None if the system has no output."""
    record = record_of(system)
    readable = [scored_set.name for scored_set in held_out if scored_set.read_by(record.directions)]
    translated = [name for name in readable if layout.translation(system, name).exists()]
    if not translated:
        return None
    plan, warnings, outcomes = decoded_with(system, translated[0]), [], {}
    for name, run in product(translated, layout.runs_of(system, record.seeds)):
        if decoded_with(run, name) != plan:
            raise NmtError(f"{system} translated {translated[0]} and {name} with different settings; run `dvc repro`.")
        outcomes[run, name] = TranslationOutcome.read(layout.translation_outcome(run, name))
        warnings += outcomes[run, name].all_warnings(f"{run_label(run)}, {name}")
    usage = {name: used for name in translated if (used := outcomes[system, name].usage)}
    log = DecodingLog.read(layout.decoding_log(system, translated[0]))
    return Decoded(plan, outcomes[system, translated[0]].engine, warnings, usage, log)


def _load_systems(decoded: Mapping[str, Decoded]) -> dict[str, System]:
    """Reads each system of params.yaml, and then adds what depends on the others."""
    loaded = {name: _load_system(name, section, decoded.get(name)) for name, section in systems().items()}
    records = {name: system.record for name, system in loaded.items()}
    return {
        name: replace(system, baselines=baselines(name, records), trained_elsewhere=_trained_elsewhere(name, records))
        for name, system in loaded.items()
    }


def _load_system(name: str, section: str, decoded: Decoded | None) -> System:
    """Reads a system's record and logs. An ensemble's training is that of its members.

    Only the logs that its kind of system writes are read, as others would be left from an earlier system of its name.
    """
    record = record_of(name)
    parts = [name] if section in TRAINED else record.members
    runs = dict.fromkeys(split_member(part, lambda model: list(_training_logs(model))) for part in parts)
    models = {model: record_of(model) for model, _ in runs}
    logs = [_training_logs(model)[seed] for model, seed in runs]

    additions: dict[str, object] = {
        "trained_on": list(dict.fromkeys(text for model in models.values() for text in model.trained_on)),
        "warnings": record.warnings + (decoded.warnings if decoded else []),
        "decoding": decoded.plan.settings_under(decoded.engine) if decoded else {},
        "usage": (decoded.usage if decoded else {}) | _usage_as_teacher(name),
    }
    if record.members:  # an ensemble is one run, which uses the weights of all its members
        weights = [models[model].weights[models[model].seeds.index(seed)] for model, seed in runs]
        additions |= {"members": list(models), "weights": [list(chain.from_iterable(weights))]}
    return System(
        record.model_copy(update=additions),
        training=logs[0] if section in TRAINED else None,
        training_seconds=sum(log.seconds for log in logs) if logs and record.kind != LANGUAGE_MODEL else None,
        decoding=decoded.log if decoded else None,
        section=section,
        trials=trials_that_chose(name),
    )


def _training_logs(model: str) -> dict[int, TrainingLog]:
    return SeedLogs.read(layout.seed_logs(model)).logs


def _usage_as_teacher(system: str) -> dict[str, Usage]:
    """Returns what a language model used for each synthetic set that it wrote."""
    found = {}
    for name in params.section("synthetic"):
        path = layout.UNCLEANED / name / layout.OUTCOME
        if path.exists() and system in read_synthetic(name).by and (usage := TranslationOutcome.read(path).usage):
            found[f"synthetic.{name}"] = usage
    return found


def _trained_elsewhere(name: str, records: Mapping[str, SystemRecord]) -> bool:
    """Says whether a system, or any model that it was made from, was trained outside this experiment."""
    record = records[name]
    start = record.settings.get("init") or record.settings.get("hub")
    if start and Path(start).parent == layout.MODELS:
        return _trained_elsewhere(Path(start).name, records)
    if record.members:
        return any(_trained_elsewhere(member, records) for member in record.members)
    return bool(start) or record.kind in ("outside", LANGUAGE_MODEL)


# Tasks


class _TaskLoader:
    """Reads each validation and test set with its translations, in each direction that some system translates."""

    def __init__(
        self,
        held_out: list[sets.HeldOutSet],
        all_systems: Mapping[str, System],
        plan: DecodePlan,
        sentence_scores: Mapping[str, SentenceScores],
    ) -> None:
        self._held_out, self._systems, self._plan, self._sentence_scores = held_out, all_systems, plan, sentence_scores
        records = [system.record for system in all_systems.values()]
        self._training_sets = list(dict.fromkeys(name for record in records for name in record.trained_on))
        may_overlap = [scored_set for scored_set in held_out if not scored_set.cleaned_out]
        self._seen = _find_seen_rows(may_overlap, self._training_sets) if self._training_sets else {}
        self._language_judge = LanguageJudge(records)
        self._carry_over: dict[Languages, CarryOver] = {}

    def load_all(self) -> list[Task]:
        """Returns the tasks by direction. Within one, test sets come first, and of those the ones written in it."""
        written = [scored_set.languages for scored_set in self._held_out]
        tasks = []
        for direction in dict.fromkeys([*written, *(languages.reversed() for languages in written)]):
            ordered = sorted(self._held_out, key=lambda found: (found.split != "test", found.languages != direction))
            tasks += [self._load(scored_set, direction) for scored_set in ordered]
        return [task for task in tasks if task]

    def _load(self, scored_set: sets.HeldOutSet, direction: Languages) -> Task | None:
        """Returns one set in one direction, or None if no system translated it that way."""
        records = {
            name: system.record
            for name, system in self._systems.items()
            if scored_set.languages.among(system.record.directions) == direction
        }
        directed_set = scored_set.read_by([direction])
        if not (records and directed_set):
            return None
        sources = directed_set.sources()
        outputs = {name: outputs_of(name, record, scored_set.name, sources) for name, record in records.items()}
        outputs = {name: runs for name, runs in outputs.items() if runs}
        if not outputs:
            return None

        files, references = scored_set.text.all_paths(scored_set.split), directed_set.references()
        in_references, in_outputs = self._language_judge.count(direction.target, references[0], outputs)
        return Task(
            name=scored_set.name,
            split=scored_set.split,
            languages=direction,
            written=scored_set.languages,
            files=[path.as_posix() for path in files],
            checksum=checksum(*files),
            sources=sources,
            references=references,
            outputs=outputs,
            seen=self._seen.get(scored_set.name),
            further={
                metric: {name: scores.numbers[name, scored_set.name] for name in outputs}
                for metric, scores in self._sentence_scores.items()
            },
            faults=_language_faults(in_outputs, in_references) | self._file_faults(outputs, references, direction),
            wrong_language={name: runs[0] for name, runs in in_outputs.items()},
            wrong_language_in_references=in_references,
            protection=self._protection(direction),
            closeness=self._closeness(outputs, scored_set.name),
        )

    def _file_faults(self, outputs: Outputs, references: list[list[str]], direction: Languages) -> dict[str, str]:
        """Finds the outside systems whose files are shifted, shuffled, tokenised or still in subwords."""
        faults = {}
        for name, runs in outputs.items():
            if self._systems[name].section == "outside":
                for lines in runs:
                    if fault := output_fault(lines, references, direction):
                        faults[name] = fault
        return faults

    def _protection(self, direction: Languages) -> Protection:
        """Returns what a translation must preserve. No system is blamed for what the training pairs do not preserve."""
        if direction not in self._carry_over:
            self._carry_over[direction] = CarryOver(self._count_carry_over(direction))
        patterns, terms = self._plan.settings.patterns, self._plan.terms_for(direction)
        return Protection(patterns, terms, direction.pretokenized, direction, self._carry_over[direction])

    def _count_carry_over(self, direction: Languages) -> CarryOverCounts:
        """Counts what a direction's training pairs carry over, unless a model was trained on just those and has."""

        def in_direction(names: Iterable[str]) -> list[str]:
            return [name for name in names if sets.training_text(name).languages.among([direction])]

        names = in_direction(self._training_sets or [sets.CORPUS])
        for system in self._systems.values():
            counts = system.training.carry_over.get(str(direction)) if system.training else None
            if counts is not None and in_direction(system.record.settings["data"]) == names:
                return counts
        texts = [sets.training_text(name).read_as(direction) for name in names]
        return count_carry_over((pair for text in texts for pair in text.pairs("train")), direction)

    def _closeness(self, names: Iterable[str], set_name: str) -> dict[str, list[float]]:
        """Returns, for each translation memory that these systems use, each source's similarity to its best match."""
        found = {}
        for name in names:
            memory = self._systems[name].record.decoding.get("memory")
            if memory and (similarities := closeness(name, set_name)):
                found[memory] = similarities
        return found


def _language_faults(
    in_outputs: Mapping[str, list[WrongLanguageCount]], in_references: WrongLanguageCount
) -> dict[str, str]:
    """Finds the systems that write too many lines in the wrong language. The copy of the source is expected to."""
    faults = {name: language_fault(runs, in_references) for name, runs in in_outputs.items()}
    return {name: fault for name, fault in faults.items() if fault and name != layout.COPY_SOURCE}


def _find_seen_rows(held_out: list[sets.HeldOutSet], training_sets: Iterable[str]) -> dict[str, SeenRows]:
    """Finds the rows of each set that a training set has too. One pass over the training pairs serves all sets."""
    index = index_of(held_out)
    seen: dict[str, SeenRows] = {scored_set.name: {} for scored_set in held_out}
    for name in training_sets:
        training = sets.training_text(name)
        for set_name, row in index.leaked_by(training.pairs("train"), training.languages):
            seen[set_name].setdefault(name, set()).add(row)
    return seen


# Texts


def _load_texts() -> Iterator[Text]:
    """Yields the corpus and then each further text, for the data card."""
    yield _cleaned_text("corpus", "corpus", layout.CLEAN, layout.CLEANING, layout.RAW)
    for section, role, raw in (
        ("data", "further data", layout.RAW_SETS),
        ("synthetic", "synthetic pairs", layout.UNCLEANED),
    ):
        for name in params.section(section):
            folder = sets.training_text(name).folder
            yield _cleaned_text(name, role, folder, folder / layout.TALLIES, raw / name)
    for name in params.section("tests"):
        test_set = sets.named_test_set(name)
        yield Text(
            name,
            role="test set",
            checksum=checksum(*test_set.text.all_paths(test_set.split)),
            origin=Origin.read(test_set.text.folder / layout.ORIGIN),
            pairs={test_set.split: len(test_set.sources())},
            tallies={},
        )


def _cleaned_text(name: str, role: str, folder: Path, tallies_file: Path, raw_folder: Path) -> Text:
    origin = Origin.read(raw_folder / layout.ORIGIN)
    tallies = TypeAdapter(dict[str, Tally]).validate_json(tallies_file.read_bytes())
    pairs = {split: tally.kept for split, tally in tallies.items()}
    return Text(name, role, checksum(folder), origin, pairs, tallies)
