"""Telling which text a model cannot read, so that it is never asked to invent a translation of it."""

from functools import cached_property

from more_itertools import distribute

from nmt.data.cleaning.identification import SURE_OF_SOURCE, doubts, recognises
from nmt.data.preparation.source_text import SourceText, longest_word_in, plain_words
from nmt.translation.outputs import Note
from nmt.translation.protection.markup.protection import Protection

OTHER_SCRIPT = Note("refused", "is in a script that the model cannot read, so it was not translated")
OTHER_LANGUAGE = Note("refused", "is not in the language that the model reads, so it was not translated")
WORD_SAMPLES = 100  # lists of common words, which the identifier takes for lines of the training text


class Readability:
    """Judges text by a model's training sources. Without a description of them, as for a language model, all passes."""

    def __init__(self, sources: SourceText | None, language: str) -> None:
        self._sources, self._language = sources, language
        self._common_words = frozenset(sources.common_words.split() if sources else ())

    def fault_of_line(self, line: str, protection: Protection) -> Note | None:
        """Why a line cannot be translated, if it has a word that is far too long. An address or code may be so."""
        if self._sources is None or longest_word_in(line) <= (limit := self._sources.word_limit):
            return None
        if longest_word_in(protection.words(line)) <= limit:
            return None
        return Note("refused", f"has a word of more than {limit:,} letters, so it was not translated")

    def fault_of_sentence(self, sentence: str, protection: Protection) -> Note | None:
        """Why a sentence cannot be translated, if it is in another script or language than the training sources."""
        if self._sources is None:
            return None
        prose = protection.words(sentence)
        if _is_in_other_script(prose, self._sources):
            return OTHER_SCRIPT
        return OTHER_LANGUAGE if self._is_in_other_language(prose) else None

    def _is_in_other_language(self, prose: str) -> bool:
        """Whether most of its words are new to the model, and the language identifier is sure of the reason.

        New words alone prove nothing: "Roller derby girl skating" is English, though not that of every corpus.
        """
        words = plain_words(prose) if self._common_words else []
        if sum(word not in self._common_words for word in words) <= max(1, len(words) / 2):
            return False
        return bool(doubts([prose], self._language)[0] > SURE_OF_SOURCE) and self._is_recognised

    @cached_property
    def _is_recognised(self) -> bool:
        """Whether the identifier finds the language in the training words. It may not know their dialect."""
        return recognises(
            [" ".join(words) for words in distribute(WORD_SAMPLES, sorted(self._common_words))], self._language
        )


def _is_in_other_script(prose: str, sources: SourceText) -> bool:
    """Whether most of its words are foreign.

    Names do not count, as any sentence may hold them: "Call Иван Петров" is English, and "Откройте Home Assistant"
    is not. A name is taken to be a word with a capital, other than the first.
    """
    words = list(sources.words(prose))
    plain = words[:1] + [word for word in words[1:] if not word.text[0].isupper()]
    return sum(word.weight for word in plain if word.foreign) > sum(word.weight for word in plain if not word.foreign)
