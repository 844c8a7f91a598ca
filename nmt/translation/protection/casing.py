"""Lets text in capitals, which a model has hardly seen, be translated in ordinary case and put back in capitals."""

import re

from nmt.base.languages import base_language
from nmt.data.preparation.tokenizer import Speller

_WORD = re.compile(r"[^\W\d_]+")
DOTTED_I = ("tr", "az")  # the languages in which Unicode pairs i with İ, and ı with I
LONGEST_ACRONYM = 3  # a longer one is told from a word by the vocabulary alone


def is_shouted(prose: str, vocab: Speller, language: str) -> bool:
    """Tells whether a text is ordinary words in capitals. `SAVE` and `TURN IT OFF` are; `HDMI` and `LED` are not."""
    words = _WORD.findall(prose) if prose.isupper() else []
    ordinary = [word for word in words if _best_known_case(word, vocab, language) != word]
    return len(ordinary) > 1 or any(len(word) > LONGEST_ACRONYM for word in ordinary)


def to_ordinary_case(text: str, vocab: Speller, language: str) -> str:
    """Returns a text in capitals with each word as the model knows it best, and with a capital at its start."""
    text = _WORD.sub(lambda word: _best_known_case(word[0], vocab, language), text)
    return re.sub(r"^\w", lambda first: to_capitals(first[0], language), text)


def to_capitals(text: str, language: str) -> str:
    """Returns the text in capitals, as its language writes them."""
    return (text.replace("i", "İ") if base_language(language) in DOTTED_I else text).upper()


def _best_known_case(word: str, vocab: Speller, language: str) -> str:
    """Returns the spelling of a word in capitals that takes the fewest tokens, as the model knows that one best."""
    small = (word.replace("İ", "i").replace("I", "ı") if base_language(language) in DOTTED_I else word).lower()
    capitalised = word[0] + small[1:]
    forms = [small, capitalised, word] if len(word) == 1 else [word, small, capitalised]  # the first wins a tie
    sizes = [len(tokens) for tokens in vocab.encode(forms)]
    return forms[sizes.index(min(sizes))]
