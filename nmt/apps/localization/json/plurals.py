"""Plural forms in JSON: i18next's `file_one`, `place_ordinal_two` and the older `file_plural`, or plain `one`."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from babel import Locale, UnknownLocaleError
from more_itertools import map_reduce

from nmt.apps.localization.json.syntax import Member, Value
from nmt.apps.localization.messages.plural_branches import NUMBERS, categories
from nmt.base.languages import base_language
from nmt.data.corpus.formats.plurals import PluralForms
from nmt.translation.protection.markup.icu import CATEGORIES
from nmt.translation.protection.markup.spans import find_spans

_FORM = re.compile(rf"(.*_|)({'|'.join(CATEGORIES)})", re.DOTALL)
_NUMBERS = (*range(1, 201), 0, 1_000_000, 1.5)


@dataclass(frozen=True, eq=False)
class PluralText(Value):
    """The source's string to translate for one of the target's forms."""

    form: str = ""
    numbers: tuple[int, ...] = ()  # that it serves


def with_forms(value: Value, source: str, target: str) -> Value:
    """With the target language's forms in place of the source's, each holding the text to translate for it."""
    if not value.members:
        return value
    members = [member._replace(value=with_forms(member.value, source, target)) for member in value.members]
    texts = {str(member.key): member for member in members if member.value.text}
    matches = [(match, member) for key, member in texts.items() if (match := _FORM.fullmatch(key))]
    replaced: dict[str | int, list[Member]] = {}
    for stem, found in map_reduce(matches, lambda pair: pair[0][1], lambda pair: (pair[0][2], pair[1])).items():
        forms, ordinal = dict(found), stem.endswith("_ordinal_")
        theirs, ours = _numbers(source, ordinal), _numbers(target, ordinal)
        if "other" in forms and ours and _is_plural(forms, theirs, among=len(members) * (not stem)):
            replaced |= {member.key: [] for member in forms.values()}
            replaced[found[0][1].key] = list(_named(stem, forms, theirs, ours, target))
    for key, singular in texts.items():
        plural = texts.get(f"{key}_plural")
        if plural and _has_count(plural) and (rule := PluralForms.of_language(target)).count != 2:
            replaced |= {key: list(_numbered(singular, plural, rule)), plural.key: []}
    return value.holding([each for member in members for each in replaced.get(member.key, [member])])


def _is_plural(forms: dict[str, Member], categories: dict[str, list[float]], among: int) -> bool:
    """Not so `gender_other`, or `step_one` beside `step_two`."""
    if among > len(forms):
        return False
    return _has_count(forms["other"]) or ("one" in forms and forms.keys() <= {"zero", *categories})


def _named(
    stem: str, forms: dict[str, Member], theirs: dict[str, list[float]], ours: dict[str, list[float]], target: str
) -> Iterator[Member]:
    other, named = forms["other"], {number: name for name, numbers in theirs.items() for number in numbers}
    named |= {0: "zero"} if "zero" in forms else {}  # i18next has it for any language
    ordinal = stem.endswith("_ordinal_")
    for category in CATEGORIES:
        if numbers := ours.get(category) or ([0] if category == "zero" and category in forms else []):
            names = [named.get(number, "other") for number in numbers]
            model = other if category == "other" else forms.get(names[0], other)
            if len(set(names)) > 1 and not _is_general(model, other):
                model = other
            served = [] if ordinal else categories(target, "plural").get(category, [])
            yield _member(stem + category, forms.get(category, other), model, "ordinal " * ordinal + category, served)


def _numbered(singular: Member, plural: Member, rule: PluralForms) -> Iterator[Member]:
    """Where a language has not two forms, `file` and `file_plural` become `file_0`, `file_1` and so on."""
    for index, numbers in sorted(map_reduce(NUMBERS, rule.forms.__getitem__).items()):
        fits = numbers == [1] or (1 in numbers and rule.count > 1 and _is_general(singular, plural))
        yield _member(f"{singular.key}_{index}", plural, singular if fits else plural, str(index), numbers)


def _member(key: str, like: Member, model: Member, form: str, numbers: Sequence[int]) -> Member:
    colon = like.head[like.head.rindex('"') + 1 :]
    head = like.head if like.key == key else json.dumps(key, ensure_ascii=False) + colon
    return Member(key, head, PluralText(model.value.opening, model.value.text, form=form, numbers=tuple(numbers)))


def _has_count(member: Member) -> bool:
    return bool(re.search(r"\{\s*count\b", member.value.text))


def _is_general(model: Member, other: Member) -> bool:
    """ "One file" will not do for a form that also serves 21, as in Russian."""
    ours, theirs = ({span.text for span in find_spans(each.value.text)} for each in (model, other))
    return ours >= theirs


@cache
def _numbers(language: str, ordinal: bool) -> dict[str, list[float]]:
    """Examples of each category; nothing for an unknown language."""
    try:
        locale = Locale.parse(base_language(language))
    except (UnknownLocaleError, ValueError):
        return {}
    rule = locale.ordinal_form if ordinal else locale.plural_form
    return {"other": [0.5]} | dict(map_reduce(_NUMBERS[: -1 if ordinal else None], rule))
