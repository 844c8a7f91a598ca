"""Opens a `transformers` model as one of our `Model`s, and saves it again. Opening runs no code from its folder."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from nmt.backends.hub.directions import (
    frame,
    nearest_task,
    refuse_other_languages,
    refuse_other_tokens,
    stated_languages,
    told_apart,
    with_marks,
)
from nmt.backends.hub.files import CONFIG_FILE, fetch, resolve
from nmt.backends.hub.layers import STACKS
from nmt.backends.hub.lora import add_adapters
from nmt.backends.hub.network import HubNetwork
from nmt.backends.hub.record import RECORD_FILE, HubRecord, Task, read_record
from nmt.backends.hub.settings import HubSettings
from nmt.backends.hub.transformers_calls import quiet, reading
from nmt.base.files import read_json, write_text
from nmt.base.text import Languages, Pair
from nmt.console.errors import NmtError
from nmt.models.config import checksums, damaged, verify
from nmt.models.direction_matching import UNKNOWN_LANGUAGE
from nmt.models.directions import Direction
from nmt.models.folder import Model
from nmt.models.framing import Framed
from nmt.models.probe import TEXT, plain_fp32

TOLERANCE = 2e-3  # of a log-probability
FAMILIAR_COUNT = 100  # an added character that tuning met less often is no material for stand-ins


@dataclass
class HubModel(Model):
    """A Hub model, with what is needed to save it as a `transformers` folder again."""

    network: HubNetwork
    architecture: HubSettings  # with the revision, and the prefix and language tokens that its directions share
    original_tokenizer: Any  # as `transformers` has it; `vocab` wraps it
    settings_for: dict[Languages, HubSettings]  # each direction's, with its prefix and tokens
    added_characters: dict[str, int]  # by this tuning or an earlier one, each with its count in the training pairs
    new_languages: list[str]  # the language tokens that were added on opening it, and so are not learnt yet

    is_pretrained = True

    def shape(self) -> object:
        config = self.network.model.config
        sizes = {name: weight.shape for name, weight in self.network.named_parameters()}
        return config.model_type, config.num_attention_heads, sizes

    def additions_in_words(self) -> str:
        """Says what its vocabulary has gained, for the log; empty if nothing."""
        parts = [f"the language token {token}" for token in self.new_languages]
        if self.added_characters:
            common = [character for character, _ in Counter(self.added_characters).most_common(12)]
            shown = " ".join(
                character if character.isprintable() else f"U+{ord(character):04X}" for character in common
            )
            parts.append(f"{len(self.added_characters):,} of the pairs' characters, such as {shown}")
        return " and ".join(parts)

    def save(self, folder: Path) -> None:
        """Fills `folder` so that plain `transformers` opens it, and translates in our first direction."""
        model, lead = self.network.model, self.directions[0].frame.lead
        model.generation_config.decoder_start_token_id = lead[0]
        model.generation_config.forced_bos_token_id = lead[1] if len(lead) > 1 else None
        with quiet():
            model.save_pretrained(folder, state_dict=self.network.plain_weights())
            self.original_tokenizer.save_pretrained(folder)
        first, *further = (
            Task(
                languages=direction.languages,
                settings=self.settings_for[direction.languages],
                length_counts=direction.length_counts,
                measured=direction.measured,
            )
            for direction in self.directions
        )
        record = HubRecord(
            **dict(first),
            further=further,
            added_characters=self.added_characters,
            origin=self.origin,
            sha256=checksums(path for path in folder.iterdir() if path.is_file() and path.name != RECORD_FILE),
        )
        write_text(folder / RECORD_FILE, record.model_dump_json(exclude=None if further else {"further"}) + "\n")


def open_hub(
    settings: HubSettings, wanted: Sequence[Languages] = (), to_train: bool = False, pairs: Iterable[Pair] = ()
) -> HubModel:
    """Returns the model for the `wanted` directions, in fp32 on the CPU, ready to decode.

    A folder that we saved keeps its languages, prefix and tokens unless others are asked for.
    Only a model that is opened `to_train` may be asked for languages that it has not learnt. Its vocabulary then
    grows to hold those languages, and the characters of the `pairs` that it is to learn. New adapters draw on torch's
    global generator.
    """
    settings = settings.model_copy(update={"revision": resolve(settings)})
    folder = fetch(settings)
    if record := read_record(folder):
        verify(folder, record.sha256)
    config, tokenizer = _read_description(folder, settings.hub)
    tuned_in = record.tasks if record else []
    wanted = wanted or [task.languages for task in tuned_in] or [Languages(UNKNOWN_LANGUAGE, UNKNOWN_LANGUAGE)]
    tasks = [_task_for(languages, settings, folder, tuned_in, tokenizer, config, to_train) for languages in wanted]
    tasks = told_apart(tasks, to_train)
    model = _read_model(folder, settings.hub)

    # These need the extra's packages.
    from nmt.backends.hub.tokenizer import HubTokenizer
    from nmt.backends.hub.vocabulary_growth import Growth, grow

    growing = to_train and settings.add_tokens
    growth = grow(tokenizer, model, [task.settings for task in tasks], pairs) if growing else Growth(tokenizer)
    tokenizer = growth.tokenizer
    added = (record.added_characters if record else {}) | growth.characters
    if settings.lora:
        add_adapters(model, settings.lora)

    # In reverse, as the tokeniser is saved with the source language that it was given last, which is to be the first.
    frames = [frame(task.settings, tokenizer, model) for task in reversed(tasks)][::-1]
    unfamiliar = "".join(character for character, count in added.items() if count < FAMILIAR_COUNT)
    vocab = HubTokenizer.of(tokenizer, len(model.lm_head.weight), frames[0].lead[-1], unfamiliar)
    network = HubNetwork(model, vocab.special, settings.dropout, growth.tokens).eval()
    _compare_with_transformers(model, Framed(network, frames[0]), vocab.encode([TEXT])[0], settings.hub)
    directions = [
        Direction(task.languages, own_frame, task.length_counts, task.measured)
        for task, own_frame in zip(tasks, frames, strict=True)
    ]
    shared = {
        key: value for key, value in tasks[0].settings if all(getattr(task.settings, key) == value for task in tasks)
    }
    origin = record.origin if record else str(settings.revision)
    settings_for = {task.languages: task.settings for task in tasks}
    return HubModel(
        network, HubSettings(**shared), vocab, directions, origin, tokenizer, settings_for, added, growth.languages
    )


def _task_for(
    asked: Languages,
    settings: HubSettings,
    folder: Path,
    tuned_in: Sequence[Task],
    tokenizer: Any,
    config: Any,
    to_train: bool,
) -> Task:
    """Works out the languages, prefix and tokens of one direction. Unless `to_train`, the model must know it."""
    known = nearest_task(settings.hub, tuned_in, asked)
    settings, languages = known.fill_in(settings, asked) if known else (settings, asked)
    if not to_train:
        refuse_other_languages(folder, settings, languages)
    languages = stated_languages(settings, languages, tokenizer, config)
    settings = with_marks(settings, languages, tokenizer, config, may_add=to_train and settings.add_tokens)
    if not to_train:
        refuse_other_tokens(settings, languages, tokenizer, known)
    if known and known.languages == languages:
        return Task(languages=languages, settings=settings, length_counts=known.length_counts, measured=known.measured)
    return Task(languages=languages, settings=settings, length_counts={})


@plain_fp32()
def _compare_with_transformers(model: Any, network: Framed, tokens: list[int], name: str) -> None:
    """Stops unless our full and stepwise passes give the log-probabilities that `transformers` gives for a probe."""
    around, source = network.frame, [*tokens, network.special.end]
    previous = torch.tensor([[around.lead[-1], *tokens[:4]]])
    full = network.network.log_probabilities(network(torch.tensor([source]), previous))
    state, steps = network.start(torch.tensor([source])), []
    for token in previous.split(1, 1):
        log_probs, state = network.step(token, state)
        steps.append(log_probs)
    with reading(name):
        logits = model(
            input_ids=torch.tensor([around.before + source + around.after]),
            decoder_input_ids=torch.tensor([around.lead + tokens[:4]]),
        )[0]
    expected = logits[:, len(around.lead) - 1 :].log_softmax(-1)
    for kind, ours in (("full", full), ("stepwise", torch.cat(steps, 1))):
        if not ours.allclose(expected, rtol=1e-5, atol=TOLERANCE, equal_nan=True):
            gap = float((ours - expected).nan_to_num().abs().max())
            raise NmtError(
                f"nmt's {kind} pass computes something else for {name} than transformers {version('transformers')} "
                f"does: a score differs by {gap:.2g}. Undo any edit to nmt/backends/hub/ or "
                "nmt/models/, and take the transformers of constraints.txt. If that does not help, "
                "the model has a feature that nmt lacks."
            )


def _read_description(folder: Path, name: str) -> tuple[Any, Any]:
    """Returns the configuration and the tokeniser, after checking that nmt can run a model of their kind."""
    try:
        kind = read_json(folder / CONFIG_FILE).get("model_type")
    except (ValueError, AttributeError):
        raise damaged(folder / CONFIG_FILE) from None
    if kind not in STACKS:
        raise NmtError(f"{name} is of type {kind}; nmt runs Marian (OPUS-MT), T5, mT5, mBART, M2M100 and NLLB models.")
    # Without its files, `transformers` makes up a tokeniser that knows no words.
    if not any(any(folder.glob(pattern)) for pattern in ("tokenizer.json", "*.model", "*.spm")):
        raise NmtError(f"{name} is not a whole model folder: its tokeniser is missing.")
    from transformers import AutoConfig, AutoTokenizer

    with reading(name):
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    if getattr(tokenizer, "separate_vocabs", False):
        raise NmtError(f"{name} has a vocabulary for each language; nmt runs only models with one for both.")
    return config, tokenizer


def _read_model(folder: Path, name: str) -> Any:
    """Loads the `transformers` model with all its weights."""
    from transformers import AutoModelForSeq2SeqLM

    with reading(name):
        model, report = AutoModelForSeq2SeqLM.from_pretrained(
            folder, dtype=torch.float32, trust_remote_code=False, weights_only=True, output_loading_info=True
        )
    if missing := sorted(report["missing_keys"]):  # they would be random
        raise NmtError(f"{name} lacks {len(missing)} of its weights, such as {missing[0]}.")
    for part, weight in model.named_parameters():
        # Marian's table of positions is never saved, so it must not be learnt.
        weight.requires_grad_(not (model.config.model_type == "marian" and "embed_positions" in part))
    return model
