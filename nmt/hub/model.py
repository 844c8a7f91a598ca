"""Opening and saving a `transformers` model. Loading runs no code from its folder."""

from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from nmt.base.files import read_json, write_text
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.hub.directions import (
    directed,
    frame,
    language_tokens,
    refuse_other_languages,
    refuse_other_tokens,
    stated_languages,
)
from nmt.hub.files import CONFIG_FILE, fetch, resolve
from nmt.hub.layers import STACKS
from nmt.hub.lora import add_adapters, merged_weights
from nmt.hub.network import HubNetwork
from nmt.hub.reading import quiet, reading
from nmt.hub.record import RECORD_FILE, HubRecord, read_record
from nmt.hub.settings import UNKNOWN_LANGUAGE, HubSettings
from nmt.models.config import checksums, damaged, verify
from nmt.models.folder import Model
from nmt.models.probe import TEXT, plain_fp32

TOLERANCE = 2e-3  # of a log-probability


@dataclass
class HubModel(Model):
    network: HubNetwork
    architecture: HubSettings  # with the revision, prefix and language tokens filled in
    original_tokenizer: Any

    def shape(self) -> object:
        config = self.network.model.config
        sizes = {name: weight.shape for name, weight in self.network.named_parameters()}
        return config.model_type, config.num_attention_heads, sizes

    def save(self, folder: Path) -> None:
        """Fill `folder` so that plain `transformers` opens it, and translates in our direction."""
        model, settings, lead = self.network.model, self.architecture, self.network.frame.lead
        model.generation_config.decoder_start_token_id = lead[0]
        model.generation_config.forced_bos_token_id = lead[1] if len(lead) > 1 else None
        with quiet():
            model.save_pretrained(folder, state_dict=merged_weights(model))
            self.original_tokenizer.save_pretrained(folder)
        record = HubRecord(
            languages=self.languages,
            settings=settings,
            origin=self.origin,
            length_counts=self.length_counts,
            sha256=checksums(path for path in folder.iterdir() if path.is_file() and path.name != RECORD_FILE),
        )
        write_text(folder / RECORD_FILE, record.model_dump_json() + "\n")


def open_hub(settings: HubSettings, languages: Languages | None = None, to_train: bool = False) -> HubModel:
    """The model in fp32 on the CPU, ready to decode. New adapters draw on torch's global generator.

    A folder that we saved keeps its languages, prefix and tokens unless others are asked for.
    Only a model that is opened `to_train` may be asked for languages that it has not learnt.
    """
    settings = settings.model_copy(update={"revision": resolve(settings)})
    folder = fetch(settings)
    languages = languages or Languages(UNKNOWN_LANGUAGE, UNKNOWN_LANGUAGE)
    if record := read_record(folder):
        verify(folder, record.sha256)
        settings, languages = record.fill_in(settings, languages)
    config, tokenizer = _read_description(folder, settings.hub)
    if not to_train:
        refuse_other_languages(folder, settings, languages)
    languages = stated_languages(settings, languages, tokenizer, config)
    settings = directed(settings, languages, tokenizer, config)
    if not to_train:
        refuse_other_tokens(settings, languages, tokenizer, record)
    model = _read_model(folder, settings.hub)
    if settings.lora:
        add_adapters(model, settings.lora)

    from nmt.hub.tokenizer import HubTokenizer  # needs the extra's packages

    around = frame(settings, tokenizer, model)
    marks = tokenizer.convert_tokens_to_ids(list(language_tokens(tokenizer)))
    vocab = HubTokenizer.of(tokenizer, len(model.lm_head.weight), around.lead[-1], marks)
    network = HubNetwork(model, vocab.special, around, settings.dropout).eval()
    _hold_to_its_own_pass(network, vocab.encode([TEXT])[0], settings.hub)
    counts = record.length_counts if record and record.languages == languages else {}
    origin = record.origin if record else str(settings.revision)
    return HubModel(network, settings, vocab, languages, counts, origin, tokenizer)


@plain_fp32()
def _hold_to_its_own_pass(network: HubNetwork, tokens: list[int], name: str) -> None:
    """Our full and stepwise passes must give what `transformers` does, for every token of the vocabulary."""
    around, source = network.frame, [*tokens, network.special.end]
    previous = torch.tensor([[around.lead[-1], *tokens[:4]]])
    full = network.log_probabilities(network(torch.tensor([source]), previous))
    state, steps = network.start(torch.tensor([source])), []
    for token in previous.split(1, 1):
        log_probs, state = network.step(token, state)
        steps.append(log_probs)
    with reading(name):
        logits = network.model(
            input_ids=torch.tensor([around.before + source + around.after]),
            decoder_input_ids=torch.tensor([around.lead + tokens[:4]]),
        )[0]
    own = logits[:, len(around.lead) - 1 :].log_softmax(-1)
    for kind, ours in (("full", full), ("stepwise", torch.cat(steps, 1))):
        if not ours.allclose(own, rtol=1e-5, atol=TOLERANCE, equal_nan=True):
            gap = float((ours - own).nan_to_num().abs().max())
            raise NmtError(
                f"nmt's {kind} pass computes something else for {name} than transformers {version('transformers')} "
                f"does: a score differs by {gap:.2g}. Undo any edit to nmt/hub/ or "
                "nmt/models/, and take the transformers of constraints.txt. If that does not help, "
                "the model has a feature that nmt lacks."
            )


def _read_description(folder: Path, name: str) -> tuple[Any, Any]:
    """The configuration and the tokeniser."""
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
    from transformers import AutoModelForSeq2SeqLM

    with reading(name):
        model, report = AutoModelForSeq2SeqLM.from_pretrained(
            folder, dtype=torch.float32, trust_remote_code=False, weights_only=True, output_loading_info=True
        )
    if missing := sorted(report["missing_keys"]):  # they would be random
        raise NmtError(f"{name} lacks {len(missing)} of its weights, such as {missing[0]}.")
    for part, weight in model.named_parameters():
        weight.requires_grad_(not (model.config.model_type == "marian" and "embed_positions" in part))  # never saved
    return model
