"""Finds the parameters that differ between revisions, and which of them affect a given system.

`train.learning_rate` affects a model unless the model's entry overrides it. It affects an ensemble through its members,
and a student through the model that it starts from and the teachers of its synthetic data.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from nmt.pipeline.decoding import PER_SYSTEM
from nmt.pipeline.systems import SECTIONS, TRAINED
from nmt.report.compare.notes import ABSENT
from nmt.report.compare.revisions import Revision
from nmt.report.flat_settings import flatten

Columns = dict[str, list[Any]]  # by dotted key, the value in each revision

SCORING_SECTIONS = ("tests", "metrics", "report")  # these change no translation
# A key of any other section, such as `corpus` or `clean`, affects every model.
SELECTIVE_SECTIONS = (*SECTIONS, *SCORING_SECTIONS, "train", "batch", "decode", "beam", "synthetic")


def differing(revisions: Sequence[Revision]) -> Columns:
    """Returns the parameters whose value is not the same in all revisions."""
    keys = dict.fromkeys(key for revision in revisions for key in revision.params)
    return _varying({key: [revision.params.get(key, ABSENT) for revision in revisions] for key in keys})


def owners_of_changes(revisions: Sequence[Revision]) -> list[str | None]:
    """Returns the systems whose own keys differ. None stands among them if a key that several share differs."""
    systems = {name for revision in revisions for name in revision.metrics}

    def owner(key: str) -> str | None:
        return next((system for system in systems if _belongs_to(key, system)), None)

    return list(dict.fromkeys(owner(key) for key in differing(revisions) if _affects_translations(key)))


def affecting(system: str, revisions: Sequence[Revision]) -> Columns:
    """Returns the differing parameters that affect a system's translations, with the value that each revision used."""
    entries = dict.fromkeys(entry for revision in revisions for entry in _entries_behind(system, revision))
    changed = differing(revisions)
    if all(section == "outside" for section, _ in entries):
        return {key: values for key, values in changed.items() if key.startswith((f"outside.{system}.", "corpus."))}

    found = {key: values for key, values in changed.items() if key.split(".")[0] not in SELECTIVE_SECTIONS}
    trained = [name for section, name in entries if section in TRAINED]
    if all("hub" in revision.record(name).settings for revision in revisions for name in trained):
        # A Hub model brings its own tokeniser.
        found = {key: values for key, values in found.items() if not key.startswith("tokenize.")}

    # By the name of a field of an entry, the shared key that it falls back to.
    keys = [key for revision in revisions for key in revision.params if not key.startswith(f"decode.{PER_SYSTEM}")]
    for_training = {key.removeprefix("train."): key for key in keys if key.startswith(("train.", "batch."))}
    for_decoding = {key.removeprefix("decode."): key for key in keys if key == "beam" or key.startswith("decode.")}

    for section, name in entries:
        records = [revision.record(name) for revision in revisions]
        recorded = [
            flatten(record.settings) | {"seeds": record.seeds} if section in SECTIONS else {} for record in records
        ]
        shared_keys = for_training if section in TRAINED else {}
        found |= _values_used(revisions, changed, f"{section}.{name}", shared_keys, recorded)
    recorded = [flatten(revision.record(system).decoding) for revision in revisions]
    return found | _values_used(revisions, changed, f"decode.{PER_SYSTEM}.{system}", for_decoding, recorded)


def _values_used(
    revisions: Sequence[Revision],
    changed: Columns,
    entry: str,
    shared_keys: dict[str, str],
    recorded: list[dict[str, Any]],
) -> Columns:
    """Returns the value that each revision used for the changed fields of one entry, such as `models.small`.

    Where the entry leaves a field out, the value is the one that the revision `recorded`, or else that of the shared
    key that the field falls back to.
    """

    def value(field: str, revision: Revision, settings: dict[str, Any]) -> Any:
        shared = revision.params.get(shared_keys.get(field, ""), ABSENT)
        return revision.params.get(f"{entry}.{field}", settings.get(field, shared))

    prefix = f"{entry}."
    own = {key: key.removeprefix(prefix) for key in changed if key.startswith(prefix) and _affects_translations(key)}
    inherited = {key: field for field, key in shared_keys.items() if key in changed and field not in own.values()}
    return _varying(
        {
            key: [value(field, revision, settings) for revision, settings in zip(revisions, recorded, strict=True)]
            for key, field in (inherited | own).items()
        }
    )


def _entries_behind(system: str, revision: Revision) -> Iterator[tuple[str, str]]:
    """Yields the section and name of a system's entry in params.yaml, and of all the entries that it was made from.

    Those are an ensemble's members, and a student's starting point, its synthetic data and the teachers of that.
    """
    params = revision.run.params
    for section in SECTIONS:
        entry = params.get(section, {}).get(system)
        if entry is None:
            continue
        yield section, system
        sources = [member.split("/")[0] for member in entry.get("members", [])]
        if section == "students":
            sources.append((entry.get("init") or "").removeprefix("models/"))
            for name, synthetic in params.get("synthetic", {}).items():
                if name in entry.get("data", {}):
                    yield "synthetic", name
                    teachers = synthetic["by"]
                    sources += [teachers] if isinstance(teachers, str) else teachers
        for source in sources:
            if source != system:
                yield from _entries_behind(source, revision)


def _belongs_to(key: str, system: str) -> bool:
    return any(key.startswith(f"{section}.{system}.") for section in (*SECTIONS, f"decode.{PER_SYSTEM}"))


def _affects_translations(key: str) -> bool:
    return key.split(".")[0] not in SCORING_SECTIONS and not key.endswith(".baseline")


def _varying(columns: Columns) -> Columns:
    return {key: values for key, values in columns.items() if any(value != values[0] for value in values[1:])}
