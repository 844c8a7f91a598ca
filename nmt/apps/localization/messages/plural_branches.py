"""The plural forms that one message needs in the target language: ICU's branches, and forms between bars."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from babel import Locale, UnknownLocaleError
from more_itertools import map_reduce

from nmt.base.languages import base_language, parse_tag
from nmt.base.text import Languages
from nmt.data.corpus.formats.plurals import PluralForms
from nmt.translation.protection.markup.icu import CATEGORIES, Choice, all_parts, arguments, parts

K = TypeVar("K", bound=Hashable)

NUMBERS = [*range(1, 101), 0]  # in the order in which they make good examples
LONGEST_FORM = 1000  # characters between bars
COUNT = re.compile(r":count\b|%count%|\{\{\s*count\s*\}\}|%?\{\s*(?:count|num|n)\s*\}|%\((?:count|counter|num|n)\)[ds]")
_INTEGER = re.compile(r"%'?[lz]*[diu]")
_BAR = re.compile(r"((?<!\s)\s*(?<!\|)\|(?!\|)\s*)")
_BOUND = r"\s*(?:[-+]?(?:\d+(?:\.\d+)?|Inf)|\*)\s*"
_RANGE = re.compile(rf"\s*(?:\{{{_BOUND}(?:,{_BOUND})*\}}|[\[\]]{_BOUND},{_BOUND}[\[\]])\s*")
_PLACEHOLDER = re.compile(r":\w+|%\w+%|\{[^{}]*\}")
_WORD = re.compile(r"[^\W\d_]+")


@dataclass(frozen=True)
class Form:
    text: str  # the source to translate
    examples: tuple[int, ...] = ()  # shown to the model in place of the count, so that it inflects for them
    prefix: str = ""  # an explicit range, which stays


@cache
def categories(language: str, kind: str) -> dict[str, list[int]]:
    """Each of CLDR's categories with those of `NUMBERS` that it serves. Empty for an unknown language."""
    tag = parse_tag(language)
    try:
        locale = Locale.parse("pt_PT" if tag and str(tag) == "pt-PT" else base_language(language))
    except (UnknownLocaleError, ValueError):
        return {}
    rule = locale.ordinal_form if kind == "selectordinal" else locale.plural_form
    served = map_reduce(NUMBERS, rule)
    return {name: served.get(name, []) for name in CATEGORIES if name in {*rule.tags, "other"}}


def needs_examples(language: str, kind: str = "plural") -> bool:
    """Where singular and plural are all there is, the words say enough, and a model does better with a placeholder."""
    return kind == "selectordinal" or sum(map(bool, categories(language, kind).values())) > 2


def counts_in(text: str) -> list[str]:
    """The placeholders that hold a plural form's number, as far as their names tell."""
    return COUNT.findall(text) or (_INTEGER.findall(text) if text.count("%") == 1 else [])


def shows_count(choice: Choice, branch: str) -> bool:
    """Whether the branch's text holds the number of the choice."""
    own = re.compile(rf"\{{\s*{re.escape(choice.name)}\s*(?:,.*)?\}}|\{{:xliff\d+\}}|\{{\{{.*\}}\}}")
    named = any(own.fullmatch(text) for text, inner in all_parts(branch) if not inner)
    return named or ("#", None) in parts(branch)


def icu_forms(choice: Choice, texts: dict[str, str], languages: Languages) -> dict[str, Form]:
    """The target's branches of a choice whose branches read `texts`, by selector."""
    ours, theirs = categories(languages.source, choice.kind), categories(languages.target, choice.kind)
    if not (choice.counts and ours and theirs):
        return {key: Form(text) for key, text in texts.items()}
    category = {number: name for name, numbers in ours.items() for number in numbers}

    def exact(number: int) -> str:
        return f"={number + choice.offset}"

    def selected(number: int) -> str:
        return next(key for key in (exact(number), category[number], "other") if key in texts)

    def is_general(key: str) -> bool:
        """Whether it says what `other` says, in other endings. "One file" will not do for 21."""
        alike = key in texts and arguments(texts[key]) == arguments(texts["other"])
        return alike and shows_count(choice, texts[key])

    forms = {key: Form(text) for key, text in texts.items() if key not in ours}
    chosen: dict[int, str] = {}
    for name, numbers in theirs.items():
        # A category of fractions or millions is nearest to that of 2.
        numbers = [number for number in numbers if exact(number) not in texts] or numbers or [2, 3, 4]
        if name not in forms or len(numbers) > 1:
            fits = is_general(name) or (max(numbers) == 1 and _inflects(texts.get(name, ""), texts["other"]))
            key, examples = _serving(numbers, selected, name if fits else None)
            forms[name] = Form(texts[key], examples)
            chosen |= dict.fromkeys(theirs[name], key)
    for key, numbers in map_reduce(NUMBERS, selected).items():
        if len(numbers) == 1 and key in ours and chosen.get(numbers[0]) != key and not is_general(key):
            forms[exact(numbers[0])] = Form(texts[key])
    return dict(sorted(forms.items(), key=lambda item: CATEGORIES.index(item[0]) if item[0] in CATEGORIES else -1))


def _serving(numbers: Sequence[int], selected: Callable[[int], K], preferred: K | None) -> tuple[K, tuple[int, ...]]:
    """The source's form for these numbers, and examples of it. It is the commonest, unless `preferred` serves any."""
    served = map_reduce(numbers, selected)
    key = preferred if preferred in served else max(served, key=lambda each: (len(served[each]), served[each] != [1]))
    return key, tuple(served[key][:4])


def split_bars(text: str) -> list[Form]:
    forms = _BAR.split(text.strip())[::2] if "|" in text else [text]
    prefixes = [found[0] if (found := _RANGE.match(form)) else "" for form in forms]
    return [Form(form[len(prefix) :], (), prefix) for form, prefix in zip(forms, prefixes, strict=True)]


def bar_of(text: str) -> str:
    return _BAR.split(text.strip())[1]


def bar_forms(text: str, languages: Languages) -> list[Form] | None:
    """The target's forms of a plural of Laravel, Symfony or vue-i18n. None if the text is none, like `Home | Shop`."""
    forms = split_bars(text)
    ranged, plain = [form for form in forms if form.prefix], [form.text for form in forms if not form.prefix]
    if len(forms) < 2 or not (ranged or _are_singular_and_plural(plain)):
        return None
    ours, theirs = PluralForms.of_language(languages.source), PluralForms.of_language(languages.target)
    laravel = ranged or re.search(r":count\b|%count%", text)
    vue = not laravel and (bar_of(text) != "|" or "{" in text or len(plain) > ours.count)
    zero = plain[:1] if vue and len(plain) == ours.count + 1 else []
    plain = plain[len(zero) :]
    # Unless it is given a rule, vue-i18n takes the first three forms for 0, 1 and the rest, in every language.
    if len(plain) != ours.count or not categories(languages.target, "plural") or (vue and theirs.count <= 2):
        return forms

    singular, plural = plain[ours.singular], plain[ours.plural]
    counted = Counter(_PLACEHOLDER.findall(plural))
    fits = counted <= Counter(_PLACEHOLDER.findall(singular)) if counted else vue or _inflects(singular, plural)
    groups = map_reduce(NUMBERS, theirs.forms.__getitem__).values()
    new = []
    for numbers in sorted(groups, key=lambda each: each[0]):
        numbers = [number for number in numbers if number] or numbers  # French has 0 with 1, and so has its text
        index, examples = _serving(
            numbers, ours.forms.__getitem__, ours.singular if fits and theirs.count > 1 else None
        )
        new.append(Form(plain[index], examples))
    if vue:
        return [Form(zero[0] if zero else plural, (0,)), *(form for form in new if form.examples != (0,))]
    if not counted and all(form.text != singular for form in new):
        new.append(Form(singular, (), "{1} "))  # last, as Laravel counts a form with a range among the others
    return [*ranged, *new]


def _are_singular_and_plural(forms: Sequence[str]) -> bool:
    if not all(0 < len(form) <= LONGEST_FORM and "\n" not in form for form in forms):
        return False
    if any(form.count("(") != form.count(")") or form.count("[") != form.count("]") for form in forms):
        return False  # alternatives in a usage line
    singular, plural = (set(_WORD.findall(_PLACEHOLDER.sub(" ", form).lower())) for form in forms[-2:])
    inflected = any(_same_stem(one, other) for one in singular - plural for other in plural - singular)
    return inflected or bool(COUNT.search(forms[-1]))


def _inflects(singular: str, plural: str) -> bool:
    """Whether only endings differ, as in `red apple|red apples`, so that no word says "one"."""
    one, other = _WORD.findall(singular), _WORD.findall(plural)
    return len(one) == len(other) and all(a == b or _same_stem(a, b) for a, b in zip(one, other, strict=True))


def _same_stem(one: str, other: str) -> bool:
    stem = max(3, len(one) - 2, len(other) - 3)
    return len(one) >= stem and one[:stem] == other[:stem]
