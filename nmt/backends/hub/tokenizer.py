"""Gives a Hub model's tokeniser our `Tokenizer` interface. Once saved, it opens without `transformers` and torch."""

import json
from collections.abc import Collection, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import sentencepiece
import tokenizers

from nmt.backends.hub.language_tokens import SIDES, language_tokens
from nmt.base.files import read_json, write_json
from nmt.base.text import NO_BREAK_SPACES, normalize, squeeze
from nmt.data.preparation.tokenizer import WORD_START, SpecialTokens

TOKENS_FILE = "tokens.json"
# The makers of OPUS-MT and NLLB made such marks plain before training, so their vocabularies lack many of them.
PLAIN_MARKS = {
    '"': "“”„‟«»「」『』《》",
    "'": "‘’‚‛‹›",
    "-": "‐‑‒–—―−━",
    "...": "…",
    ". ": "。",
    ",": "、",
    ":": "∶",
    "[": "【",
    "]": "】",
    "<": "〈",
    ">": "〉",
}
TYPOGRAPHIC = "".join(PLAIN_MARKS.values())


class HubTokenizer:
    """Turns text into a Hub model's tokens and back. It adds no special tokens: the direction's `Frame` does that."""

    def __init__(
        self,
        pieces: list[str],
        special: SpecialTokens,
        unprintable: list[int],
        splitters: dict[str, bytes],
        unfamiliar: str = "",
    ) -> None:
        """Takes the text of each token, the tokens that are never output, and the files that split text into pieces.

        `splitters` holds `tokenizer.json`, or else `source.spm` and `target.spm`, whose own ids are not the model's.
        `unfamiliar` has the characters that the model can spell but has hardly seen.
        """
        self.pieces, self.special, self.unprintable, self._splitters = pieces, special, unprintable, splitters
        self.unfamiliar = unfamiliar
        self._kept: dict[tuple[str, str], bool] = {}
        banned = set(unprintable) | {special.end}
        self._ids = {piece: token for token, piece in enumerate(pieces) if token not in banned}

    @classmethod
    def of(cls, original: Any, size: int, start: int, unfamiliar: str = "") -> "HubTokenizer":
        """Wraps a tokeniser of `transformers`, for an output layer of `size` rows, of which some may have no text."""
        known = {token: piece for piece, token in original.get_vocab().items()}
        languages = {original.convert_tokens_to_ids(piece): piece for piece in language_tokens(original)}
        known |= languages
        special = SpecialTokens(original.pad_token_id, original.unk_token_id, start, original.eos_token_id)
        control = {*original.all_special_ids, *languages, start}
        control |= {token for token, added in original.added_tokens_decoder.items() if added.special}
        if hasattr(original, "backend_tokenizer"):
            splitters = {"tokenizer.json": _for_plain_text(original.backend_tokenizer, control, known.values())}
        else:
            models = (
                [original.sp_model] * 2 if hasattr(original, "sp_model") else [original.spm_source, original.spm_target]
            )
            splitters = {
                f"{side}.spm": model.serialized_model_proto() for side, model in zip(SIDES, models, strict=True)
            }
        return cls(
            [known.get(token, f"<unused {token}>") for token in range(size)],
            special,
            [token for token in range(size) if (token in control or token not in known) and token != special.end],
            splitters,
            unfamiliar,
        )

    @classmethod
    def load(cls, folder: Path) -> "HubTokenizer":
        """Reads what `save` wrote."""
        saved = read_json(folder / TOKENS_FILE)
        splitters = {name: (folder / name).read_bytes() for name in saved["splitters"]}
        return cls(
            saved["pieces"], SpecialTokens(**saved["special"]), saved["unprintable"], splitters, saved["unfamiliar"]
        )

    def save(self, folder: Path) -> None:
        """Writes it beside CTranslate2's copy of the model."""
        saved = {"pieces": self.pieces, "special": asdict(self.special), "unprintable": self.unprintable}
        write_json(folder / TOKENS_FILE, saved | {"splitters": list(self._splitters), "unfamiliar": self.unfamiliar})
        for name, content in self._splitters.items():
            (folder / name).write_bytes(content)

    def __len__(self) -> int:
        return len(self.pieces)

    def encode(self, lines: Sequence[str]) -> list[list[int]]:
        return [self._encode(line, "source") for line in lines]

    def encode_targets(self, lines: Sequence[str]) -> list[list[int]]:
        return [self._encode(line, "target") for line in lines]

    def decode(self, ids: Sequence[int]) -> str:
        if self._json_splitter:
            return squeeze(self._json_splitter.decode(list(ids), skip_special_tokens=False))
        return squeeze("".join(self.pieces[token] for token in ids).replace(WORD_START, " "))

    def keeps(self, character: str, side: str) -> bool:
        """Says whether a character reaches the model as itself: not as unknown, and not normalised into another."""
        if (character, side) not in self._kept:
            tokens = self._split(f"{character} x", side)  # at the end of a text, a no-break space would be stripped
            spelled = "".join(self.pieces[token] for token in tokens if token != self.special.unknown)
            self._kept[character, side] = character != WORD_START and character in spelled
        return self._kept[character, side]

    def unspellable(self, text: str, target: bool = False) -> str:
        """Returns the characters that would be lost. `m²` may be read as `m2`, but not written so."""

        def lost(part: str) -> bool:
            return self.special.unknown in self._encode(part, "target" if target else "source")

        if not lost(text):
            written = normalize(text) if target else ""
            return "".join(
                character
                for character in dict.fromkeys(written)
                if not (character.isspace() or character in TYPOGRAPHIC or self.keeps(character, "target"))
            )
        words = filter(lost, normalize(text).split())
        # Marian's vocabulary may lack a piece whose characters it has. The whole word is then to blame.
        characters = "".join("".join(filter(lost, word)) or word for word in words)
        return "".join(dict.fromkeys(characters))

    def _encode(self, line: str, side: str) -> list[int]:
        line = normalize(line)
        return self._split(squeeze(line.translate(self._plain_marks[side])), side) if line else []

    @cached_property
    def _plain_marks(self) -> dict[str, dict[int, str]]:
        """For each side, the typographic marks that it cannot spell, with what it reads or writes in their place."""

        def spells(text: str, side: str) -> bool:
            return self.special.unknown not in self._split(text, side)

        marks = [(mark, plain) for plain, kind in PLAIN_MARKS.items() for mark in kind]
        return {
            side: {ord(mark): plain for mark, plain in marks if not spells(mark, side) and spells(plain, side)}
            for side in SIDES
        }

    def _split(self, line: str, side: str) -> list[int]:
        """Returns the tokens of a line as it is, without our normalisation."""
        if self._json_splitter:
            return self._json_splitter.encode(line, add_special_tokens=False).ids
        return [
            self._ids.get(piece, self.special.unknown)
            for piece in self._sentencepiece_models[side].encode(line, out_type=str)
        ]

    @cached_property
    def _json_splitter(self) -> tokenizers.Tokenizer | None:
        content = self._splitters.get("tokenizer.json")
        return tokenizers.Tokenizer.from_buffer(content) if content else None

    @cached_property
    def _sentencepiece_models(self) -> dict[str, sentencepiece.SentencePieceProcessor]:
        return {
            side: sentencepiece.SentencePieceProcessor(model_proto=self._splitters[f"{side}.spm"]) for side in SIDES
        }


def _for_plain_text(backend: tokenizers.Tokenizer, control: set[int], pieces: Collection[str]) -> bytes:
    """Returns the tokeniser's description, changed so that a typed `</s>` or `de_DE` is text like any other."""
    description = json.loads(backend.to_str()) | {"truncation": None, "padding": None, "post_processor": None}
    # Each control token is renamed to a text with a line break, which no input line can hold.
    hidden = {token: f"\n{token}" for token in control}
    for added in description["added_tokens"]:
        if added["id"] in hidden:
            added |= {"content": hidden[added["id"]], "normalized": False}
    model = description["model"]
    if model["type"] == "Unigram":
        model["vocab"] = [[hidden.get(token, piece), score] for token, (piece, score) in enumerate(model["vocab"])]
    else:
        model["unk_token"] = hidden.get(model["vocab"].get(model["unk_token"]))
        model["vocab"] = {hidden.get(token, piece): token for piece, token in model["vocab"].items()}
    # T5 and mBART cut words at any whitespace, so they would lose a no-break space that tuning gave a token.
    if kept := "".join(space for space in NO_BREAK_SPACES if space in pieces):
        for step in description["pre_tokenizer"].get("pretokenizers", []):
            if step["type"] == "WhitespaceSplit":
                step |= {
                    "type": "Split",
                    "pattern": {"Regex": rf"[^\S{kept}]+"},
                    "behavior": "Removed",
                    "invert": False,
                }
    return json.dumps(description).encode()
