"""Plural forms in JSON: i18next's keys `file_one`, `file_other` and `place_ordinal_two`, or plain `one` and `other`."""

import json
import re
from collections.abc import Iterator
from functools import cache

from babel import Locale, UnknownLocaleError
from more_itertools import map_reduce

from nmt.base.languages import base_language
from nmt.localization.json.syntax import Member, Value, string
from nmt.markup.spans import find_spans

CATEGORIES = ("zero", "one", "two", "few", "many", "other")
_FORM = re.compile(rf"(.*_|)({'|'.join(CATEGORIES)})", re.DOTALL)
_NUMBERS = (*range(1, 201), 0, 1_000_000, 1.5)


def form_of(key: str | int) -> str | None:
    match = _FORM.fullmatch(str(key))
    return match and "ordinal " * match[1].endswith("_ordinal_") + match[2]


def with_forms(value: Value, source: str, target: str) -> Value:
    """With the target language's forms in place of the source's, each holding the text to translate for it."""
    if not value.members:
        return value
    members = [member._replace(value=with_forms(member.value, source, target)) for member in value.members]
    matches = [(match, m) for m in members if m.value.text and (match := _FORM.fullmatch(str(m.key)))]
    replaced: dict[str | int, list[Member]] = {}
    for stem, found in map_reduce(matches, lambda pair: pair[0][1], lambda pair: (pair[0][2], pair[1])).items():
        forms, ordinal = dict(found), stem.endswith("_ordinal_")
        theirs, ours = _numbers(source, ordinal), _numbers(target, ordinal)
        if "other" in forms and ours and _is_plural(forms, theirs, among=len(members) * (not stem)):
            replaced |= {member.key: [] for member in forms.values()}
            replaced[found[0][1].key] = list(_members(stem, forms, theirs, ours))
    return value.holding([each for member in members for each in replaced.get(member.key, [member])])


def _is_plural(forms: dict[str, Member], categories: dict[str, list[float]], among: int) -> bool:
    """Not so `gender_other`, or `step_one` beside `step_two`."""
    if among > len(forms):
        return False
    counted = re.search(r"\{\s*count\b", forms["other"].value.text)
    return bool(counted) or ("one" in forms and forms.keys() <= {"zero", *categories})


def _members(
    stem: str, forms: dict[str, Member], theirs: dict[str, list[float]], ours: dict[str, list[float]]
) -> Iterator[Member]:
    other, named = forms["other"], {number: name for name, numbers in theirs.items() for number in numbers}
    named |= {0: "zero"} if "zero" in forms else {}  # i18next has it for any language
    for category in CATEGORIES:
        if numbers := ours.get(category) or ([0] if category == "zero" and category in forms else []):
            names = [named.get(number, "other") for number in numbers]
            model = other if category == "other" else forms.get(names[0], other)
            # "One file" will not do for a form that also serves 21, as in Russian.
            if len(set(names)) > 1 and not _placeholders(model.value.text) >= _placeholders(other.value.text):
                model = other
            colon = other.head[other.head.rindex('"') + 1 :]
            head = (
                forms[category].head if category in forms else json.dumps(stem + category, ensure_ascii=False) + colon
            )
            yield Member(stem + category, head, string(model.value.text))


def _placeholders(text: str) -> set[str]:
    return {span.text for span in find_spans(text)}


@cache
def _numbers(language: str, ordinal: bool) -> dict[str, list[float]]:
    """Examples of each category; nothing for an unknown language."""
    try:
        locale = Locale.parse(base_language(language))
    except (UnknownLocaleError, ValueError):
        return {}
    rule = locale.ordinal_form if ordinal else locale.plural_form
    return {"other": [0.5]} | dict(map_reduce(_NUMBERS[: -1 if ordinal else None], rule))
