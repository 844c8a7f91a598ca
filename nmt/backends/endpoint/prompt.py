"""Writes the chat messages that ask for one sentence's translation. default_prompt.txt has the usual template.

A template without `{text}` becomes the system's message, and each source is a message of the user's. One with `{text}`
is put around each source instead. Examples are earlier turns of the chat, with the closest one last:

    system     Translate each message from English to German. …
    user       Open the door
    assistant  Öffne die Tür
    user       Open the window

Nothing in a user's text is ever read as a part of the template.
"""

import json
import re
from collections.abc import Sequence

from babel import Locale

from nmt.base.languages import parse_tag
from nmt.base.text import Languages, Pair
from nmt.translation.engine import SentenceRequest

Message = dict[str, str]

_FIELD = re.compile(r"\{(source_language|target_language|text)\}")


def messages(
    template: str, languages: Languages, question: SentenceRequest, examples: Sequence[Pair], faults: Sequence[str]
) -> list[Message]:
    """Returns the messages of one request. `faults` says what was wrong with each earlier reply."""
    names = {"source_language": language_name(languages.source), "target_language": language_name(languages.target)}

    def filled(text: str) -> str:
        return _FIELD.sub(lambda field: names.get(field[1], text), template)

    wraps_each_source, notes = "{text}" in template, _notes(question, faults)
    turns = [] if wraps_each_source else [("system", "\n".join([filled(""), *notes]))]
    for example in reversed(examples):
        source, target = _with_stand_ins(example, question)
        turns += [("user", filled(source) if wraps_each_source else source), ("assistant", target)]
    turns.append(("user", "\n".join([*notes, filled(question.text)]) if wraps_each_source else question.text))
    return [{"role": role, "content": content} for role, content in turns]


def language_name(tag: str) -> str:
    """Returns a language's English name, such as `Portuguese (Brazil)`. A private label is returned as it is."""
    english, language = Locale("en"), parse_tag(tag)
    name = english.languages.get(language.language or "") if language else None
    if not (language and name):
        return tag
    details = english.scripts.get(language.script or ""), english.territories.get(language.territory or "")
    return f"{name} ({', '.join(filter(None, details))})" if any(details) else name


def _notes(question: SentenceRequest, faults: Sequence[str]) -> list[str]:
    """Returns the lines that are added to the prompt: the glossary's terms, and what was wrong with earlier replies."""
    notes = []
    if terms := {term: target for term, target in question.terms if term in question.text}:
        notes.append(f"Translate these terms as given: {json.dumps(terms, ensure_ascii=False)}")
    if faults:
        notes += [f"Answer {number} was of no use, as {fault}." for number, fault in enumerate(faults, 1)]
        if question.constraints and question.constraints.items:
            required = " ".join(item.spellings[0] for item in question.constraints.items)
            notes.append(f"The translation must hold exactly these: {required}")
        notes.append("Write the translation alone, on one line.")
    return notes


def _with_stand_ins(example: Pair, question: SentenceRequest) -> Pair:
    """Returns an example with the source's stand-ins in the place of the placeholders that they share.

    If a placeholder looked different in the two, the model would copy the example's.
    """
    items = question.constraints.items if question.constraints else []
    stand_ins = {item.text: item.spellings[0] for item in items if item.text and not item.text[0].isalnum()}
    shared = [text for text in stand_ins if len(text) > 1 and all(text in side for side in example)]
    if not shared:
        return example
    pattern = re.compile("|".join(map(re.escape, sorted(shared, key=len, reverse=True))))
    source, target = (pattern.sub(lambda found: stand_ins[found[0]], side) for side in example)
    return source, target
