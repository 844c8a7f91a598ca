"""What a message's format asks of any translation. A person may reorder, reword and leave out more than a model."""

import re
from collections import Counter
from collections.abc import Mapping

from nmt.apps.localization.messages.format_strings import ICU, JAVA, Syntax
from nmt.apps.localization.messages.plural_branches import bar_forms, categories, shows_count, split_bars
from nmt.base.text import Languages
from nmt.translation.protection.markup import icu
from nmt.translation.protection.markup.spans import find_pairs, find_spans

INLINE_CODE = re.compile(r"</?xliff\d+>|\{:xliff\d+\}")


def malformation(text: str, syntaxes: Mapping[str, Syntax]) -> str | None:
    """Completes "It is …"."""
    if ICU in syntaxes.values():
        try:
            list(icu.all_parts(text))
        except ValueError as error:
            return f"no valid ICU message: {error}"
        return None
    return next(
        (f"no valid {flag} string" for flag, syntax in syntaxes.items() if syntax.arguments(text) is None), None
    )


def mismatch(source: str, translation: str, syntaxes: Mapping[str, Syntax], languages: Languages) -> str | None:
    """How a well-formed translation would fail in its source's place."""
    if ICU in syntaxes.values():
        same, forms = icu.arguments(source) == icu.arguments(translation), _icu_fits(source, translation, languages)
    elif syntaxes:
        same, forms = all(each.arguments(source) == each.arguments(translation) for each in syntaxes.values()), True
    else:
        wanted, found = _placeholders(source), _placeholders(translation)
        same = wanted == found or ("|" in source and wanted.keys() == found.keys())
        forms = _bars_fit(source, translation, languages)
    if not same:
        return "its translation would have other placeholders"
    if not forms:
        return "its translation would have the wrong plural forms or branches"
    if JAVA in syntaxes.values() and _loses_apostrophes(translation) and not _loses_apostrophes(source):
        return "an apostrophe of its translation would not be doubled"
    # A form may be there more or less often than in the source, and so may its tags.
    repeats = ICU in syntaxes.values() or "|" in source
    ours, theirs = _markup(source), _markup(translation)
    return None if ours == theirs or (repeats and ours.keys() == theirs.keys()) else "its markup would break"


def _markup(text: str) -> Counter[str]:
    """A tag without an end may be a word, as in `<file>`."""
    spans = find_spans(re.sub("[{}]", " ", text))
    pairs = [spans[last].text for last in find_pairs(spans).values() if spans[last].kind == "tag"]
    return Counter([*pairs, *INLINE_CODE.findall(text)])


def _placeholders(text: str) -> Counter[str]:
    forms = " ".join(form.text for form in split_bars(text))
    spans = find_spans(forms.replace("<", " "))  # those inside tags too
    names = Counter(re.sub(r"^%\d+\$", "%", span.text) for span in spans if span.kind == "placeholder")
    return Counter({name: n if name[0] == "%" else 1 for name, n in names.items()})


def _loses_apostrophes(text: str) -> bool:
    return any(match["prose"] not in (None, "''") for match in JAVA.find(text))


def _icu_fits(source: str, translation: str, languages: Languages) -> bool:
    ours, theirs = ([choice for _, choice in icu.all_parts(text) if choice] for text in (source, translation))
    offsets = {(choice.name, choice.offset) for choice in ours}
    for choice in (each for each in theirs if each.counts):
        served = categories(languages.target, choice.kind)
        reached = {
            name: [number for number in numbers if f"={number + choice.offset}" not in choice.texts]
            for name, numbers in served.items()
        }
        own = choice.texts.keys() - {"other"}
        left_to_other = [name for name, numbers in reached.items() if numbers and name not in own]
        if len(left_to_other) > 1 or ((choice.name, choice.offset) not in offsets and choice.offset):
            return False
        if 21 in reached.get("one", ()) and "one" in choice.texts:
            one, other = (shows_count(choice, choice.texts[name]) for name in ("one", "other"))
            if other and not one:
                return False
    return True


def _bars_fit(source: str, translation: str, languages: Languages) -> bool:
    found = split_bars(translation)
    if not (wanted := bar_forms(source, languages)):
        return len(found) == len(split_bars(source))
    plain = sum(not form.prefix for form in found)
    if not all(form.text.strip() for form in found) and all(form.text.strip() for form in wanted):
        return False
    if all(form.prefix for form in wanted):
        return plain == 0 or plain == sum(map(bool, categories(languages.target, "plural").values()))
    return plain == 0 or plain >= sum(not form.prefix and form.examples != (0,) for form in wanted)
