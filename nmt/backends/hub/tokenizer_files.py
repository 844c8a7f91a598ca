"""Adds tokens to a tokeniser of `transformers`, by editing its saved files.

Its own `add_tokens` will not do for a character: it cuts the word there, and what follows gains a space. So characters
go into the subword model itself. That model first normalises its text (`²` to `2`, a zero-width non-joiner to a
space), so the rules that would change a new character are taken out as well.
"""

import base64
import json
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import sentencepiece
from sentencepiece import sentencepiece_model_pb2

from nmt.backends.hub.transformers_calls import quiet
from nmt.base.files import read_json, write_json

protos: Any = sentencepiece_model_pb2  # its classes are made at import, so mypy cannot see them
# By the tokeniser's class: its SentencePiece files, each with the sides that it splits.
SENTENCEPIECE_FILES = {
    "MarianTokenizer": {"source.spm": ["source"], "target.spm": ["target"]},
    "M2M100Tokenizer": {"sentencepiece.bpe.model": ["source", "target"]},
}


def with_tokens(
    tokenizer: Any, characters: Sequence[str], languages: Sequence[str], words: Mapping[str, Collection[str]]
) -> Any:
    """Returns a copy that keeps `characters`, has the tokens `languages`, and spells each side's `words`.

    The old tokens keep their ids, but for M2M100's language tokens, which always follow the rest of its vocabulary.
    """
    with TemporaryDirectory() as scratch, quiet():
        folder = Path(scratch)
        tokenizer.save_pretrained(folder)
        if files := SENTENCEPIECE_FILES.get(type(tokenizer).__name__):
            pieces = [*characters]
            for name, sides in files.items():
                splitter = _extend_sentencepiece(folder / name, characters)
                split = (splitter.encode(word, out_type=str) for side in sides for word in words[side])
                # Marian's vocabulary may lack a piece that its subword model has.
                pieces += sorted({piece for word in split for piece in word})
            _extend_vocabulary(folder, [*pieces, *languages])
        else:
            _extend_tokenizer_json(folder / "tokenizer.json", characters)
        extended = type(tokenizer).from_pretrained(folder)
        extended.add_special_tokens({"extra_special_tokens": list(languages)}, replace_extra_special_tokens=False)
    return extended


def _extend_tokenizer_json(path: Path, characters: Sequence[str]) -> None:
    """Adds the characters to the subword model in a tokenizer.json, and keeps its normaliser from changing them."""
    description = read_json(path)
    vocab = description["model"]["vocab"]
    # Tokens that were added on top of the subword model move into it, or the new ones would take their ids.
    on_top = [added["content"] for added in description["added_tokens"] if added["id"] >= len(vocab)]
    if description["model"]["type"] == "Unigram":
        scores = dict(vocab)
        lowest = min(scores.values())
        vocab += [[piece, lowest] for piece in dict.fromkeys([*on_top, *characters]) if piece not in scores]
    else:
        for piece in [*on_top, *characters]:
            vocab.setdefault(piece, len(vocab))
    normalizer = description["normalizer"] or {}
    for step in normalizer.get("normalizers", [normalizer]):
        if rules := step.get("precompiled_charsmap"):
            kept = _without_rules_for(base64.b64decode(rules), characters)
            step["precompiled_charsmap"] = base64.b64encode(kept).decode()
    path.write_text(json.dumps(description), encoding="utf-8")


def _extend_sentencepiece(path: Path, characters: Sequence[str]) -> sentencepiece.SentencePieceProcessor:
    """Adds the characters to a SentencePiece model's file as its least probable pieces, and returns that model."""
    model = protos.ModelProto.FromString(path.read_bytes())
    scores = {entry.piece: entry.score for entry in model.pieces}
    lowest = min(scores.values())
    for character in characters:
        if character not in scores:
            model.pieces.add(piece=character, score=lowest)
    if rules := model.normalizer_spec.precompiled_charsmap:
        model.normalizer_spec.precompiled_charsmap = _without_rules_for(rules, characters)
    path.write_bytes(model.SerializeToString())
    return sentencepiece.SentencePieceProcessor(model_proto=path.read_bytes())


def _extend_vocabulary(folder: Path, pieces: Sequence[str]) -> None:
    """Appends the pieces that vocab.json lacks, and moves up the ids of the tokens that were added on top of it."""
    vocab = read_json(folder / "vocab.json")
    before = len(vocab)
    for piece in pieces:
        vocab.setdefault(piece, len(vocab))
    write_json(folder / "vocab.json", vocab)
    config = read_json(folder / "tokenizer_config.json")
    config["added_tokens_decoder"] = {
        token if int(token) < before else str(int(token) + len(vocab) - before): added
        for token, added in config["added_tokens_decoder"].items()
    }
    write_json(folder / "tokenizer_config.json", config)


def _without_rules_for(compiled_rules: bytes, characters: Sequence[str]) -> bytes:
    """Returns SentencePiece's rules of normalisation without those that would change one of the characters."""
    sentencepiece.set_min_log_level(2)  # it would report its progress
    spec = protos.NormalizerSpec(precompiled_charsmap=compiled_rules)
    rules = sentencepiece.SentencePieceNormalizer(normalizer_spec=spec).Decompile()
    changed = {text for text, _ in rules}.intersection(characters)
    kept = [(text, replacement) for text, replacement in rules if changed.isdisjoint(text)]
    compiled = sentencepiece.SentencePieceNormalizer(norm_map=kept).serialized_normalizer_spec()
    return bytes(protos.NormalizerSpec.FromString(compiled).precompiled_charsmap)
