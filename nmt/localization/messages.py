"""What is written is valid and complete, or it is not written: from a catalogue's messages to their translations."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from nmt.base.settings import validate
from nmt.base.text import Languages
from nmt.console.progress import track
from nmt.localization import format_strings
from nmt.localization.bad_output import flaw_of, in_other_language, is_copy, keeps_english_ordinal
from nmt.localization.format_strings import ICU, Syntax
from nmt.localization.not_prose import is_date_format, is_key
from nmt.localization.pieces import Composer, Piece, Unfit
from nmt.localization.validity import INLINE_CODE, malformation, mismatch
from nmt.markup.icu import looks_like_icu
from nmt.markup.protection import Protection
from nmt.search.settings import SearchOptions
from nmt.translation.outputs import Note, Translation
from nmt.translation.translator import Translator

MAX_LENGTH = 20_000  # characters of one message
COPY = "its translation would be a copy of the source"
BY_NOTE = {
    "copied": "the model could not keep its placeholders and markup",
    "unreadable": "it holds characters that the model cannot read",
}


@dataclass(frozen=True)
class Message:
    """One text to translate, with what its catalogue says about it."""

    text: str
    flags: frozenset[str] = frozenset()  # gettext's, such as `c-format`, and its file's kind: `po`, `xliff` or `json`
    limit: int | None = None  # in characters
    hint: str = ""  # its key, context and the developer's comments

    @property
    def syntaxes(self) -> dict[str, Syntax]:
        if stated := format_strings.syntaxes(self.flags):
            return stated
        return {"ICU": ICU} if "icu-message-format" in self.flags or looks_like_icu(self.text) else {}


@dataclass(frozen=True)
class Outcome:
    text: str | None  # None if the entry must stay empty
    reason: str = ""  # for that; completes "It stays empty, as …"
    score: float | None = None  # of its least likely sentence; None if the model had nothing to translate


@dataclass(frozen=True)
class Candidates:
    """What the search found for the text of a piece, best first, with the reason if none of it will do."""

    found: Sequence[Translation] = ()
    reason: str = ""
    final: bool = False  # whether the next best would be no better, but only harder to tell from a translation


def translate_messages(
    translator: Translator, messages: Iterable[Message], options: Mapping[str, Any]
) -> dict[Message, Outcome]:
    """`options` are those of `Translator.search`."""
    settings, languages = validate(SearchOptions, dict(options)), translator.languages
    protection = Protection(settings.patterns)

    def compose(message: Message, translate: Callable[[Piece], str]) -> str:
        return Composer(message.text, list(message.syntaxes.values()), languages, protection, translate).compose()

    outcomes, texts = dict.fromkeys(messages, Outcome(None)), {}
    for message in outcomes:
        try:
            texts[message] = _texts_of(message, compose)
        except Unfit as unfit:
            outcomes[message] = Outcome(None, str(unfit))
    foreign = in_other_language([message.text for message in texts], languages.source)
    for message in [message for message, is_foreign in zip(texts, foreign, strict=True) if is_foreign]:
        outcomes[message] = Outcome(None, f"it is not in {languages.source}, the language that the model reads")
        del texts[message]

    # Asking for every candidate at once would change the best one, and cost more.
    most = settings.beam if settings.search == "beam" else 1
    found: dict[str, Candidates] = {}
    for n_best in dict.fromkeys([1, most]):
        distinct = list(dict.fromkeys(text for own in texts.values() for text in own))
        found |= _search(translator, distinct, {**options, "n_best": n_best}, found)
        outcomes |= {message: _best(message, found, n_best, compose, languages) for message in texts}
        texts = {
            message: own
            for message, own in texts.items()
            if outcomes[message].text is None and not any(found[text].final for text in own)
        }
    return outcomes


def fault_of(message: Message, translation: str, languages: Languages) -> str | None:
    """Why this translation, whoever made it, cannot be written for this message."""
    source, syntaxes = message.text, message.syntaxes
    if max(len(source), len(translation) // 10) > MAX_LENGTH:
        return f"it is longer than {MAX_LENGTH:,} characters"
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
    if message.limit is not None and (length := len(INLINE_CODE.sub("", translation))) > message.limit:
        return f"its translation has {length:,} characters, and its limit is {message.limit:,}"
    return None


Compose = Callable[[Message, Callable[[Piece], str]], str]


def _texts_of(message: Message, compose: Compose) -> list[str]:
    """Those of its pieces, if it is a message to translate."""
    if len(message.text) > MAX_LENGTH:
        raise Unfit(f"it is longer than {MAX_LENGTH:,} characters")
    if is_key(message.text):
        raise Unfit("it is only a key")
    if is_date_format(message.text, message.hint, bool(message.syntaxes)):
        raise Unfit("it is the format of a date or time")
    if ",choice," in message.text.replace(" ", ""):
        raise Unfit("it holds a ChoiceFormat, whose ranges need a person")
    if malformed := malformation(message.text, message.syntaxes):
        raise Unfit(f"it is {malformed}")
    texts = []

    def note(piece: Piece) -> str:
        texts.append(piece.text)
        return piece.text

    compose(message, note)
    return texts


def _search(
    translator: Translator, texts: Sequence[str], options: Mapping[str, Any], earlier: Mapping[str, Candidates]
) -> dict[str, Candidates]:
    label = "Searching for better translations" if earlier else "Translating"
    results = list(track(translator.search_quietly(texts, **options), label, len(texts)))
    outputs = list({each.text: None for found, _ in results for each in found})
    verdicts = in_other_language(outputs, translator.languages.target)
    foreign = {output for output, is_foreign in zip(outputs, verdicts, strict=True) if is_foreign}
    return {
        text: _sift(text, found, notes, foreign, translator.languages, earlier.get(text, Candidates()))
        for text, (found, notes) in zip(texts, results, strict=True)
    }


def _sift(
    text: str,
    found: Sequence[Translation],
    notes: Sequence[Note],
    foreign: set[str],
    languages: Languages,
    earlier: Candidates,
) -> Candidates:
    def final_flaw(output: str) -> str | None:
        if is_copy(text, output, languages):
            return COPY
        return f"the model did not write {languages.target}" if output in foreign and output != text else None

    noted = next((BY_NOTE[note.kind] for note in notes if note.kind in BY_NOTE), None)
    if reason := noted or final_flaw(found[0].text):
        return Candidates(earlier.found, reason, final=True)
    # A word may be the same in both languages, but not as the model's second choice.
    found = [found[0], *(each for each in found[1:] if each.text.casefold().strip(".") != text.casefold().strip("."))]
    sound = [each for each in found if not (flaw_of(text, each) or final_flaw(each.text))]
    return Candidates([*earlier.found, *sound], flaw_of(text, found[0]) or "")


def _best(
    message: Message, found: Mapping[str, Candidates], n_best: int, compose: Compose, languages: Languages
) -> Outcome:
    """Each further round gives every piece the shortest of one more candidate."""
    scores: list[float] = []

    def choose(among: int, piece: Piece) -> str:
        candidates = found[piece.text]
        restored = [(text, each) for each in candidates.found if (text := _restored(piece, each.text, languages))]
        if not restored:
            raise Unfit(candidates.reason or "the model could not translate the words around its placeholders")
        text, translation = min(restored[:among], key=lambda pair: len(pair[0]))
        scores.extend([translation.score] * bool(translation.log_probability))
        return text

    fault = None
    for among in range(1, n_best + 2):
        scores.clear()
        try:
            text = compose(message, partial(choose, among))
        except Unfit as unfit:
            return Outcome(None, str(unfit))
        if not (fault := fault_of(message, text, languages)):
            return Outcome(text, "", min(scores, default=None))
        if message.limit is None:
            break
    return Outcome(None, fault or "")


def _restored(piece: Piece, output: str, languages: Languages) -> str | None:
    examples = [each for each in piece.hidden if each.isdigit() and not languages.target.startswith("en")]
    return None if any(keeps_english_ordinal(each, output) for each in examples) else piece.restore(output)
