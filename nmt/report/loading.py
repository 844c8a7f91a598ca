"""Reading an experiment's files into the report's input."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from pydantic import TypeAdapter

from nmt.base import layout, params, sets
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
from nmt.pipeline.outputs import copying, outputs_of
from nmt.pipeline.synthetic import read_synthetic
from nmt.pipeline.systems import DECODED, TRAINED, split_member, systems
from nmt.report.inputs import Experiment, System, Task, Text
from nmt.report.records import Code, FurtherMetric
from nmt.report.wrong_language import LanguageJudge, language_fault
from nmt.scoring.output_faults import output_fault
from nmt.translation.plan import DecodePlan, MadeWith
from nmt.translation.protection.markup.carry_over import CarryOver
from nmt.translation.protection.markup.counting import count_carry_over
from nmt.translation.protection.markup.protection import Protection

Seen = dict[str, set[int]]


def load_experiment() -> Experiment:
    languages = sets.training_text(sets.CORPUS).languages
    held_out = sorted(sets.all_sets(), key=lambda each: each.split != "test")
    made = {name: each for name in systems(DECODED) if (each := _made_with(name, held_out))}
    found = {name: _system(name, section, made.get(name)) for name, section in systems().items()}
    records = {name: system.record for name, system in found.items()}
    found = {
        name: replace(system, baselines=baselines(name, records), trained_elsewhere=_trained_elsewhere(name, records))
        for name, system in found.items()
    }
    found[layout.COPY_SOURCE] = System(copying(held_out))
    trained_on = dict.fromkeys(name for system in found.values() for name in system.record.trained_on)
    seen = _seen([each for each in held_out if trained_on and not each.cleaned_out], trained_on)
    plan = next(iter(made.values())).plan if made else read_decoding()  # all are held to the same patterns and terms
    measured = {name: load_scores(name) for name in params.section("metrics")}
    written = [each.languages for each in held_out]
    judge = LanguageJudge([system.record for system in found.values()])
    carry_over = cache(partial(_carry_over, list(trained_on) or [sets.CORPUS]))
    tasks = [
        task
        for direction in dict.fromkeys([*written, *(each.reversed() for each in written)])
        for each in sorted(held_out, key=lambda each: (each.split != "test", each.languages != direction))
        if (task := _task(each, direction, found, seen.get(each.name), plan, measured, judge, carry_over))
    ]
    for name, system in found.items():
        system.record.faults.update({task.name: task.faults[name] for task in tasks if name in task.faults})
    used = params_as_made(records, {name: each.plan for name, each in made.items()})
    return Experiment(
        corpus_name=used["corpus"].get("name", "homeassistant"),
        languages=languages,
        systems=found,
        tasks=tasks,
        texts=list(_texts()),
        metric=read_report().metric,
        further={
            name: FurtherMetric(description=each.signature, lower_is_better=each.lower_is_better)
            for name, each in measured.items()
        },
        padding=read_json(layout.BATCHES / "padding.json"),
        glossary_checksum=f"{stable_hash(*plan.terms.values()):x}" if plan.terms else None,
        params=used,
        code=Code.running(),
    )


def _made_with(system: str, held_out: list[sets.HeldOutSet]) -> MadeWith | None:
    directions = SystemRecord.read(layout.system_record(system)).directions
    fitting = (each.name for each in held_out if each.read_by(directions))
    names = [name for name in fitting if layout.translation(system, name).exists()]
    found = {name: MadeWith.read(layout.made_with(system, name)) for name in names}
    for name in names:
        if (found[name].plan, found[name].engine) != (found[names[0]].plan, found[names[0]].engine):
            raise NmtError(f"{system} translated {names[0]} and {name} with different settings; run `dvc repro`.")
    given = [warning for each in found.values() for warning in each.warnings]
    return found[names[0]].model_copy(update={"warnings": given}) if names else None


def _system(name: str, section: str, made: MadeWith | None) -> System:
    """Logs that its kind does not write would be left over from an earlier system of the same name."""
    record, log = SystemRecord.read(layout.system_record(name)), layout.decoding_log(name)
    trained = [name] if section in TRAINED else record.members
    runs = dict.fromkeys(split_member(each, lambda model: list(_logs(model))) for each in trained)
    logs, models = [_logs(model)[seed] for model, seed in runs], list(dict.fromkeys(model for model, _ in runs))
    records = {model: SystemRecord.read(layout.system_record(model)) for model in models}
    used = [each for model, seed in runs for each in records[model].weights[records[model].seeds.index(seed)]]
    known = {
        "members": models if record.members else [],
        "weights": [used] if record.members else record.weights,
        "trained_on": list(dict.fromkeys(each for model in models for each in records[model].trained_on)),
        "warnings": record.warnings + (made.warnings if made else []),
        "decoding": made.settings() if made else {},
        "usage": _usage(name) if record.kind == LANGUAGE_MODEL else {},
    }
    return System(
        record.model_copy(update=known),
        training=logs[0] if section in TRAINED else None,
        training_seconds=sum(each.seconds for each in logs) if logs and record.kind != LANGUAGE_MODEL else None,
        decoding=DecodingLog.read(log) if made and log.exists() else None,
        section=section,
    )


def _usage(system: str) -> dict[str, Usage]:
    """On each set that it translated or wrote."""
    paths = {each.name: layout.made_with(system, each.name) for each in sets.all_sets()}
    found = {name: usage for name, path in paths.items() if path.exists() and (usage := MadeWith.read(path).usage)}
    taught = (name for name in params.section("synthetic") if system in read_synthetic(name).by)
    paths = {f"synthetic.{name}": layout.UNCLEANED / name / layout.USAGE for name in taught}
    return found | {name: Usage.read(path) for name, path in paths.items() if path.exists()}


def _trained_elsewhere(name: str, records: Mapping[str, SystemRecord]) -> bool:
    record = records[name]
    start = Path(record.settings.get("init") or record.settings.get("hub") or "")
    if parts := [start.name] if start.parent == layout.MODELS else record.members:
        return any(_trained_elsewhere(part, records) for part in parts)
    return record.kind in ("outside", LANGUAGE_MODEL) or bool(start.parts)


def _logs(model: str) -> dict[int, TrainingLog]:
    return SeedLogs.read(layout.seed_logs(model)).logs


def _task(
    held_out: sets.HeldOutSet,
    languages: Languages,
    found: Mapping[str, System],
    seen: Seen | None,
    plan: DecodePlan,
    measured: Mapping[str, SentenceScores],
    judge: LanguageJudge,
    carry_over: Callable[[Languages], CarryOver],
) -> Task | None:
    """None if no system translated the set in this direction."""
    reading = {
        name: each for name, each in found.items() if held_out.languages.among(each.record.directions) == languages
    }
    if not (reading and (directed := held_out.read_by([languages]))):
        return None
    files, sources = held_out.text.all_paths(held_out.split), directed.sources()
    runs_of = {name: outputs_of(name, system.record, held_out.name, sources) for name, system in reading.items()}
    if not (outputs := {name: runs for name, runs in runs_of.items() if runs}):
        return None
    references = directed.references()
    strayed_references, strayed = judge.count(languages.target, references[0], outputs)
    faults = {
        name: fault
        for name, runs in strayed.items()
        if name != layout.COPY_SOURCE and (fault := language_fault(runs, strayed_references))
    }
    faults |= {
        name: fault
        for name, runs in outputs.items()
        for lines in (runs if found[name].section == "outside" else [])
        if (fault := output_fault(lines, references, languages))
    }
    return Task(
        name=held_out.name,
        split=held_out.split,
        languages=languages,
        written=held_out.languages,
        files=[path.as_posix() for path in files],
        checksum=checksum(*files),
        sources=sources,
        references=references,
        outputs=outputs,
        seen=seen,
        further={
            metric: {name: scores.numbers[name, held_out.name] for name in outputs}
            for metric, scores in measured.items()
        },
        faults=faults,
        strayed={name: runs[0] for name, runs in strayed.items()},
        strayed_references=strayed_references,
        protection=Protection(
            plan.settings.patterns, plan.terms_for(languages), languages.pretokenized, languages, carry_over(languages)
        ),
        closeness={
            memory: similarities
            for name in outputs
            if (memory := found[name].record.decoding.get("memory"))
            and (similarities := closeness(name, held_out.name))
        },
    )


def _carry_over(training_sets: Iterable[str], direction: Languages) -> CarryOver:
    """What the training pairs of a direction carry over. No system is blamed for losing anything else."""
    texts = [
        text.read_as(direction) for text in map(sets.training_text, training_sets) if text.languages.among([direction])
    ]
    counts = count_carry_over((pair for text in texts for pair in text.pairs("train")), direction)
    return CarryOver(counts)


def _seen(held_out: list[sets.HeldOutSet], training_sets: Iterable[str]) -> dict[str, Seen]:
    """Finds, for each set, the rows that have a twin in each training set. One pass serves all sets."""
    index = index_of(held_out)
    seen: dict[str, Seen] = {scored.name: {} for scored in held_out}
    for name in training_sets:
        training = sets.training_text(name)
        for set_name, row in index.leaked_by(training.pairs("train"), training.languages):
            seen[set_name].setdefault(name, set()).add(row)
    return seen


def _texts() -> Iterator[Text]:
    def origin_of(folder: Path) -> Origin:
        return Origin.read(folder / layout.ORIGIN)

    def cleaned(name: str, role: str, folder: Path, tallies_file: Path, origin: Origin) -> Text:
        tallies = TypeAdapter(dict[str, Tally]).validate_json(tallies_file.read_bytes())
        return Text(
            name, role, checksum(folder), origin, {split: each.kept for split, each in tallies.items()}, tallies
        )

    yield cleaned("corpus", "corpus", layout.CLEAN, layout.CLEANING, origin_of(layout.RAW))
    for key, role in (("data", "further data"), ("synthetic", "synthetic pairs")):
        for name in params.section(key):
            origin = origin_of((layout.RAW_SETS if key == "data" else layout.UNCLEANED) / name)
            folder = sets.training_text(name).folder
            yield cleaned(name, role, folder, folder / layout.TALLIES, origin)
    for name in params.section("tests"):
        each = sets.named_test_set(name)
        digest = checksum(*each.text.all_paths(each.split))
        yield Text(name, "test set", digest, origin_of(each.text.folder), {each.split: len(each.sources())}, {})
