"""Tells which text a model cannot read, so that it is never asked to invent a translation of it."""

import re
from collections.abc import Callable
from functools import cached_property

from more_itertools import distribute

from nmt.data.cleaning.language_identification import SURE_OF_SOURCE, recognises, rival_leads
from nmt.data.preparation.source_text import SourceText, longest_word_in, plain_words
from nmt.translation.outputs import Note

OTHER_SCRIPT = Note("refused", "is in a script that the model cannot read, so it was not translated")
OTHER_LANGUAGE = Note("refused", "is not in the language that the model reads, so it was not translated")
WORD_SAMPLES = 100  # lists of common words, which the identifier takes for lines of the training text
# A run of ASCII characters with a sign that prose does not have, as in an address, a path, a tag or a placeholder.
_CODE = re.compile(r"(?<![!-~])(?=[!-~]*?[/\\{}<>%$_=@`])[!-~]+")

WordsOf = Callable[[str], str]  # masks the parts of a text that are in no language


def without_code(text: str) -> str:
    """Masks what looks like code. Protection finds that more exactly, and passes its own function."""
    return _CODE.sub("\0", text)


class Readability:
    """Judges text by a model's training sources. Where those are unknown, as for a language model, all text passes."""

    def __init__(self, training_sources: SourceText | None, language: str) -> None:
        self._sources, self._language = training_sources, language
        self._common_words = frozenset(training_sources.common_words.split() if training_sources else ())

    def fault_of_line(self, line: str, words_of: WordsOf = without_code) -> Note | None:
        """Returns a note if the line has a word that is far too long. An address or code may be of any length."""
        if self._sources is None:
            return None
        limit = self._sources.word_limit
        if longest_word_in(line) <= limit or longest_word_in(words_of(line)) <= limit:  # the first test is cheaper
            return None
        return Note("refused", f"has a word of more than {limit:,} letters, so it was not translated")

    def fault_of_sentence(self, sentence: str, words_of: WordsOf = without_code) -> Note | None:
        """Returns a note if the sentence is in another script or language than the training sources."""
        if self._sources is None:
            return None
        prose = words_of(sentence)
        if _is_in_other_script(prose, self._sources):
            return OTHER_SCRIPT
        return OTHER_LANGUAGE if self._is_in_other_language(prose) else None

    def _is_in_other_language(self, prose: str) -> bool:
        """Tells whether most of the words are new to the model, and the language identifier is sure of the reason.

        New words alone prove nothing: "Roller derby girl skating" is English, though not that of every corpus.
        """
        words = plain_words(prose) if self._common_words else []
        new_words = sum(word not in self._common_words for word in words)
        if new_words <= max(1, len(words) / 2):
            return False
        return bool(rival_leads([prose], self._language)[0] > SURE_OF_SOURCE) and self._identifier_knows_language

    @cached_property
    def _identifier_knows_language(self) -> bool:
        """Tells whether the identifier finds the language in the training words. It may not know their dialect."""
        samples = [" ".join(words) for words in distribute(WORD_SAMPLES, sorted(self._common_words))]
        return recognises(samples, self._language)


def _is_in_other_script(prose: str, sources: SourceText) -> bool:
    """Tells whether most of the words are in a script that the training sources lack.

    Names do not count, as any sentence may hold them: "Call Иван Петров" is English, and "Откройте Home Assistant"
    is not. A name is taken to be a word with a capital, other than the first.
    """
    if not sources.has_foreign_letters(prose):
        return False
    words = list(sources.words(prose))
    plain = words[:1] + [word for word in words[1:] if not word.text[0].isupper()]
    foreign = sum(word.weight for word in plain if word.foreign)
    familiar = sum(word.weight for word in plain if not word.foreign)
    return foreign > familiar
