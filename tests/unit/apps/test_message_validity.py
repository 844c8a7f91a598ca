"""What is written is valid and complete, or it is not written. gettext and ICU themselves judge what is valid."""

import os
import random
import re
import shutil
import subprocess

import polib
import pytest
from babel import Locale
from icu4py.messageformat import MessageFormat

from nmt import Translator
from nmt.apps.localization.filling import localize
from nmt.apps.localization.messages.format_strings import BY_FLAG
from nmt.apps.localization.messages.translating import Message, fault_of, translate_messages
from nmt.base.text import Languages
from nmt.search.request import Hypothesis
from nmt.translation.search_engine import SearchEngine
from tests.scripted import Characters, scripted

needs_gettext = pytest.mark.skipif(
    not (shutil.which("msgfmt") or os.environ.get("NMT_REQUIRE_GETTEXT")), reason="needs gettext"
)
PRINTF = ["%s %d", "%2$s %1$d %%", "%-8s %5.2f"]
DIRECTIVES = {  # the directives of a few messages in each format
    "c": [*PRINTF, "%.*s %lu %m", "%zu %'d"],
    "objc": ["%@ %d", "%2$@ %1$ld"],
    "python": ["%s %r %%", "%(a)s %(b).2f", "%*d %s"],
    "python-brace": ["{0} {1}", "{a.b} {c:>8} {{", "{a} }}"],
    "java": ["{0} {1}", "{1,number,integer} ''{0}''", "'{' {0} '}'"],
    "java-printf": ["%s %,d %n", "%2$s %1$tY", "%s %<s %%"],
    "csharp": ["{0} {1}", "{1,-8:N2} {0} {{"],
    "javascript": ["%s %j %%", "%d %s"],
    "scheme": ["~a ~s", "~a ~d ~%", "~10,2f ~~"],
    "lisp": ["~A ~D ~:P", "~{ ~a ~}", "~:[ ~; ~] ~a"],
    "elisp": [*PRINTF, "%S %c"],
    "librep": ["%s %S", "%2$s %1$d"],
    "ruby": ["%<a>s %<b>d", "%{a} %{b}", "%s %d %%", "%-8<a>s %<b>5.2f"],
    "sh": ["$a ${b}", "$first_name $b"],
    "awk": PRINTF,
    "lua": ["%s %q", "%d %5.2f %%"],
    "object-pascal": ["%s %d", "%1:s %0:d", "%-8s %*.*f"],
    "smalltalk": ["%1 %2 %%"],
    "qt": ["%1 %L2", "%2 %10"],
    "qt-plural": ["%n", "%Ln"],
    "kde": ["%1 %2", "%2 %1 %3"],
    "kde-kuit": ["<filename>%1</filename> %2", "%1 <nl/> %2"],
    "boost": ["%1% %2%", "%|1$-8| %2$s", "%s %d %%"],
    "tcl": [*PRINTF, "%ld %c"],
    "perl": [*PRINTF, "%vd %s"],
    "perl-brace": ["{a} {b_c}"],
    "php": [*PRINTF, "%'*10s %05d"],
    "gcc-internal": ["%qs %qD", "%< %s %> %wd", "%.*s %m"],
    "gfc-internal": ["%s %L", "%C %d"],
    "ycp": ["%1 %2 %%"],
    "go": ["%v %q", "%[2]d %[1]s %%", "%+v %6.2f"],
    "rust": ["{} {:?}", "{a} {b:>8} {{"],
    "c++": ["{} {:.2f}", "{1} {0}"],
    "d": ["%s %d", "%( %s %)"],
    "modula2": ["%s %u"],
    "ocaml": ["%s %Ld %!"],
    "sh-printf": ["%s %d"],
}
WORDS = ["the cat", "sees the dog", "near the", "house", "and waits", "for the"]
SIGNS = [*"%{}$~'<>|#&\\\n", "%s", "%1", "{0}", "~a", "$x", "''", "%%", "'{"]


def french(source):
    """With an elision, as that needs an apostrophe."""
    return "«" + source.replace("the ", "l'") + "»"


class Hostile(SearchEngine):
    """Each candidate is a translation or, as often, a spoiled one. Only constraints bind it, as they bind a model."""

    def __init__(self, seed, target):
        self.random, self.languages, self.vocab = random.Random(seed), Languages("en", target), Characters()

    def search(self, requests, options):
        return [[self._candidate(request) for _ in range(options.n_best)] for request in requests]

    def _candidate(self, request):
        source = self.vocab.decode(request.tokens)
        good, cut_off = french(source), self.random.random() < 0.05
        spoiled = [spoil(good, self.random), spoil(good, self.random), source, "", good + " encore" * 9]
        output = "CUT " + good if cut_off else self.random.choice([*spoiled, *[good] * 5])
        if request.constraints and not request.constraints.accepts(output):
            output = good
        return Hypothesis(self.vocab.encode([output])[0], -9.0, -1.0, cut_off=cut_off)


def spoil(text, chance):
    place, words = chance.randrange(len(text)), text.split(" ")
    return chance.choice(
        [
            text[:place] + chance.choice(SIGNS) + text[place:],
            text[:place] + text[place + 1 :],
            text[:place] + chance.choice("sdx12") + text[place + 1 :],
            " ".join(chance.sample(words, len(words))),
            " ".join([*words, chance.choice(words)]),
        ]
    )


def translate(text, *flags, translator=None, limit=None, hint="", **script):
    message = Message(text, frozenset(flags), limit, hint)
    return translate_messages(translator or scripted(**script), [message], {})[message]


def format_strings(chance, times):
    for name, examples in DIRECTIVES.items():
        for directives in examples * times:
            text = " ".join(f"{chance.choice(WORDS)} {each}" for each in directives.split())
            text = chance.choice(["", "", "\n"]) + text + chance.choice(["", " today.", "\n"])
            yield Message(text, frozenset({"po", f"{name}-format"}))


def msgfmt(pairs, path):
    """What it says against the translations."""
    catalogue = polib.POFile(wrapwidth=0)
    catalogue.metadata = {"Content-Type": "text/plain; charset=UTF-8"}
    for number, (message, text) in enumerate(pairs):
        flags = sorted(message.flags - {"po"})
        catalogue.append(polib.POEntry(msgctxt=str(number), msgid=message.text, msgstr=text, flags=flags))
    catalogue.save(path)
    done = subprocess.run(
        ["msgfmt", "-c", "-o", os.devnull, path], capture_output=True, text=True, env=os.environ | {"LC_ALL": "C"}
    )
    lines = path.read_text().splitlines()
    faults = [(int(line), fault) for line, fault in re.findall(r":(\d+): (?!warning)(.*)", done.stderr)]
    assert bool(faults) == bool(done.returncode), done.stderr
    return [(fault, lines[line - 2 : line + 1]) for line, fault in faults]


@needs_gettext
def test_msgfmt_accepts_every_format_whatever_the_model_writes(tmp_path):
    assert DIRECTIVES.keys() == BY_FLAG.keys()
    messages = list(format_strings(random.Random(1), 3))
    honest = translate_messages(scripted(french, target="fr"), messages, {})
    assert [(message, each.reason) for message, each in honest.items() if each.text is None] == []
    hostile = translate_messages(Translator(Hostile(1, "fr")), messages, {"beam": 3})
    written = [(message, each.text) for message, each in hostile.items() if each.text is not None]
    assert len(hostile) / 2 < len(written) < len(hostile)
    assert msgfmt([*written, *((message, each.text) for message, each in honest.items())], tmp_path / "fr.po") == []
    assert not [text for message, text in written if text == message.text or re.search("CUT|encore", text)]
    assert all(each.reason for each in hostile.values() if each.text is None)


@needs_gettext
def test_no_translation_that_msgfmt_refuses_is_reused(tmp_path):
    chance = random.Random(2)
    pairs = [(message, spoil(message.text.replace("the", "die"), chance)) for message in format_strings(chance, 40)]
    reused = [pair for pair in pairs if not fault_of(*pair, Languages("en", "de"))]
    assert len(reused) > len(pairs) / 4
    assert msgfmt(reused, tmp_path / "de.po") == []
    assert len(msgfmt(pairs, tmp_path / "de.po")) > len(pairs) / 10


def icu_message(chance, depth=0):
    """Branches say which they are, and whether they are meant for just one number."""
    name, parts = "nmk"[depth], [chance.choice([*WORDS, "it''s the {who}", "the '{'sign'}'", "<b>the {who}</b> is"])]
    if depth < 2 and (depth == 0 or chance.random() < 0.5):
        kind = chance.choice(["plural", "plural", "selectordinal", "select"])
        offset = "offset:1 " * (kind == "plural" and chance.random() < 0.3)
        branches = {"other": f"# things{name}"}
        if kind == "select":
            branches = {"x": f"exactly{name}", "other": f"things{name}"}
        elif kind == "plural":
            branches |= {"one": chance.choice([f"single{name}", f"# thing{name}"])}
            branches |= {"=0": f"exactly{name}"} if offset or chance.random() < 0.5 else {}
        rest = icu_message(chance, depth + 1)
        inner = [f"{key} {{{text} {rest}{chance.choice(['', '', ' {why}'])}}}" for key, text in branches.items()]
        parts = [*parts * chance.randrange(2), f"{{{name}, {kind}, {offset}{' '.join(inner)}}}"]
    return " ".join(parts)


@pytest.mark.parametrize("target", ["fr", "ru", "ja", "ar"])
def test_icu_says_the_same_with_a_translation_as_with_its_source(target):
    def said(pattern, language, values):
        text = MessageFormat(pattern, f"{language}@numbers=latn").format(values)
        return sorted(re.findall(r"-?\d+|(?:exactly|single)\w|WH[OY]|\{sign\}|it's|</?b>", text))

    chance = random.Random(target)
    messages = [Message(icu_message(chance)) for _ in range(12)]
    honest = translate_messages(scripted(french, target=target), messages, {})
    hostile = translate_messages(Translator(Hostile(3, target)), messages, {"beam": 4})
    assert [(message, each.reason) for message, each in honest.items() if each.text is None] == []
    for message, outcome in honest.items():
        for n, m in [(0, 1), (1, 21), (2, 2), (21, 0), (22, 22), (5, 101)]:
            values = {"n": n, "m": m, "who": "WHO", "why": "WHY"}
            values |= dict.fromkeys(re.findall(r"(\w), select,", message.text), "x" if n % 2 else "y")
            assert said(outcome.text, target, values) == said(message.text, "en", values)
        if "plural" in message.text:
            assert all(f" {name} {{" in outcome.text for name in Locale(target).plural_form.tags)
        if text := hostile[message].text:
            assert MessageFormat(text, target) and not re.search("CUT|encore", text)


def polish(source):
    if not (found := re.search(r"\d+", source)):
        return source.replace("files", "pliku")
    number = int(found[0])
    return f"Masz {number} plik" + {"one": "", "few": "i", "many": "ów"}[Locale("pl").plural_form(number)]


def test_the_model_inflects_for_each_form_of_a_catalogues_plural(tmp_path):
    (tmp_path / "a.pot").write_text('#, c-format\nmsgid "%d file"\nmsgid_plural "%d files"\nmsgstr[0] ""\n')
    (tmp_path / "en.json").write_text('{"n_one": "{{count}} file", "n_other": "{{count}} files"}')
    for source, output in [("a.pot", "pl.po"), ("en.json", "pl.json")]:
        localize(scripted(polish, target="pl"), tmp_path / source, tmp_path / output)
        assert re.findall(r"Masz (?:%d|{{count}}) (\w+)", (tmp_path / output).read_text())[:3] == [
            "plik",
            "pliki",
            "plików",
        ]


def test_the_model_inflects_for_a_number_of_each_category():
    found = translate("You have {n, plural, one {# file} other {# files}}", rewrite=polish, target="pl").text
    said = [MessageFormat(found, "pl").format({"n": n}) for n in (1, 23, 12)]
    assert said == ["Masz 1 plik", "Masz 23 pliki", "Masz 12 plików"]


def test_deep_choices_keep_their_keywords():
    text = "a cat"
    for level in range(25):
        text = f"{{v{level}, select, other {{{text}}}}}"
    assert translate(text).text == text.replace("a cat", "«a cat»")


@pytest.mark.parametrize(
    ("target", "source", "expected"),
    [
        ("de", "One lamp is on|Several lamps are on", "«One lamp is on»|«Several lamps are on»"),
        ("ja", "no lamps | one lamp | {count} lamps", "«no lamps» | «one lamp» | «{count} lamps»"),
        ("ro", "no lamps | one lamp | {n} lamps", "«no lamps» | «one lamp» | «{n} lamps» | «{n} lamps»"),
        ("ru", "{0} None|{1} One|[2,*] :count hats", "{0} «None»|{1} «One»|[2,*] «:count hats»"),
        ("ru", "{0} None|%count% hat|%count% hats", "{0} «None»|«%count% hat»|«%count% hats»|«%count% hats»"),
        ("ru", "One hat|:count hats", "«:count hats»|«:count hats»|«:count hats»"),
        ("pl", "One hat|:count hats", "«One hat»|«:count hats»|«:count hats»"),
        ("ja", "One hat|:count hats", "«:count hats»"),
        ("ru", "hat|hats", "«hat»|«hats»|«hats»"),
        ("ru", "One hat|Some hats", "«Some hats»|«Some hats»|«Some hats»|{1} «One hat»"),
        ("ru", "Home | Shop", "«Home» | «Shop»"),
    ],
)
def test_forms_between_bars(target, source, expected):
    assert translate(source, target=target).text == expected


@pytest.mark.parametrize(
    ("source", "read"),
    [
        (
            "The file could not be\nopened because it is\nlocked.",
            ["The file could not be opened because it is locked."],
        ),
        ("Restart the\n      Garden server.", ["Restart the Garden server."]),
        ("It ended.\nTry again,\nlater.\n\nBye", ["It ended.", "Try again, later.", "Bye"]),
        ("Steps:\n- open the\n  lid\n- close it\n1. done", ["Steps:", "open the lid", "close it", "done"]),
        ("red\ngreen\nblue", ["red", "green", "blue"]),
        ("Sign in\nSign up", ["Sign in", "Sign up"]),
        ("Name: unknown\nsize: large", ["Name: unknown", "size: large"]),
        ("Could not open the file\nCheck that it exists.", ["Could not open the file", "Check that it exists."]),
        (
            "  all   show those that\n          are hidden\n  few\tbe brief\n",
            ["all", "show those that are hidden", "few", "be brief"],
        ),
    ],
)
def test_a_wrapped_sentence_is_translated_whole_and_other_breaks_stay(source, read):
    translator = scripted(str.swapcase, target="tgt")
    assert translate(source, "po", translator=translator).text == source.swapcase()
    assert translator.engine.seen == read


def test_a_longer_translation_is_wrapped_to_the_same_width():
    found = translate(
        "one two three four\n  five six seven.", rewrite=lambda _: "eins zwei drei vier fünf sechs sieben acht."
    )
    assert found.text == "eins zwei drei\n  vier fünf sechs\n  sieben acht."


@pytest.mark.parametrize(
    ("reason", "sources"),
    [
        ("date or time", ["MMM d, yyyy", "h:mm a", "%B %-d, %Y", "%H:%M", "N j, Y, P", "Y-m-d", r"jS \o\f F"]),
        ("date or time", ["MMMM Do [at] HH:mm", "EEE, d 'of' MMM", "yyyyMMdd", "dddd", "g:i A"]),
        ("only a key", ["valve.open", "SETTINGS_TITLE", "menu_file_open", "valveOpen", "common:button.ok"]),
        ("no valid ICU", ["{n, plural, one {# cat} other {# cats}", "{n, plural, one {# cat}}"]),
        ("no valid ICU", ["{n, plural one {# cat} other {# cats}}", "{n, plural, uno {# cat} other {# cats}}"]),
        ("not in en", ["Impossible d'ouvrir la vanne, car le mot de passe que vous avez saisi n'est pas valable."]),
        ("branches", ["{n, plural, other {" * 12 + "a cat" + "}}" * 12]),
        ("longer than", ["word " * 5000]),
        ("", ["Add", "mass", "Yes", "May", "Day", "I am", "A", "m/s", "Date format", "Sa_ve", "e.g.", "iPhone"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_text_to_translate_stays_empty(reason, sources):
    for source in sources:
        outcome = translate(source, hint="date_format" * (source == "Date format"), target="ru")
        assert (outcome.text is None, reason in outcome.reason) == (bool(reason), True), source


def test_a_comment_settles_a_doubtful_date_format():
    assert translate("P").text == "«P»"
    assert translate("P", hint="Translators: a time format").text is None


@pytest.mark.parametrize(
    ("source", "output", "reason"),
    [
        ("Open the valve", "Open the valve", "copy"),
        ("Open the valve", "Ventil öffnenAUAUAUAUAU", "repeated"),
        ("Open the valve", "Ventil ⁇ffnen", "spell"),
        ("Ten percent done", "Zehn % fertig", "added a %"),
        ("The valve could not be opened because it is locked", "Das", "left most of it out"),
        ("The valve is locked", "La vanne est verrouillée et ne peut pas être ouverte maintenant", "did not write de"),
        ("OK", "OK", ""),
        ("Home Assistant", "Home Assistant", ""),
        ("Status", "Status", ""),
    ],
)
def test_an_output_that_is_no_translation_is_not_written(source, output, reason):
    outcome = translate(source, rewrite=lambda _: output)
    assert (outcome.text, reason in outcome.reason) == (None if reason else output, True)


def test_only_what_the_model_translated_has_a_score():
    assert (translate("https://example.com/a").score, translate("A cat").score) == (None, -0.7)


class Ranked(SearchEngine):
    languages, vocab = Languages("en", "de"), Characters()

    def __init__(self, *outputs):
        self.outputs, self.searches = outputs, []

    def search(self, requests, options):
        self.searches.append(len(requests))
        return [[Hypothesis(list(map(ord, each)), -1.0, -1.0) for each in self.outputs[: options.n_best]]] * len(
            requests
        )


@pytest.mark.parametrize(("limit", "expected"), [(None, "Einstellungen"), (8, "Optionen"), (5, "Setup"), (4, None)])
def test_the_best_candidate_within_the_limit_is_written(limit, expected):
    engine = Ranked("Einstellungen", "Settings", "Konfiguration", "Optionen", "Setup")
    assert translate("Settings", translator=Translator(engine), limit=limit).text == expected


def test_messages_of_all_formats_share_a_batch():
    messages = [Message(f"Cat {name}", frozenset({f"{name}-format"})) for name in ("ruby", "java", "lisp")]
    translate_messages(Translator(engine := Ranked("Katze")), messages, {})
    assert engine.searches == [3]


@pytest.mark.parametrize(
    ("flag", "source", "expected"),
    [
        ("java-format", "Open the {0} in the app", "«Open l''{0} in l''app»"),
        ("json", "Open the {n, number} in the app", "«Open l''{n, number} in l'app»"),
        ("json", "Open the {name} in the app", "«Open l’{name} in l'app»"),
        ("python-brace-format", "Open the {name}", "«Open l'{name}»"),
    ],
)
def test_an_apostrophe_never_starts_quoted_text(flag, source, expected):
    assert translate(source, flag, rewrite=french, target="fr").text == expected


FILES = "{n, plural, one {One file} other {# files}}"


@pytest.mark.parametrize(
    ("flag", "source", "good", "bad"),
    [
        ("c-format", "%s has %d", "%2$d у %1$s", "%d у %s"),
        ("c-format", "%-8s <file>", "%-12s <файл>, 5%%", "%-8s <файл>, 5%"),
        ("python-format", "%(a)s or %(b)s", "%(b)s, %(a)s, %(a)s", "%(a)s"),
        ("java-format", "{0} is shut", "{0} d''ore", "{0} d'ore"),
        ("po", "Done\n", "Готово\n", "Готово"),
        ("json", "<a title='Go'>{x}</a>", "<a title='Да'>{x}</a>", "<a title='Да'>{x}"),
        ("json", "GitHub", "GitHub", " "),
        ("json", "Open the file", "Открыть файл", "Open the file"),
        ("xliff", "A {:xliff0} b", "{:xliff0} б", "б"),
        ("json", FILES, "{n, plural, one {# а} few {# б} other {# в}}", "{n, plural, one {# а} other {# в}}"),
        ("json", FILES, "Файлов: {n}", "{n, plural, one {а} few {# б} many {# в} other {# г}}"),
        ("json", "One hat|:count hats", ":count а|:count б|:count в", ":count а|:count б"),
        ("json", "{0} No hat|[1,*] Hats", "{0} а|{1} б|[2,*] в", "а"),
    ],
)
def test_a_persons_translation_need_only_be_valid(flag, source, good, bad):
    message, languages = Message(source, frozenset({flag})), Languages("en", "ru")
    assert fault_of(message, good, languages) is None
    assert fault_of(message, bad, languages)
