"""Gives a JSON source the keys of the target language's plural forms, each with the text to translate for it.

i18next names the forms `file_one` and `file_other`, or `place_ordinal_two`; others have just `one` and `other`. For
Russian, `file_few` and `file_many` are added, and hold the text of `file_other`. Older versions of i18next have `file`
and `file_plural`, which become `file_0`, `file_1` and `file_2`.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from babel import Locale, UnknownLocaleError
from more_itertools import map_reduce

from nmt.apps.localization.json.syntax import JsonMember, Value
from nmt.apps.localization.messages.plural_branches import NUMBERS, categories
from nmt.base.languages import base_language
from nmt.data.corpus.formats.plurals import PluralForms
from nmt.translation.protection.markup.icu import CATEGORIES
from nmt.translation.protection.markup.spans import find_spans

_FORM = re.compile(rf"(.*_|)({'|'.join(CATEGORIES)})", re.DOTALL)  # a stem and a category: `file_` and `one`
_COUNT = re.compile(r"\{\s*count\b")  # the start of `{{count}}`
_NUMBERS = (*range(1, 201), 0, 1_000_000, 1.5)  # enough to meet every category of every language


@dataclass(frozen=True, eq=False)
class PluralText(Value):
    """The source's string that is translated for one of the target's plural forms."""

    form: str = ""
    numbers: tuple[int, ...] = ()  # those for which the form is used


def with_forms(value: Value, source: str, target: str) -> Value:
    """Returns a copy with the plural forms of the language `target` in place of those of `source`, at every depth."""
    if not value.members:
        return value
    members = [member._replace(value=with_forms(member.value, source, target)) for member in value.members]
    texts = {str(member.key): member for member in members if member.value.text}
    forms_by_stem: dict[str, dict[str, JsonMember]] = {}
    for key, member in texts.items():
        if match := _FORM.fullmatch(key):
            stem, category = match.groups()
            forms_by_stem.setdefault(stem, {})[category] = member

    # All the new forms of a plural take the place of its first old one.
    replaced: dict[str | int, list[JsonMember]] = {}
    for stem, forms in forms_by_stem.items():
        ordinal = stem.endswith("_ordinal_")
        source_numbers, target_numbers = _numbers_by_category(source, ordinal), _numbers_by_category(target, ordinal)
        has_other_keys = not stem and len(members) > len(forms)  # a bare `one` and `other` must be all that is there
        if "other" in forms and target_numbers and not has_other_keys and _is_plural(forms, source_numbers):
            first, *others = forms.values()
            replaced[first.key] = list(_named_forms(stem, forms, source_numbers, target_numbers, target))
            replaced |= {member.key: [] for member in others}
    for key, singular in texts.items():
        plural = texts.get(f"{key}_plural")
        if plural and _has_count(plural):
            rule = PluralForms.of_language(target)
            if rule.count != 2:
                replaced |= {key: list(_numbered_forms(singular, plural, rule)), plural.key: []}
    return value.holding([new for member in members for new in replaced.get(member.key, [member])])


def _is_plural(forms: dict[str, JsonMember], source_categories: Iterable[str]) -> bool:
    """Tells whether keys are the forms of a plural, unlike `gender_other`, or `step_one` beside `step_two`."""
    return _has_count(forms["other"]) or ("one" in forms and forms.keys() <= {"zero", *source_categories})


def _named_forms(
    stem: str,
    forms: dict[str, JsonMember],
    source_numbers: dict[str, list[float]],
    target_numbers: dict[str, list[float]],
    target: str,
) -> Iterator[JsonMember]:
    """Yields a member for each of the target's categories, with the source's form that serves the same numbers."""
    other, ordinal = forms["other"], stem.endswith("_ordinal_")
    source_category = {number: name for name, numbers in source_numbers.items() for number in numbers}
    if "zero" in forms:  # i18next allows this form in any language
        source_category[0] = "zero"
        target_numbers = {"zero": [0], **target_numbers}
    for category in CATEGORIES:
        if category not in target_numbers:
            continue
        names = [source_category.get(number, "other") for number in target_numbers[category]]
        text_from = other if category == "other" else forms.get(names[0], other)
        if len(set(names)) > 1 and not _is_general(text_from, other):
            text_from = other
        served = [] if ordinal else categories(target, "plural").get(category, [])
        form = f"ordinal {category}" if ordinal else category
        yield _member(stem + category, forms.get(category, other), text_from, form, served)


def _numbered_forms(singular: JsonMember, plural: JsonMember, rule: PluralForms) -> Iterator[JsonMember]:
    """Yields `file_0`, `file_1` and so on for `file` and `file_plural`, where a language has not two forms."""
    for index, numbers in sorted(map_reduce(NUMBERS, rule.forms.__getitem__).items()):
        fits = numbers == [1] or (1 in numbers and rule.count > 1 and _is_general(singular, plural))
        yield _member(f"{singular.key}_{index}", plural, singular if fits else plural, str(index), numbers)


def _member(key: str, like: JsonMember, text_from: JsonMember, form: str, numbers: Sequence[int]) -> JsonMember:
    """Returns a member with the text of `text_from`, whose key is laid out as that of `like`."""
    colon = like.head[like.head.rindex('"') + 1 :]
    head = like.head if like.key == key else json.dumps(key, ensure_ascii=False) + colon
    return JsonMember(
        key, head, PluralText(text_from.value.opening, text_from.value.text, form=form, numbers=tuple(numbers))
    )


def _has_count(member: JsonMember) -> bool:
    return bool(_COUNT.search(member.value.text))


def _is_general(form: JsonMember, other: JsonMember) -> bool:
    """Tells whether a form has all the placeholders of `other`. "One file" will not do for 21, as Russian needs."""
    in_form, in_other = ({span.text for span in find_spans(member.value.text)} for member in (form, other))
    return in_form >= in_other


@cache
def _numbers_by_category(language: str, ordinal: bool) -> dict[str, list[float]]:
    """Returns examples of each of the language's plural categories, or nothing for an unknown language."""
    try:
        locale = Locale.parse(base_language(language))
    except (UnknownLocaleError, ValueError):
        return {}
    rule = locale.ordinal_form if ordinal else locale.plural_form
    numbers = _NUMBERS[:-1] if ordinal else _NUMBERS  # a fraction has no ordinal
    return {"other": [0.5]} | dict(map_reduce(numbers, rule))
