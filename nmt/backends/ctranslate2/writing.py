"""Writes a model's folder in CTranslate2's format."""

from pathlib import Path
from typing import TYPE_CHECKING, cast

from nmt.backends.ctranslate2.own_spec import POSITIONS, own_spec
from nmt.models.folder import Model
from nmt.models.transformer import Transformer

if TYPE_CHECKING:
    from nmt.backends.hub.network import HubNetwork


def write_ctranslate2(model: Model, folder: Path, quantize: bool = False, framed: bool = False) -> None:
    """Fills `folder` with the weights and the vocabulary. Quantising changes the weights of `model` itself.

    With `framed`, CTranslate2 adds neither the source's end token nor the start token. The caller then gives them,
    and so can put tags or language tokens around them.
    """
    if isinstance(model.network, Transformer):
        spec = own_spec(model)
    else:
        from nmt.backends.ctranslate2.hub_spec import hub_spec

        spec = hub_spec(cast("HubNetwork", model.network))
    vocab, pieces = model.vocab, model.vocab.pieces
    spec.register_source_vocabulary(pieces)
    spec.register_target_vocabulary(pieces)
    spec.config.unk_token, spec.config.eos_token = pieces[vocab.special.unknown], pieces[vocab.special.end]
    spec.config.bos_token = pieces[vocab.special.start]
    spec.config.decoder_start_token = None if framed else spec.config.bos_token
    spec.config.add_source_eos = not framed
    spec.validate()
    spec.optimize("int8" if quantize else None)
    spec.save(str(folder))
    vocab.save(folder)


def longest_output(model: Model) -> int | None:
    """Returns how many positions the decoder has in CTranslate2, or None if there is no limit."""
    if isinstance(model.network, Transformer):
        return POSITIONS
    return cast("HubNetwork", model.network).decoder.longest
