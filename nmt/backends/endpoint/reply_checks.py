"""Finds the translation in a language model's reply, or says why there is none.

First the reasoning is taken off, and then whatever is surely chat: `Sure! Here is the translation: "Hallo"` becomes
`Hallo`. What is left must look like a translation: one line, not far too long, no refusal, no copy of the source, and
with all its placeholders. A doubtful reply is not mended. The engine asks again.
"""

import re

import regex
from babel import Locale, localedata

from nmt.backends.endpoint.prompt import language_name
from nmt.backends.endpoint.store import REFUSAL, REJECTED, SERVER_ERROR, UNSTATED, Reply
from nmt.base.languages import UNSPACED_CHARACTER, base_language
from nmt.base.repetition import loops
from nmt.base.text import Languages, normalize
from nmt.translation.engine import SentenceRequest

CUT_OFF = "the reply was cut off"
STILL_THINKING = "the reply never got past its reasoning"
REFUSED = "the model refused"
NOT_TAKEN = "the server would not take the text"
LONGEST_CHAT = 1000  # characters around a translation

_THINKING = r"(?:think|thinking|thought|reasoning)"
_THOUGHT_STARTS = re.compile(rf"<{_THINKING}>|\[THINK\]|<\|channel\|>analysis", re.IGNORECASE)
_THOUGHT_ENDS = re.compile(rf"</{_THINKING}>|\[/THINK\]|<\|channel\|>final<\|message\|>", re.IGNORECASE)
_FENCE = re.compile(r"(?:```|~~~)(?:[\w-]* *\r?\n)?(.*?)(?:```|~~~)", re.DOTALL)
_TAGGED = re.compile(r"<(translation|answer|output)>(.*)</\1>", re.DOTALL)
_TRANSLATION = r"translat\w*|übersetz\w*|tradu[cçzi]\w*|vertal\w*|перев[ое]д\w*|翻[译訳譯]\w*"
_GREETING = r"(?:sure|certainly|of course|okay|absolutely|here you go)"
_SIGN_OFF = r"let me know if|(?:i )?hope (?:this|that) helps|would you like|feel free to"
_REMARK = r"(?:note|explanation):"
_WRAPPERS = ('""', "''", "“”", "„“", "«»", "「」", "``", "**")
# A refusal has two signs in each language: words such as "I cannot", and words about the task, such as "translate".
_REFUSALS = {
    "en": (
        r"\b(?:as an ai|i (?:can ?not|can't|won't|will not|must decline)|i(?:'m| am) (?:unable|not able))\b",
        r"\b(?:(?:help|assist)(?: you)? with|translat|request|comply|fulfil|do that|language model)",
    ),
    "de": (r"\b(?:ich kann|kann ich)\b.*\b(?:nicht|kein)", r"helfen|übersetz|anfrage|sprachmodell"),
    "fr": (r"je ne (?:peux|suis) pas", r"aider|tradui|demande|modèle de langage"),
    "es": (r"no puedo", r"ayudar|traduc|solicitud|modelo de lenguaje"),
}
_NEGATION = re.compile(r"n't|\b(?:(?:can)?not|no|unable|fail\w*|nicht|kein\w*|pas|impossible)\b")
_ENDS_SENTENCE = regex.compile(r"\p{Sentence_Terminal}\W*$")
_ENDS_IN_PUNCTUATION = regex.compile(r"\p{Punctuation}\W*$")
_APOLOGY = re.compile(r"i(?:'m| am) sorry|i apologi[sz]e")


class Unusable(Exception):
    """Says why a reply is no translation. Its message completes "It has no translation, as …"."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(f"{reason} ({detail})" if detail else reason)
        self.reason = reason  # for the next prompt, which must not hold the server's own words


class Failed(Unusable):
    """Says that the server gave no whole reply. Unlike a whole but bad one, it is asked for again in the next run."""


def translation_in(reply: Reply, question: SentenceRequest, languages: Languages) -> str:
    """Returns the translation that a reply holds, or raises `Unusable`."""
    source = question.text
    text = _whole_answer(reply, source)
    longest = 3 * len(source.encode()) + 40  # by bytes, as a Chinese character may need a word
    too_long = Unusable("the reply was far longer than its source")
    if len(text) > longest + LONGEST_CHAT:
        raise too_long
    lines = list(filter(None, map(normalize, _without_chat(text, source, languages.target).splitlines())))
    if _refuses(" ".join(lines), source, languages.target):
        raise Unusable(REFUSED)
    if not lines:
        raise Failed("the reply was empty")
    if len(lines) > 1:
        raise Unusable("the reply had several lines")
    text = _unwrapped(lines[0], source)
    if len(text) > longest:
        raise too_long
    if _repeats_source(text, source, languages):
        raise Unusable("the reply repeated its source")
    if loops(source, text) and len(text) > 2 * len(source.encode()):
        raise Unusable("the reply went round in circles")
    if question.constraints and not question.constraints.accepts(text):
        raise Unusable("the reply broke a placeholder, a tag or a number")
    return text


def _whole_answer(reply: Reply, source: str) -> str:
    """Returns what follows the reply's reasoning, if the reply ended normally."""
    if reply.ending == REFUSAL:
        raise Failed(REFUSED)
    if reply.ending == REJECTED:
        raise Failed(NOT_TAKEN, reply.text)
    if reply.ending == SERVER_ERROR:
        raise Failed("the server failed", reply.text)
    text = reply.text if _THOUGHT_ENDS.search(source) else _THOUGHT_ENDS.split(reply.text)[-1]
    has_open_thought = _THOUGHT_STARTS.search(text) and not _THOUGHT_STARTS.search(source)
    if has_open_thought or (reply.ending == "length" and not text):
        raise Failed(STILL_THINKING)
    if reply.ending == UNSTATED:  # some servers never name an ending, so only the text can tell
        if _ENDS_SENTENCE.search(source) and text and not _ENDS_IN_PUNCTUATION.search(text[-20:]):
            raise Failed(CUT_OFF, "it ends within a sentence, and the server does not say why")
    elif not reply.ended_normally:
        raise Failed(CUT_OFF, f"the server ended it with {reply.ending!r:.60}")
    return text


def _without_chat(text: str, source: str, target: str) -> str:
    """Takes off what a chat model puts around its answer, unless the source has the like."""
    fenced = _FENCE.findall(text)
    if len(fenced) == 1 and not re.search("```|~~~", source):
        text = fenced[0]
    if (tagged := _TAGGED.fullmatch(text.strip())) and "<" not in source:
        text = tagged[2]
    text = _without_closing_words(text, source, target)
    text = re.sub(rf"^\s*{_GREETING}[!.]* *\r?\n\s*(?=\S)", "", text, flags=re.IGNORECASE)
    return _without_introduction(text, source, target)


def _without_closing_words(text: str, source: str, target: str) -> str:
    """Cuts the text where words such as "Hope this helps" or "Note:" begin."""
    if re.search(f"{_SIGN_OFF}|{_REMARK}", source, re.IGNORECASE):
        return text
    endings = [rf"\n\s*\n[ (*_]*(?:{_SIGN_OFF}|{_REMARK})"]
    if base_language(target) != "en":  # in English, such words may be the translation, unless they stand apart
        endings.append(rf"\s(?:{_SIGN_OFF})")
        if "(" not in source:
            endings.append(rf"\s\({_REMARK}")
    return re.split("|".join(endings), text.strip(), maxsplit=1, flags=re.IGNORECASE)[0]


def _without_introduction(text: str, source: str, target: str) -> str:
    """Takes off words such as "Here is the translation:" or "German:" from the start."""
    subject = "|".join([_TRANSLATION, *map(re.escape, _names_of(target))])
    introduction = rf"{_GREETING}[!.]*|(?:{_GREETING}|here|hier|voici|aquí|the)\b.*(?:{subject}).*"
    label = rf"(?:[^\W\d]+ ){{0,3}}(?:{subject})(?: text| sentence| \(.*\))?|(?:final )?answer"
    head, colon, rest = text.replace("：", ": ", 1).partition(":")
    if not (colon and rest.strip() and re.fullmatch(f"{introduction}|{label}", head.strip("*#_ \n"), re.IGNORECASE)):
        return text
    # The source may have such a label itself, and then the label is part of the translation.
    has_added_colon = len(re.findall("[:：]", text)) > len(re.findall("[:：]", source))
    stands_on_own_line = "\n" in rest.strip("* ")[:2]
    if has_added_colon and (stands_on_own_line or not re.search(subject, source, re.IGNORECASE)):
        return rest.removeprefix("**")
    return text


def _names_of(tag: str) -> list[str]:
    """Returns a language's names in English and in the language itself."""
    code = base_language(tag)
    own = Locale.parse(code).languages.get(code) if localedata.exists(code) else None
    return [language_name(code), *filter(None, [own])]


def _unwrapped(text: str, source: str) -> str:
    """Takes off quotation marks or emphasis around the whole text, unless the source starts or ends with any."""
    if any(edge in "".join(_WRAPPERS) + "‘’‚‹›『』" for edge in source[:1] + source.rstrip(".!?")[-1:]):
        return text
    for opening, closing in map(tuple, _WRAPPERS):
        inner = text.lstrip(opening).rstrip(closing)
        if text[0] == opening and text[-1] == closing and inner.strip() and not {opening, closing} & set(inner):
            return _unwrapped(inner.strip(), source)
    return text


def _refuses(text: str, source: str, target: str) -> bool:
    """Tells whether the reply is a refusal, and not the translation of a source that apologises or says no."""
    text, source = text.lower().replace("’", "'"), source.lower().replace("’", "'")
    target = base_language(target)
    cannot, about_the_task = _REFUSALS["en"]
    if target != "en" and (_APOLOGY.search(text) or re.search(cannot, text)):
        source_says_so = _APOLOGY.search(source) or _NEGATION.search(source)
        return not source_says_so or bool(re.search(about_the_task, text))
    refuses_in = [language for language, signs in _REFUSALS.items() if all(re.search(sign, text) for sign in signs)]
    # In the target's language, such words may be the translation of a source that has a negation.
    return any(language != target or not _NEGATION.search(source) for language in refuses_in)


def _repeats_source(text: str, source: str, languages: Languages) -> bool:
    """Tells whether the reply holds its source untranslated, where the source is surely prose.

    A name or a short phrase may well be the same in both languages. So may anything, in two varieties of one language.
    """
    lowercase_words = [word for word in re.findall(r"(?<!\S)[^\W\d_]{2,}", source)[1:] if word == word.lower()]
    is_prose = len(lowercase_words) > 1 or len(UNSPACED_CHARACTER.findall(source)) > 9
    differ = base_language(languages.source) != base_language(languages.target)
    return is_prose and differ and source.rstrip(".!?") in text
