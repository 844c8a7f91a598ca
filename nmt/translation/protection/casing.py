"""Text in capitals, which a model has hardly seen, is translated in ordinary case and put back in capitals."""

import re

from nmt.base.languages import base_language
from nmt.data.preparation.tokenizer import Speller

_WORD = re.compile(r"[^\W\d_]+")
DOTTED_I = ("tr", "az")
LONGEST_ACRONYM = 3  # a longer one is told from a word by the vocabulary alone


def is_shouted(prose: str, vocab: Speller, language: str) -> bool:
    """`SAVE` and `TURN IT OFF` are, but `HDMI` and `LED` are not."""
    words = _WORD.findall(prose) if prose.isupper() else []
    ordinary = [word for word in words if _ordinary(word, vocab, language) != word]
    return len(ordinary) > 1 or any(len(word) > LONGEST_ACRONYM for word in ordinary)


def lower(text: str, vocab: Speller, language: str) -> str:
    return _WORD.sub(lambda word: _ordinary(word[0], vocab, language), text)


def upper(text: str, language: str) -> str:
    return (text.replace("i", "İ") if base_language(language) in DOTTED_I else text).upper()


def _ordinary(word: str, vocab: Speller, language: str) -> str:
    """The spelling that takes the fewest tokens is the one that the model knows best."""
    small = (word.replace("İ", "i").replace("I", "ı") if base_language(language) in DOTTED_I else word).lower()
    forms = [small, word[0] + small[1:], word] if len(word) == 1 else [word, small, word[0] + small[1:]]
    sizes = list(map(len, vocab.encode(forms)))
    return forms[sizes.index(min(sizes))]
