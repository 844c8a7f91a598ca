"""Checks that a translation would work in its message's place: its syntax, placeholders, plural forms and tags.

The checks also apply to what a person wrote, who may reorder, reword and leave out more than a model may.
"""

import re
from collections import Counter
from collections.abc import Mapping

from nmt.apps.localization.messages.format_strings import ICU, JAVA, Syntax
from nmt.apps.localization.messages.plural_branches import bar_forms, categories, shows_count, split_bars
from nmt.base.text import Languages
from nmt.translation.protection.markup import icu
from nmt.translation.protection.markup.spans import find_pairs, find_spans

INLINE_CODE = re.compile(r"</?xliff\d+>|\{:xliff\d+\}")  # `<xliff0>` or `{:xliff1}`, which stand for XLIFF's elements
_ARGUMENT_NUMBER = re.compile(r"^%\d+\$")  # the `%2$` of `%2$s`


def malformation(text: str, syntaxes: Mapping[str, Syntax]) -> str | None:
    """Returns why the text is malformed, in words that complete "It is …", or None if it is well formed."""
    if ICU in syntaxes.values():
        try:
            list(icu.all_parts(text))
        except ValueError as error:
            return f"no valid ICU message: {error}"
        return None
    for flag, syntax in syntaxes.items():
        if syntax.arguments(text) is None:
            return f"no valid {flag} string"
    return None


def mismatch(source: str, translation: str, syntaxes: Mapping[str, Syntax], languages: Languages) -> str | None:
    """Returns how a well-formed translation would fail in its source's place, or None if it would work."""
    if ICU in syntaxes.values():
        same = icu.arguments(source) == icu.arguments(translation)
        forms_fit = _icu_fits(source, translation, languages)
    elif syntaxes:
        same = all(syntax.arguments(source) == syntax.arguments(translation) for syntax in syntaxes.values())
        forms_fit = True
    else:
        wanted, found = _placeholders(source), _placeholders(translation)
        same = wanted == found or ("|" in source and wanted.keys() == found.keys())
        forms_fit = _bars_fit(source, translation, languages)
    if not same:
        return "its translation would have other placeholders"
    if not forms_fit:
        return "its translation would have the wrong plural forms or branches"
    if JAVA in syntaxes.values() and _loses_apostrophes(translation) and not _loses_apostrophes(source):
        return "an apostrophe of its translation would not be doubled"
    # A form may be there more or less often than in the source, and so may its tags.
    repeats = ICU in syntaxes.values() or "|" in source
    wanted, found = _markup(source), _markup(translation)
    return None if wanted == found or (repeats and wanted.keys() == found.keys()) else "its markup would break"


def _markup(text: str) -> Counter[str]:
    """Counts the pairs of tags, and XLIFF's elements. A tag without an end may be a word, as in `<file>`."""
    spans = find_spans(re.sub("[{}]", " ", text))
    pairs = [spans[last].text for last in find_pairs(spans).values() if spans[last].kind == "tag"]
    return Counter([*pairs, *INLINE_CODE.findall(text)])


def _placeholders(text: str) -> Counter[str]:
    """Counts the placeholders of a text whose format is unknown. Only those with `%` count more than once."""
    forms = " ".join(form.text for form in split_bars(text))
    spans = find_spans(forms.replace("<", " "))  # those inside tags too
    names = Counter(_ARGUMENT_NUMBER.sub("%", span.text) for span in spans if span.kind == "placeholder")
    return Counter({name: count if name[0] == "%" else 1 for name, count in names.items()})


def _loses_apostrophes(text: str) -> bool:
    """Tells whether Java would drop an apostrophe of the text, as it is not doubled."""
    return any(match["prose"] not in (None, "''") for match in JAVA.find(text))


def _icu_fits(source: str, translation: str, languages: Languages) -> bool:
    """Tells whether every plural of the translation has the branches that the target language needs."""
    source_offsets = {(choice.name, choice.offset) for _, choice in icu.all_parts(source) if choice}
    plurals = [choice for _, choice in icu.all_parts(translation) if choice and choice.counts]
    for choice in plurals:
        # The numbers of each category, without those that have an exact branch such as `=1`.
        reached = {
            category: [number for number in numbers if f"={number + choice.offset}" not in choice.texts]
            for category, numbers in categories(languages.target, choice.kind).items()
        }
        own_branches = choice.texts.keys() - {"other"}
        left_to_other = [category for category, numbers in reached.items() if numbers and category not in own_branches]
        if len(left_to_other) > 1:
            return False
        if choice.offset and (choice.name, choice.offset) not in source_offsets:
            return False
        # Where `one` also serves 21, as in Russian, its branch must show the number if `other` does.
        one_serves_many = 21 in reached.get("one", ()) and "one" in choice.texts
        if (
            one_serves_many
            and shows_count(choice, choice.texts["other"])
            and not shows_count(choice, choice.texts["one"])
        ):
            return False
    return True


def _bars_fit(source: str, translation: str, languages: Languages) -> bool:
    """Tells whether the translation has as many forms between bars as the target language needs."""
    found = split_bars(translation)
    wanted = bar_forms(source, languages)
    if not wanted:  # it is no plural
        return len(found) == len(split_bars(source))
    without_range = sum(not form.prefix for form in found)
    if not all(form.text.strip() for form in found) and all(form.text.strip() for form in wanted):
        return False
    if all(form.prefix for form in wanted):
        return without_range == 0 or without_range == sum(map(bool, categories(languages.target, "plural").values()))
    return without_range == 0 or without_range >= sum(not form.prefix and form.examples != (0,) for form in wanted)
