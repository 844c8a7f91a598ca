"""Translates a catalogue's messages. Each gets a valid and complete translation, or none and a reason.

A message is composed twice. The first time, each piece of prose stands for itself, which only collects the pieces.
The model then translates the pieces of all messages in one search. The second time, each piece gets its translation.
A message that comes out invalid or too long is tried again with the other candidates of the beam.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from nmt.apps.localization.messages import format_strings
from nmt.apps.localization.messages.bad_output import in_other_language, is_copy
from nmt.apps.localization.messages.candidates import COPY, Candidates, find_candidates
from nmt.apps.localization.messages.format_strings import ICU, Syntax
from nmt.apps.localization.messages.not_prose import is_date_format, is_key, is_setting
from nmt.apps.localization.messages.pieces import CannotFill, Composer, Piece
from nmt.apps.localization.messages.validity import INLINE_CODE, malformation, mismatch
from nmt.base.settings import validate
from nmt.base.text import Languages
from nmt.data.cleaning.language_identification import SURE_OF_SOURCE
from nmt.search.settings import SearchOptions
from nmt.translation.protection.markup.icu import looks_like_icu
from nmt.translation.protection.markup.protection import Protection
from nmt.translation.translator import Translator

Compose = Callable[["Message", Callable[[Piece], str]], str]  # writes a message's translation from those of its pieces

MAX_LENGTH = 20_000  # characters of one message
TOO_LONG = f"it is longer than {MAX_LENGTH:,} characters"


@dataclass(frozen=True)
class Message:
    """One text to translate, with what its catalogue says about it."""

    text: str
    flags: frozenset[str] = frozenset()  # gettext's, such as `c-format`, and its file's kind: `po`, `xliff` or `json`
    limit: int | None = None  # in characters
    hint: str = ""  # its key, context and the developer's comments
    numbers: tuple[int, ...] = ()  # if it is one form of a plural, the numbers for which that form is used

    @property
    def syntaxes(self) -> dict[str, Syntax]:
        """Returns the kinds of format string that it is, by name: those that its flags state, or ICU."""
        if stated := format_strings.syntaxes(self.flags):
            return stated
        return {"ICU": ICU} if "icu-message-format" in self.flags or looks_like_icu(self.text) else {}


@dataclass(frozen=True)
class MessageOutcome:
    """The translation of one message, or the reason why it has none."""

    text: str | None  # None if the entry must stay empty
    reason: str = ""  # completes the sentence "It stays empty, as …"
    score: float | None = None  # of its least likely sentence; None if the model had nothing to translate
    match: float = 0.0  # the memory's similarity to its least similar piece; 1 if it all comes from the memory


def translate_messages(
    translator: Translator, messages: Iterable[Message], options: Mapping[str, Any]
) -> dict[Message, MessageOutcome]:
    """Returns the outcome of each message. `options` are those of `Translator.search`.

    A message that gets no translation with a memory is tried again without it.
    """
    outcomes = _translate(translator, messages, options)
    failed = [message for message, outcome in outcomes.items() if not outcome.text]
    if failed and options.get("memory"):
        outcomes |= _translate(translator, failed, {**options, "memory": None})
    return outcomes


def _translate(
    translator: Translator, messages: Iterable[Message], options: Mapping[str, Any]
) -> dict[Message, MessageOutcome]:
    """Collects the pieces of all messages, searches for their translations, and composes each message."""
    settings, languages = validate(SearchOptions, dict(options)), translator.languages
    protection = Protection(settings.patterns)

    def compose(message: Message, translate: Callable[[Piece], str]) -> str:
        composer = Composer(message.text, list(message.syntaxes.values()), languages, protection, translate)
        return composer.compose(message.numbers)

    outcomes = dict.fromkeys(messages, MessageOutcome(None))
    pending: dict[Message, list[str]] = {}  # the pieces of each message that is still to be translated
    for message in outcomes:
        try:
            pending[message] = _pieces_to_translate(message, compose, languages.source)
        except CannotFill as unfit:
            outcomes[message] = MessageOutcome(None, str(unfit))
    foreign = in_other_language([message.text for message in pending], languages.source, SURE_OF_SOURCE)
    for message in [message for message, is_foreign in zip(pending, foreign, strict=True) if is_foreign]:
        outcomes[message] = MessageOutcome(None, f"it is not in {languages.source}, the language that the model reads")
        del pending[message]

    # Asking for every candidate at once would change the best one, and cost more.
    most_candidates = settings.beam if settings.search == "beam" else 1
    found: dict[str, Candidates] = {}
    for n_best in dict.fromkeys([1, most_candidates]):
        distinct = list(dict.fromkeys(text for pieces in pending.values() for text in pieces))
        found |= find_candidates(translator, distinct, {**options, "n_best": n_best}, found)
        outcomes |= {message: _best_outcome(message, found, n_best, compose, languages) for message in pending}
        pending = {
            message: pieces
            for message, pieces in pending.items()
            if outcomes[message].text is None and not any(found[text].final for text in pieces)
        }
    return outcomes


def fault_of(message: Message, translation: str, languages: Languages) -> str | None:
    """Returns why this translation, whoever made it, cannot be written for this message, or None if it can."""
    source, syntaxes = message.text, message.syntaxes
    if max(len(source), len(translation) // 10) > MAX_LENGTH:
        return TOO_LONG
    if source.strip() and not translation.strip():
        return "its translation would be blank"
    for subject, text in (("it is", source), ("its translation would be", translation)):
        if malformed := malformation(text, syntaxes):
            return f"{subject} {malformed}"
    breaks = {(text.startswith("\n"), text.endswith("\n")) for text in (source, translation)}
    if "po" in message.flags and len(breaks) > 1:
        return "its translation would not start and end with the same line breaks"
    if fault := mismatch(source, translation, syntaxes, languages):
        return fault
    if translation == source and not is_date_format(source, message.hint, False) and is_copy(source, source, languages):
        return COPY
    length = len(INLINE_CODE.sub("", translation))
    if message.limit is not None and length > message.limit:
        return f"its translation has {length:,} characters, and its limit is {message.limit:,}"
    return None


def _pieces_to_translate(message: Message, compose: Compose, language: str) -> list[str]:
    """Returns the texts of a message's pieces, or raises `CannotFill` if no model should translate it."""
    if len(message.text) > MAX_LENGTH:
        raise CannotFill(TOO_LONG)
    if is_setting(message.text, message.hint, language):
        raise CannotFill("it asks the translator for a name or a code")
    if is_key(message.text):
        raise CannotFill("it is only a key")
    if is_date_format(message.text, message.hint, bool(message.syntaxes)):
        raise CannotFill("it is the format of a date or time")
    if ",choice," in message.text.replace(" ", ""):
        raise CannotFill("it holds a ChoiceFormat, whose ranges need a person")
    if malformed := malformation(message.text, message.syntaxes):
        raise CannotFill(f"it is {malformed}")
    texts = []

    def collect(piece: Piece) -> str:
        texts.append(piece.text)
        return piece.text

    compose(message, collect)
    return texts


def _best_outcome(
    message: Message, found: Mapping[str, Candidates], n_best: int, compose: Compose, languages: Languages
) -> MessageOutcome:
    """Composes a message from the best candidate of each piece.

    If the result is over the message's limit, each further round lets every piece take the shortest of one more
    candidate.
    """
    scores: list[float] = []
    matches: list[float] = []

    def choose(among: int, piece: Piece) -> str:
        text, translation = found[piece.text].choose(piece, among, languages)
        if translation.log_probability:  # a copy or a memory's translation has none
            scores.append(translation.score or 0.0)
        matches.append(translation.match or 0.0)
        return text

    fault = None
    for among in range(1, n_best + 2):
        scores.clear()
        matches.clear()
        try:
            text = compose(message, partial(choose, among))
        except CannotFill as unfit:
            return MessageOutcome(None, str(unfit))
        fault = fault_of(message, text, languages)
        if not fault:
            return MessageOutcome(text, "", min(scores, default=None), min(matches, default=0.0))
        if message.limit is None:
            break
    return MessageOutcome(None, fault or "")
