"""Language identification: tells when a text is surely not in the language that it should be in.

The identifier is py3langid's naive Bayes model, which scores a text in each language by its byte n-grams. We seldom ask
it which language is likeliest, as it is often wrong about short texts. We ask how far the likeliest *rival* leads the
expected language. `rival_leads` gives that: below 0 if the expected language wins, and over `SURE` if the text is
surely in another.
"""

import re
import unicodedata
from collections.abc import Collection, Sequence
from functools import cache

import numpy as np
from more_itertools import sliced
from numpy.typing import NDArray
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from nmt.base.languages import base_language, script_of

SHORTEST = 24  # bytes of prose: about four words, or eight Chinese characters
LONGEST = 256  # bytes that are read of each text
# Under 1% of good sentences have higher `rival_leads` than these, against all languages and against a few named rivals.
SURE, SURE_AMONG_FEW = 2.5, 1.5
SURE_OF_SOURCE = 4.0  # the user has said what language a source is in, so it takes more to disbelieve it
RECOGNISED = 0.25  # the share of a corpus's texts in which its language must win, for the model to be trusted on it
# The model's own codes, where they differ from ours.
CODES = {"nb": "no", "fil": "tl", "ki": "kik", "gn": "gug", "kok": "gom", "bik": "bcl", "ff": "fuv"}
FURTHER_SCRIPTS = {"sr": "Latn", "uz": "Cyrl", "zh": "Hant"}  # that the model knows, beside the language's usual one
# A sentence is often right in several languages of a group, so they are rivals only when named as such.
RELATIVES = (
    ("an", "es", "ext", "gl"),
    ("ar", "ary", "arz"),
    ("bs", "hr", "sr"),
    ("cs", "sk"),
    ("da", "nn", "no"),
    ("el", "grc"),
    ("en", "pcm"),
    ("hbo", "he"),
    ("id", "ms"),
    ("wuu", "yue", "zh"),
    ("xh", "zu"),
)
NO_LANGUAGE = "zxx"
LATIN = "la"  # no rival either, as technical terms look like it in many languages
# Placeholders, tags, code, and words with the signs of an address or identifier: the same in every language.
_CODE = re.compile(r"\{[^{}]{0,80}\}|<[^\s<>][^<>]{0,200}>|`[^`]{0,200}`|(?<![!-~])[!-~]*?(?:://|[_@%\\=])[!-~]*")
_SIGN_OF_CODE = re.compile(r"[{<`/_@%\\=]")


def knows(language: str) -> bool:
    """Tells whether the model has learned this language, in the script that the tag states."""
    code, script = _code(language), script_of(language)
    scripts = (script_of(base_language(language)), FURTHER_SCRIPTS.get(code))
    return code != NO_LANGUAGE and code in _model().codes and script in scripts


def are_relatives(one: str, other: str) -> bool:
    """Tells whether two languages are so close that a sentence may well be the same in both."""
    return _code(other) in _family(_code(one))


def recognises(texts: Sequence[str], language: str) -> bool:
    """Tells whether the model finds the language in a fair part of texts that are known to be in it.

    It may not, if they are in a dialect or another spelling.
    """
    leads = rival_leads(texts, language)
    return bool(np.sum(leads < 0) > RECOGNISED * np.sum(~np.isnan(leads)))


def surely_not(texts: Sequence[str], language: str, rivals: Collection[str] | None = None) -> list[bool]:
    """Tells for each text whether it is surely in another language: one of `rivals`, or else any but a close relative.

    The answer is False for a short text, and for a language that the model does not know.
    """
    return (rival_leads(texts, language, rivals) > (SURE if rivals is None else SURE_AMONG_FEW)).tolist()


def rival_leads(
    texts: Sequence[str], language: str, rivals: Collection[str] | None = None, shortest: int = SHORTEST
) -> NDArray[np.float32]:
    """Returns, for each text, how far the likeliest rival language leads `language`, or NaN if that cannot be judged.

    The lead in log-probability is divided by the square root of the length, so that one limit suits texts of any
    length.
    """
    leads = np.full(len(texts), np.nan, np.float32)
    encoded = [prose(text).encode(errors="replace")[:LONGEST] for text in texts]
    lengths = np.fromiter(map(len, encoded), int, len(encoded))
    judged = np.flatnonzero(lengths >= shortest)
    if not (len(judged) and knows(language)):
        return leads
    model, code = _model(), _code(language)
    if rivals is None:
        is_expected = np.isin(model.codes, _family(code))
        is_rival = ~is_expected & ~np.isin(model.codes, (NO_LANGUAGE, LATIN))
    else:
        is_expected = model.codes == code
        is_rival = ~is_expected & np.isin(model.codes, [_code(rival) for rival in rivals if knows(rival)])
    if is_rival.any():
        scores = model.scores([encoded[index] for index in judged.tolist()])
        leads[judged] = (scores[:, is_rival].max(1) - scores[:, is_expected].max(1)) / np.sqrt(lengths[judged])
    return leads


def likeliest(texts: Sequence[str]) -> str:
    """Returns the code of the language that the texts are in, taken together."""
    scores = _model().scores([prose(text).encode(errors="replace")[:LONGEST] for text in texts])
    return str(_model().codes[scores.sum(0).argmax()])


def prose(text: str) -> str:
    """Returns the part of a text that shows its language: without code, and not all in capitals."""
    text = unicodedata.normalize("NFC", text)
    if _SIGN_OF_CODE.search(text):
        text = " ".join(_CODE.sub(" ", text).split())
    return text.lower() if text.isupper() else text


class BatchedIdentifier:
    """Computes py3langid's scores for many texts at once, where the library takes one at a time."""

    def __init__(self, identifier: LanguageIdentifier) -> None:
        self.codes = np.array(identifier.nb_classes)  # twice for a language of two scripts
        self.priors, self.weights = identifier.nb_pc, identifier.nb_ptc.astype(np.float32)  # (features, codes)
        # An automaton finds the n-grams. Each state has a row of 256 moves, and a feature or -1.
        self.moves, self.rows = np.asarray(identifier.tk_nextmove), np.asarray(identifier.tk_row, np.int32) * 256
        self.features = np.asarray(identifier.tk_output, np.int32)

    def scores(self, texts: Sequence[bytes]) -> NDArray[np.float32]:
        """Returns the log-probability of each language, as (texts, codes), up to a constant for each text."""
        scores = np.empty((len(texts), len(self.codes)), np.float32)
        for batch in sliced(np.argsort([len(text) for text in texts]), 512):
            features, counts = self._count([texts[index] for index in batch.tolist()])
            for rows in sliced(np.arange(len(batch)), 16):  # their weights fit the processor's cache
                scores[batch[rows]] = (np.log1p(counts[rows, None]) @ self.weights.take(features[rows], 0))[:, 0]
        return scores + self.priors

    def _count(self, texts: list[bytes]) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """Returns the n-grams of each text and their counts, both as (texts, bytes).

        An n-gram has its whole count at its first position. Its other positions, and the padding, count 0.
        """
        letters = np.array(texts).view(np.uint8).reshape(len(texts), -1).T  # (bytes, texts), padded with zeros
        # The automaton reads all texts side by side, a byte at a time.
        states, state = np.empty(letters.shape, np.uint32), np.zeros(len(texts), np.uint32)
        for place, column in enumerate(letters):
            states[place] = state = self.moves.take(self.rows.take(state) + column)
        # Sorting puts a text's equal n-grams side by side, so the length of each run is a count.
        features = np.sort(np.ascontiguousarray(np.where(letters, self.features.take(states), -1).T))
        starts = np.flatnonzero(np.diff(features, prepend=-2))
        counts = np.zeros(features.shape, np.float32)
        counts.flat[starts] = np.diff(starts, append=features.size)
        return features, counts * (features >= 0)


@cache
def _model() -> BatchedIdentifier:
    return BatchedIdentifier(LanguageIdentifier.from_model_file(MODEL_FILE))


def _family(code: str) -> tuple[str, ...]:
    """Returns the codes of a language and its close relatives."""
    return next((group for group in RELATIVES if code in group), (code,))


def _code(language: str) -> str:
    """Returns the model's code for a language tag."""
    return CODES.get(code := base_language(language), code)
