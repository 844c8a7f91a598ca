"""Says in words what each system is, for a reader who has not seen params.yaml."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from more_itertools import map_reduce

from nmt.base import layout, sets
from nmt.base.records import LANGUAGE_MODEL, SystemRecord
from nmt.console.progress import counted
from nmt.report.answer import listed
from nmt.report.flat_settings import as_spelled
from nmt.report.inputs import System

CELLS = {"elman": "Elman network", "gru": "GRU", "lstm": "LSTM"}
ATTENTION = {"none": "without attention", "dot": "with dot-product attention", "additive": "with additive attention"}
MIXES = {"linear": "averaging their probabilities", "log-linear": "averaging their log-probabilities"}
MOST_DIFFERENCES = 3  # settings that are named to tell like systems apart


def describe_systems(systems: Mapping[str, System]) -> dict[str, str]:
    """Returns a sentence or two for each system. Systems that would sound alike get the settings that differ."""
    kinds = {name: _what_it_is(name, system.record) for name, system in systems.items()}
    alike = map_reduce(systems, kinds.__getitem__, lambda name: _settings(systems[name].record))
    descriptions = {}
    for name, system in systems.items():
        differences = _differences(_settings(system.record), alike[kinds[name]])
        sentences = [f"{kinds[name]} ({differences})" if differences else kinds[name]]
        if len(system.record.seeds) > 1:
            sentences.append(f"Mean of {len(system.record.seeds)} seeds")
        if system.trials:
            sentences.append(f"Its settings were chosen by {counted(system.trials, 'trial')} on the validation set")
        descriptions[name] = ". ".join(sentences) + "."
    return descriptions


def _what_it_is(name: str, record: SystemRecord) -> str:
    if name == layout.COPY_SOURCE:
        return "The source left untranslated, which any system should beat"
    if record.kind == "outside":
        return "Translations that were made elsewhere"
    if record.kind == LANGUAGE_MODEL:
        examples = record.settings.get("examples")
        shown = f", shown {counted(examples, 'similar pair')}" if examples else ""
        return f"The language model {record.settings.get('model')}{shown}"
    parts = [_ensemble(record)] if record.members else list(_model(record))
    if memory := record.decoding.get("memory"):
        parts.append(f"with the translation memory {memory}")
    return ", ".join(parts)


def _model(record: SystemRecord) -> Iterator[str]:
    """Yields phrases for a model's origin or network, and for its data if that is not just the corpus."""
    settings = record.settings
    texts = ["the corpus" if name == sets.CORPUS else name for name in settings.get("data", {})] or ["the corpus"]
    if start := settings.get("init") or settings.get("hub"):
        yield f"The model {Path(start).name if Path(start).parent == layout.MODELS else start}"
        yield "as it is" if settings.get("epochs") == 0 else f"fine-tuned on {listed(texts)}"
    else:
        yield _network(settings)
        if texts != ["the corpus"]:
            yield f"trained on {listed(texts)}"
    if record.further_languages:
        yield f"for {len(record.directions)} directions"


def _network(settings: Mapping[str, Any]) -> str:
    if settings.get("arch") == "transformer":
        layers = f"{settings['layers']} encoder and {settings['decoder_layers'] or settings['layers']} decoder layers"
        return f"Transformer with {layers}, width {settings['width']}"
    if settings.get("arch") == "rnn":
        cell = f"Bidirectional {CELLS[settings['cell']]}" if settings["bidirectional"] else CELLS[settings["cell"]]
        size = f"{counted(settings['layers'], 'layer')}, width {settings['width']}"
        return f"{cell} {ATTENTION[settings['attention']]}, {size}"
    return f"The network of architectures/{settings.get('arch')}.py"


def _ensemble(record: SystemRecord) -> str:
    entries = record.settings.get("members", record.members)
    if len(record.members) == 1 and len(entries) > 1:
        members = f"{len(entries)} seeds of {record.members[0]}"
    else:
        members = listed([entry.replace("/seed-", "'s seed ") for entry in entries])
    if record.kind in MIXES:
        return f"Ensemble of {members}, {MIXES[record.kind]}"
    if last := record.settings.get("last"):
        return f"One model with the averaged weights of the last {counted(last, 'snapshot')} of {members}"
    return f"One model with the averaged weights of {members}"


def _settings(record: SystemRecord) -> dict[str, str]:
    """Returns a system's settings of training and decoding as text, with a nested one as `batch.tokens`."""
    return as_spelled(record.settings | record.decoding)


def _differences(own: Mapping[str, str], group: Sequence[Mapping[str, str]]) -> str:
    """Lists the first few of a system's settings that are not the same throughout its group."""
    counts = Counter(item for settings in group for item in settings.items())
    differing = [f"{key}: {value}" for key, value in own.items() if counts[key, value] < len(group)]
    if len(differing) > MOST_DIFFERENCES:
        differing[MOST_DIFFERENCES:] = ["…"]
    return ", ".join(differing)
