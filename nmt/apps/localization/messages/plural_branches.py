"""Works out which plural forms a message needs in the target language, and which source text each is made from.

English has two forms, as in `one {# file} other {# files}`. Russian has `one` for 1, 21, 31, `few` for 2, 3, 4, and
`many` for 5 to 20. Each target form is made from the source form that serves the same numbers, and the model sees
one of those numbers in place of the count: `2 files` for `few`, and `5 files` for `many`. So it inflects the words.

This is done for the branches of ICU's choices, and for forms between bars, as in `one file|:count files`.
"""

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
# A placeholder whose name says that it is the count: `:count`, `%count%`, `{{count}}`, `{n}` or `%(num)d`
COUNT = re.compile(r":count\b|%count%|\{\{\s*count\s*\}\}|%?\{\s*(?:count|num|n)\s*\}|%\((?:count|counter|num|n)\)[ds]")
_INTEGER = re.compile(r"%'?[lz]*[diu]")  # `%d` or `%lu`
_BAR = re.compile(r"((?<!\s)\s*(?<!\|)\|(?!\|)\s*)")  # a single `|`, with the spaces around it
_BOUND = r"\s*(?:[-+]?(?:\d+(?:\.\d+)?|Inf)|\*)\s*"  # `2`, `Inf` or `*`
# The numbers that a form states for itself, in Laravel and Symfony: `{0}` or `[2,*]`
_RANGE = re.compile(rf"\s*(?:\{{{_BOUND}(?:,{_BOUND})*\}}|[\[\]]{_BOUND},{_BOUND}[\[\]])\s*")
_PLACEHOLDER = re.compile(r":\w+|%\w+%|\{[^{}]*\}")  # `:name`, `%name%` or `{name}`
_LARAVEL_COUNT = re.compile(r":count\b|%count%")
_WORD = re.compile(r"[^\W\d_]+")


@dataclass(frozen=True)
class Form:
    """One plural form of the target language, before it is translated."""

    text: str  # the source to translate
    examples: tuple[int, ...] = ()  # shown to the model in place of the count, so that it inflects for them
    prefix: str = ""  # an explicit range such as `[2,*] `, which is not translated


@cache
def categories(language: str, kind: str) -> dict[str, list[int]]:
    """Returns the language's plural categories in CLDR, each with those of `NUMBERS` that it serves.

    `kind` is `plural` or `selectordinal`. An unknown language has no categories.
    """
    tag = parse_tag(language)
    try:
        locale = Locale.parse("pt_PT" if tag and str(tag) == "pt-PT" else base_language(language))
    except (UnknownLocaleError, ValueError):
        return {}
    rule = locale.ordinal_form if kind == "selectordinal" else locale.plural_form
    served = map_reduce(NUMBERS, rule)
    return {name: served.get(name, []) for name in CATEGORIES if name in {*rule.tags, "other"}}


def needs_examples(language: str, kind: str = "plural") -> bool:
    """Tells whether the model must see a number to choose the right endings.

    Where singular and plural are all there is, the words say enough, and a model does better with a placeholder.
    """
    return kind == "selectordinal" or sum(map(bool, categories(language, kind).values())) > 2


def counts_in(text: str) -> list[str]:
    """Returns the placeholders that hold a plural form's number, as far as their names tell."""
    return COUNT.findall(text) or (_INTEGER.findall(text) if text.count("%") == 1 else [])


def shows_count(choice: Choice, branch: str) -> bool:
    """Tells whether a branch's text shows the number of its choice, as `#` or as an argument."""
    own = re.compile(rf"\{{\s*{re.escape(choice.name)}\s*(?:,.*)?\}}|\{{:xliff\d+\}}|\{{\{{.*\}}\}}")
    named = any(own.fullmatch(text) for text, inner in all_parts(branch) if not inner)
    return named or ("#", None) in parts(branch)


def icu_forms(choice: Choice, texts: dict[str, str], languages: Languages) -> dict[str, Form]:
    """Returns the branches that a choice needs in the target language, by selector. `texts` are the source's."""
    source_categories = categories(languages.source, choice.kind)
    target_categories = categories(languages.target, choice.kind)
    if not (choice.counts and source_categories and target_categories):
        return {key: Form(text) for key, text in texts.items()}
    category_of = {number: name for name, numbers in source_categories.items() for number in numbers}

    def exact(number: int) -> str:
        return f"={number + choice.offset}"

    def source_branch(number: int) -> str:
        """Returns the selector of the source's branch that ICU would pick for this number."""
        return next(key for key in (exact(number), category_of[number], "other") if key in texts)

    def is_general(key: str) -> bool:
        """Tells whether a branch says what `other` says, with other endings. "One file" will not do for 21."""
        alike = key in texts and arguments(texts[key]) == arguments(texts["other"])
        return alike and shows_count(choice, texts[key])

    # Branches that are no category of the source language, such as `=0`, stay.
    forms = {key: Form(text) for key, text in texts.items() if key not in source_categories}

    # Each category of the target language gets a branch.
    made_from: dict[int, str] = {}  # for a number, the source's branch from which its target branch is made
    for name, served in target_categories.items():
        # A category of fractions or millions serves none of `NUMBERS`, and is nearest to that of 2.
        numbers = [number for number in served if exact(number) not in texts] or served or [2, 3, 4]
        if name not in forms or len(numbers) > 1:
            fits = is_general(name) or (max(numbers) == 1 and _inflects(texts.get(name, ""), texts["other"]))
            key, examples = _source_form(numbers, source_branch, preferred=name if fits else None)
            forms[name] = Form(texts[key], examples)
            made_from |= dict.fromkeys(served, key)

    # A wording for one number alone, such as "One file", would be lost if no category took it. It becomes `=1`.
    for key, numbers in map_reduce(NUMBERS, source_branch).items():
        if len(numbers) == 1 and key in source_categories and made_from.get(numbers[0]) != key and not is_general(key):
            forms[exact(numbers[0])] = Form(texts[key])
    return dict(sorted(forms.items(), key=lambda item: CATEGORIES.index(item[0]) if item[0] in CATEGORIES else -1))


def _source_form(numbers: Sequence[int], form_of: Callable[[int], K], preferred: K | None) -> tuple[K, tuple[int, ...]]:
    """Returns the source's form from which to make the target's form for `numbers`, and examples of those.

    It is `preferred` if that serves any of the numbers, and otherwise the form that serves most of them.
    """
    served = map_reduce(numbers, form_of)
    key = preferred if preferred in served else max(served, key=lambda form: (len(served[form]), served[form] != [1]))
    return key, tuple(served[key][:4])


def split_bars(text: str) -> list[Form]:
    """Cuts a text at its bars, and takes the range off each form that has one."""
    forms = []
    for form in _BAR.split(text.strip())[::2] if "|" in text else [text]:
        stated_range = _RANGE.match(form)
        prefix = stated_range[0] if stated_range else ""
        forms.append(Form(form[len(prefix) :], (), prefix))
    return forms


def bar_of(text: str) -> str:
    """Returns the text's first bar, with the spaces around it."""
    return _BAR.split(text.strip())[1]


def bar_forms(text: str, languages: Languages) -> list[Form] | None:
    """Returns the forms that a plural of Laravel, Symfony or vue-i18n needs in the target language.

    Returns None if the text is no plural, like `Home | Shop`.
    """
    forms = split_bars(text)
    ranged = [form for form in forms if form.prefix]
    plain = [form.text for form in forms if not form.prefix]
    if len(forms) < 2 or not (ranged or _are_singular_and_plural(plain)):
        return None
    source_rule, target_rule = PluralForms.of_language(languages.source), PluralForms.of_language(languages.target)
    is_laravel = ranged or _LARAVEL_COUNT.search(text)
    is_vue = not is_laravel and (bar_of(text) != "|" or "{" in text or len(plain) > source_rule.count)
    zero = plain[:1] if is_vue and len(plain) == source_rule.count + 1 else []  # as in `no files | a file | {n} files`
    plain = plain[len(zero) :]
    if len(plain) != source_rule.count or not categories(languages.target, "plural"):
        return forms
    # Unless it is given a rule, vue-i18n takes the first three forms for 0, 1 and the rest, in every language.
    if is_vue and target_rule.count <= 2:
        return forms

    singular, plural = plain[source_rule.singular], plain[source_rule.plural]
    placeholders = Counter(_PLACEHOLDER.findall(plural))
    if placeholders:
        singular_is_general = placeholders <= Counter(_PLACEHOLDER.findall(singular))
    else:
        singular_is_general = is_vue or _inflects(singular, plural)
    preferred = source_rule.singular if singular_is_general and target_rule.count > 1 else None
    new = []
    for served in sorted(map_reduce(NUMBERS, target_rule.forms.__getitem__).values(), key=lambda numbers: numbers[0]):
        numbers = [number for number in served if number] or served  # French has 0 with 1, and takes the text of 1
        index, examples = _source_form(numbers, source_rule.forms.__getitem__, preferred)
        new.append(Form(plain[index], examples))
    if is_vue:
        return [Form(zero[0] if zero else plural, (0,)), *(form for form in new if form.examples != (0,))]
    if not placeholders and all(form.text != singular for form in new):
        new.append(Form(singular, (), "{1} "))  # last, as Laravel counts a form with a range among the others
    return [*ranged, *new]


def _are_singular_and_plural(forms: Sequence[str]) -> bool:
    """Tells whether the last two forms differ in a word's ending, or the last one shows a count."""
    if not all(0 < len(form) <= LONGEST_FORM and "\n" not in form for form in forms):
        return False
    if any(form.count("(") != form.count(")") or form.count("[") != form.count("]") for form in forms):
        return False  # alternatives in a usage line
    singular, plural = (set(_WORD.findall(_PLACEHOLDER.sub(" ", form).lower())) for form in forms[-2:])
    inflected = any(_same_stem(one, other) for one in singular - plural for other in plural - singular)
    return inflected or bool(COUNT.search(forms[-1]))


def _inflects(singular: str, plural: str) -> bool:
    """Tells whether only endings differ, as in `red apple|red apples`, so that no word says "one"."""
    singular_words, plural_words = _WORD.findall(singular), _WORD.findall(plural)
    if len(singular_words) != len(plural_words):
        return False
    return all(one == other or _same_stem(one, other) for one, other in zip(singular_words, plural_words, strict=True))


def _same_stem(one: str, other: str) -> bool:
    """Tells whether two words differ at most in their last few letters."""
    stem = max(3, len(one) - 2, len(other) - 3)
    return len(one) >= stem and one[:stem] == other[:stem]
