"""Reading an experiment's files into the report's input."""

import shutil
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from importlib.metadata import version
from pathlib import Path

from pydantic import TypeAdapter

from nmt.base import layout, params
from nmt.base.files import aligned, checksum, read_json, read_lines
from nmt.base.records import DecodingLog, Origin, SystemRecord, TrainingLog
from nmt.base.text import Languages, squeeze, twin_key
from nmt.cleaning.rules import Tally
from nmt.console.errors import NmtError
from nmt.corpus.glossary import read_glossary
from nmt.experiment import sets
from nmt.markup.protection import Protection
from nmt.report.inputs import Experiment, System, Task, Text
from nmt.report.records import Code

Seen = dict[str, set[int]]


def load_experiment() -> Experiment:
    """The names come from params.yaml, as a removed system's files stay on disk."""
    languages, decode = sets.training_text(sets.CORPUS).languages, params.section("decode")
    systems = dict(_systems()) | {layout.COPY_SOURCE: System(SystemRecord(kind="baseline", languages=languages))}
    held_out = sorted(sets.all_sets(), key=lambda each: each.split != "test")
    trained_on = dict.fromkeys(name for system in systems.values() for name in system.record.trained_on)
    seen = _seen([each for each in held_out if not each.cleaned_out], trained_on, languages)
    glossary = Path(decode["glossary"]) if decode.get("glossary") else None
    terms = read_glossary(glossary, languages) if glossary else []
    directions = {
        direction: Protection(decode.get("patterns", []), pairs, languages.pretokenized)
        for direction, pairs in ((languages, terms), (languages.reversed(), [pair[::-1] for pair in terms]))
    }
    tasks = (
        _task(each, direction, systems, seen.get(each.name), directions[direction])
        for direction in directions
        for each in held_out
    )
    return Experiment(
        corpus_name=params.section("corpus").get("name", "homeassistant"),
        languages=languages,
        systems=systems,
        tasks=[task for task in tasks if task.outputs],
        texts=list(_texts()),
        padding=read_json(layout.BATCHES / "padding.json"),
        glossary_checksum=checksum(glossary) if glossary else None,
        params=params.load_all(),
        code=_code(),
    )


def _systems() -> Iterator[tuple[str, System]]:
    for key in ("models", "students", "ensembles", "outside"):
        for name in params.section(key):
            # Logs that this kind does not write would be left over from an earlier system of the same name.
            training, decoding = layout.training_log(name), layout.decoding_log(name)
            system = System(
                SystemRecord.read(layout.system_record(name)),
                TrainingLog.read(training) if key in ("models", "students") and training.exists() else None,
                DecodingLog.read(decoding) if key != "outside" and decoding.exists() else None,
            )
            yield name, system


def _task(
    held_out: sets.HeldOutSet,
    languages: Languages,
    systems: Mapping[str, System],
    seen: Seen | None,
    protection: Protection,
) -> Task:
    files, directed = held_out.text.all_paths(held_out.split), held_out.towards(languages)
    sources, outputs = directed.sources(), {}
    for name, system in systems.items():
        if system.record.languages.source != languages.source:
            continue
        if name == layout.COPY_SOURCE:
            outputs[name] = [sources]
        elif layout.translation(name, held_out.name).exists():
            outputs[name] = list(_seeds(name, system.record, held_out.name, sources))
    return Task(
        name=held_out.name,
        split=held_out.split,
        languages=languages,
        files=[path.as_posix() for path in files],
        checksum=checksum(*files),
        sources=sources,
        references=directed.references(),
        outputs=outputs,
        seen=seen,
        protection=protection,
    )


def _seeds(system: str, record: SystemRecord, set_name: str, sources: list[str]) -> Iterator[list[str]]:
    def checked(lines: Iterable[str], name: object) -> list[str]:
        return [squeeze(line) for line, _ in aligned(lines, sources, name, f"the set {set_name}")]

    yield checked(read_lines(first := layout.translation(system, set_name)), first)
    further = layout.further_seeds(system, set_name)
    lines = read_json(further) if further.exists() else {}
    for seed in record.seeds[1:]:
        if str(seed) not in lines:
            raise NmtError(f"{further} lacks seed {seed}; `dvc repro` makes it.")
        yield checked(lines[str(seed)], f"Seed {seed} in {further}")


def _seen(held_out: list[sets.HeldOutSet], training_sets: Iterable[str], languages: Languages) -> dict[str, Seen]:
    """For each set, the rows that cleaning would have matched: a twin on either side. One pass serves all sets."""
    places: dict[tuple[bool, int], list[tuple[str, int]]] = {}
    for each in held_out:
        for row, texts in enumerate(each.text.rows(each.split)):
            for side, text in enumerate(texts):
                if text:
                    places.setdefault((side > 0, twin_key(text)), []).append((each.name, row))
    seen: dict[str, Seen] = {each.name: {} for each in held_out}
    for training in training_sets if places else ():
        for pair in sets.training_text(training).towards(languages).pairs("train"):
            for is_target, text in zip((False, True), pair, strict=True):
                for name, row in places.get((is_target, twin_key(text)), ()):
                    seen[name].setdefault(training, set()).add(row)
    return seen


def _texts() -> Iterator[Text]:
    def cleaned(name: str, role: str, folder: Path, tallies_file: Path, origin: Origin) -> Text:
        tallies = TypeAdapter(dict[str, Tally]).validate_json(tallies_file.read_bytes())
        return Text(
            name, role, checksum(folder), origin, {split: each.kept for split, each in tallies.items()}, tallies
        )

    yield cleaned("corpus", "corpus", layout.CLEAN, layout.CLEANING, _origin(layout.RAW))
    for key, role in (("data", "further data"), ("synthetic", "synthetic pairs")):
        for name in params.section(key):
            origin, folder = (
                _origin(layout.RAW_SETS / name) if key == "data" else Origin(),
                sets.training_text(name).folder,
            )
            yield cleaned(name, role, folder, folder / layout.TALLIES, origin)
    for name in params.section("tests"):
        each = sets.named_test_set(name)
        digest = checksum(*each.text.all_paths(each.split))
        yield Text(name, "test set", digest, _origin(each.text.folder), {each.split: len(each.sources())}, {})


def _origin(folder: Path) -> Origin:
    return Origin.read(folder / layout.ORIGIN) if (folder / layout.ORIGIN).exists() else Origin()


def _code() -> Code:
    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", *arguments, "--", "nmt", "stages", "dvc.yaml"]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip() if shutil.which("git") else ""

    commit, edited = git("log", "-1", "--format=%H"), git("status", "--porcelain")
    package = Path(__file__).parents[1]
    return Code(version=version("nmt"), checksum=checksum(package), commit=commit or None, edited=bool(edited))
