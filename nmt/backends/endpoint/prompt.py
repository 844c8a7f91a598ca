"""The messages for one source. Nothing in a user's text is ever read as a part of the template."""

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
    """The template is the system's message; or, if it has `{text}`, each of the user's. The closest example is last."""
    names = {"source_language": language_name(languages.source), "target_language": language_name(languages.target)}

    def filled(text: str) -> str:
        return _FIELD.sub(lambda field: names.get(field[1], text), template)

    framed, notes = "{text}" in template, _notes(question, faults)
    turns = [] if framed else [("system", "\n".join([filled(""), *notes]))]
    for source, target in (_with_stand_ins(pair, question) for pair in reversed(examples)):
        turns += [("user", filled(source) if framed else source), ("assistant", target)]
    turns.append(("user", "\n".join([*notes, filled(question.text)]) if framed else question.text))
    return [{"role": role, "content": content} for role, content in turns]


def language_name(tag: str) -> str:
    """In English, such as `Portuguese (Brazil)`. A private label gives itself."""
    english, language = Locale("en"), parse_tag(tag)
    if not (language and (name := english.languages.get(language.language or ""))):
        return tag
    details = english.scripts.get(language.script or ""), english.territories.get(language.territory or "")
    return f"{name} ({', '.join(filter(None, details))})" if any(details) else name


def _notes(question: SentenceRequest, faults: Sequence[str]) -> list[str]:
    terms = {term: target for term, target in question.terms if term in question.text}
    notes = [f"Translate these terms as given: {json.dumps(terms, ensure_ascii=False)}"] * bool(terms)
    notes += [f"Answer {number} was of no use, as {fault}." for number, fault in enumerate(faults, 1)]
    if faults and question.constraints and (items := question.constraints.items):
        notes.append(f"The translation must hold exactly these: {' '.join(each.spellings[0] for each in items)}")
    return notes + ["Write the translation alone, on one line."] * bool(faults)


def _with_stand_ins(example: Pair, question: SentenceRequest) -> Pair:
    """A placeholder that the source has too must look the same in both, or the model would copy the example's."""
    items = question.constraints.items if question.constraints else []
    stand_ins = {each.text: each.spellings[0] for each in items if each.text and not each.text[0].isalnum()}
    if not (shared := [text for text in stand_ins if text[1:] and all(text in side for side in example)]):
        return example
    pattern = re.compile("|".join(map(re.escape, sorted(shared, key=len, reverse=True))))
    source, target = (pattern.sub(lambda found: stand_ins[found[0]], side) for side in example)
    return source, target
