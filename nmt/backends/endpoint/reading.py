"""From a reply to the translation in it. Only what is surely chat is taken off; a doubtful reply is asked for again."""

import re

import regex
from babel import Locale, localedata

from nmt.backends.endpoint.prompt import language_name
from nmt.backends.endpoint.store import REFUSAL, REJECTED, SERVER_ERROR, UNSTATED, Reply
from nmt.base.languages import UNSPACED_CHARACTER, base_language
from nmt.base.repetition import loops
from nmt.base.text import Languages, normalize
from nmt.translation.engine import SentenceRequest

CUT_OFF, STILL_THINKING = "the reply was cut off", "the reply never got past its reasoning"
REFUSED, NOT_TAKEN = "the model refused", "the server would not take the text"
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
# By language: the speaker cannot, and what of the task is then named.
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
    if len(text := _unwrapped(lines[0], source)) > longest:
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
    if (_THOUGHT_STARTS.search(text) and not _THOUGHT_STARTS.search(source)) or (reply.ending, text) == ("length", ""):
        raise Failed(STILL_THINKING)
    if reply.ending == UNSTATED:  # some servers never name an ending, so only the text can tell
        if _ENDS_SENTENCE.search(source) and text and not _ENDS_IN_PUNCTUATION.search(text[-20:]):
            raise Failed(CUT_OFF, "it ends within a sentence, and the server does not say why")
    elif not reply.ended_normally:
        raise Failed(CUT_OFF, f"the server ended it with {reply.ending!r:.60}")
    return text


def _without_chat(text: str, source: str, target: str) -> str:
    if len(fenced := _FENCE.findall(text)) == 1 and not re.search("```|~~~", source):
        text = fenced[0]
    if (tagged := _TAGGED.fullmatch(text.strip())) and "<" not in source:
        text = tagged[2]
    endings = [rf"\n\s*\n[ (*_]*(?:{_SIGN_OFF}|{_REMARK})"]
    if base_language(target) != "en":  # or such words may be the translation, unless they stand apart
        endings += [rf"\s(?:{_SIGN_OFF})"] + [rf"\s\({_REMARK}"] * ("(" not in source)
    if not re.search(f"{_SIGN_OFF}|{_REMARK}", source, re.IGNORECASE):
        text = re.split("|".join(endings), text.strip(), maxsplit=1, flags=re.IGNORECASE)[0]
    text = re.sub(rf"^\s*{_GREETING}[!.]* *\r?\n\s*(?=\S)", "", text, flags=re.IGNORECASE)
    subject = "|".join([_TRANSLATION, *map(re.escape, _names_of(target))])
    introduction = rf"{_GREETING}[!.]*|(?:{_GREETING}|here|hier|voici|aquí|the)\b.*(?:{subject}).*"
    label = rf"(?:[^\W\d]+ ){{0,3}}(?:{subject})(?: text| sentence| \(.*\))?|(?:final )?answer"
    head, colon, rest = text.replace("：", ": ", 1).partition(":")
    if not (colon and rest.strip() and re.fullmatch(f"{introduction}|{label}", head.strip("*#_ \n"), re.IGNORECASE)):
        return text
    # A source may have such a label itself.
    is_added = len(re.findall("[:：]", text)) > len(re.findall("[:：]", source))
    is_apart = "\n" in rest.strip("* ")[:2]
    return rest.removeprefix("**") if is_added and (is_apart or not re.search(subject, source, re.IGNORECASE)) else text


def _names_of(tag: str) -> list[str]:
    """In English, and in itself."""
    code = base_language(tag)
    own = Locale.parse(code).languages.get(code) if localedata.exists(code) else None
    return [language_name(code), *filter(None, [own])]


def _unwrapped(text: str, source: str) -> str:
    """Without quotation marks or emphasis around the whole, unless the source starts or ends with any."""
    if any(edge in "".join(_WRAPPERS) + "‘’‚‹›『』" for edge in source[:1] + source.rstrip(".!?")[-1:]):
        return text
    for opening, closing in map(tuple, _WRAPPERS):
        inner = text.lstrip(opening).rstrip(closing)
        if text[0] == opening and text[-1] == closing and inner.strip() and not {opening, closing} & set(inner):
            return _unwrapped(inner.strip(), source)
    return text


def _refuses(text: str, source: str, target: str) -> bool:
    """In the target's language, such words may be the translation."""
    text, source = (each.lower().replace("’", "'") for each in (text, source))
    if base_language(target) != "en" and any(re.search(each, text) for each in (_APOLOGY, _REFUSALS["en"][0])):
        return not (_APOLOGY.search(source) or _NEGATION.search(source)) or bool(re.search(_REFUSALS["en"][1], text))
    spoken = [language for language, signs in _REFUSALS.items() if all(re.search(each, text) for each in signs)]
    return any(language != base_language(target) or not _NEGATION.search(source) for language in spoken)


def _repeats_source(text: str, source: str, languages: Languages) -> bool:
    """A name or a short phrase may well be the same in both languages, and anything in two kinds of one."""
    small = [word for word in re.findall(r"(?<!\S)[^\W\d_]{2,}", source)[1:] if word == word.lower()]
    is_prose = len(small) > 1 or len(UNSPACED_CHARACTER.findall(source)) > 9
    differ = base_language(languages.source) != base_language(languages.target)
    return is_prose and differ and source.rstrip(".!?") in text
