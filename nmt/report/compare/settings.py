"""Which of the parameters that differ between revisions bear on a system, and the value that each had for it."""

from collections.abc import Iterator, Sequence
from typing import Any

from nmt.pipeline.decoding import PER_SYSTEM
from nmt.pipeline.systems import SECTIONS, TRAINED
from nmt.report.compare.notes import ABSENT
from nmt.report.compare.revisions import Revision, flatten

Columns = dict[str, list[Any]]  # by key, the value in each revision

SCORING = ("tests", "metrics", "report")  # these change no translation
NOT_FOR_ALL = (*SECTIONS, *SCORING, "train", "batch", "decode", "beam", "synthetic")


def differing(revisions: Sequence[Revision]) -> Columns:
    keys = dict.fromkeys(key for each in revisions for key in each.params)
    return _varying({key: [each.params.get(key, ABSENT) for each in revisions] for key in keys})


def owners(revisions: Sequence[Revision]) -> list[str | None]:
    """The systems whose own keys differ, and None if a key that several share does."""
    names = {name for each in revisions for name in each.metrics}
    keys = (key for key in differing(revisions) if _bears(key))
    return list(dict.fromkeys(next((name for name in names if _owns(name, key)), None) for key in keys))


def bearing_on(system: str, revisions: Sequence[Revision]) -> Columns:
    """Where a revision leaves out a system's key, the value is the one that it took from `train` or by default."""
    entries = dict.fromkeys(entry for each in revisions for entry in _made_from(system, each))
    changed = differing(revisions)
    if all(entry.startswith("outside.") for entry in entries):
        return {key: values for key, values in changed.items() if key.startswith((f"outside.{system}.", "corpus."))}

    keys = [key for each in revisions for key in each.params if not key.startswith(f"decode.{PER_SYSTEM}")]
    training = {key.removeprefix("train."): key for key in keys if key.startswith(("train.", "batch."))}
    decoding = {key.removeprefix("decode."): key for key in keys if key == "beam" or key.startswith("decode.")}
    found = {key: values for key, values in changed.items() if key.split(".")[0] not in NOT_FOR_ALL}
    trained = [entry.split(".", 1)[1] for entry in entries if entry.split(".")[0] in TRAINED]
    if all("hub" in each.record(name).settings for each in revisions for name in trained):  # with its own tokeniser
        found = {key: values for key, values in found.items() if not key.startswith("tokenize.")}
    for entry in entries:
        section, name = entry.split(".", 1)
        records = [each.record(name) for each in revisions]
        used = [flatten(each.settings) | {"seeds": each.seeds} if section in SECTIONS else {} for each in records]
        found |= _as_used(revisions, changed, entry, training if section in TRAINED else {}, used)
    used = [flatten(each.record(system).decoding) for each in revisions]
    return found | _as_used(revisions, changed, f"decode.{PER_SYSTEM}.{system}", decoding, used)


def _as_used(
    revisions: Sequence[Revision], changed: Columns, entry: str, shared: dict[str, str], used: list[dict[str, Any]]
) -> Columns:
    """`shared` gives the key that each field of the entry overrides, and `used` what each revision recorded."""

    def value(field: str, revision: Revision, recorded: dict[str, Any]) -> Any:
        usual = revision.params.get(shared.get(field, ""), ABSENT)
        return revision.params.get(f"{entry}.{field}", recorded.get(field, usual))

    own = {key: key.removeprefix(f"{entry}.") for key in changed if key.startswith(f"{entry}.") and _bears(key)}
    fields = {key: field for field, key in shared.items() if key in changed and field not in own.values()} | own
    pairs = list(zip(revisions, used, strict=True))
    return _varying({key: [value(field, *pair) for pair in pairs] for key, field in fields.items()})


def _made_from(system: str, revision: Revision) -> Iterator[str]:
    """Its entry, and those of its members, its parent, its synthetic text and the teachers of that."""
    params = revision.run.params
    for section in SECTIONS:
        if (entry := params.get(section, {}).get(system)) is None:
            continue
        yield f"{section}.{system}"
        sources = [member.split("/")[0] for member in entry.get("members", [])]
        if section == "students":
            sources.append((entry.get("init") or "").removeprefix("models/"))
            for name in (name for name in params.get("synthetic", {}) if name in entry.get("data", {})):
                yield f"synthetic.{name}"
                teachers = params["synthetic"][name]["by"]
                sources += [teachers] if isinstance(teachers, str) else teachers
        for source in sources:
            yield from _made_from(source, revision) if source != system else ()


def _owns(system: str, key: str) -> bool:
    return key.startswith(tuple(f"{section}.{system}." for section in (*SECTIONS, f"decode.{PER_SYSTEM}")))


def _bears(key: str) -> bool:
    return key.split(".")[0] not in SCORING and not key.endswith(".baseline")


def _varying(columns: Columns) -> Columns:
    return {key: values for key, values in columns.items() if values[1:] != values[:-1]}
