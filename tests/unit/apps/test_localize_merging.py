"""What a person wrote is never lost."""

import json
import os
import random
import re
from xml.etree import ElementTree

import polib
import pytest

from nmt import NmtError
from tests.catalogues import Folder, entries, needs_gettext, po, unit
from tests.corpora import xliff, xliff2
from tests.scripted import scripted
from tests.support import run

WORDS = ["valve", "pump", "hose", "the", "café", "water", "open", "garden"]


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def write_po(rows, source):
    def entry(key, text, translation, unreviewed):
        start = "" if source else f"# On {key}\n" + "#, fuzzy\n" * unreviewed
        return f'{start}msgctxt "{key}"\nmsgid  "{text}"\nmsgstr "{translation}"\n'

    body = "\n".join(entry(*row) for row in rows)
    return po(body, "") if source else po(body + '\n#~ msgid "Old"\n#~ msgstr "Alt"\n')


def write_xliff(rows, source):
    def rest(translation, unreviewed):
        state = " state='needs-review-translation'" * unreviewed
        return f"<target{state}>{translation}</target>" * bool(translation)

    return xliff(
        "".join(f"\n  {unit(key, text, rest(*more) + '<note>N</note>')}<!-- c -->" for key, text, *more in rows)
    )


def write_xliff2(rows, source):
    def segment(text, translation, unreviewed):
        state = ' state="translated" subState="nmt:needs-review"' * unreviewed
        return (
            f"<segment{state}><source>{text}</source>{f'<target>{translation}</target>' * bool(translation)}</segment>"
        )

    return xliff2("".join(f'\n\t<unit id="{key}">{segment(*more)}</unit>' for key, *more in rows))


def write_json(rows, source):
    return json.dumps({key: text if source else done for key, text, done, _ in rows}, indent=2 if source else 3)


def read_xliff(text):
    units = (each for each in ElementTree.fromstring(text).iter() if each.tag.endswith("unit"))
    return {each.get("id"): each.findtext(".//{*}target") for each in units}


FORMATS = {
    "po": (write_po, lambda text: {each.msgctxt: each.msgstr for each in polib.pofile(text) if not each.obsolete}),
    "xlf": (write_xliff, read_xliff),
    "xliff": (write_xliff2, read_xliff),
    "json": (write_json, json.loads),
}


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("ending", FORMATS)
def test_filling_only_adds(folder, ending, seed):
    """The output's old characters are all still there, in order, and a second run changes nothing."""
    chance, (write, read) = random.Random(seed), FORMATS[ending]
    texts = {f"k{n}": f"{' '.join(chance.choices(WORDS, k=3))} {n}" for n in range(12)}
    wanted, present = (chance.sample(list(texts), chance.randint(1, 10)) for _ in range(2))
    own = {key: f"Hand {key}" for key in present if chance.random() < 0.7}
    unreviewed = {key for key in own if chance.random() < 0.4 and ending != "json"}
    before = write([(key, texts[key], own.get(key, ""), key in unreviewed) for key in present], False)
    before = chance.choice(["", "\ufeff"]) + before.replace("\n", newline := chance.choice(["\n", "\r\n"]))
    names = f"app.{ending}", f"de.{ending}"
    folder.write({names[0]: write([(key, texts[key], "", False) for key in wanted], True), names[1]: before})
    (folder.root / names[1]).chmod(mode := chance.choice([0o600, 0o640, 0o664, 0o755]))

    after = folder.fill(*names)
    rest = iter(after)
    assert all(character in rest for character in before)
    assert set(re.findall("\r?\n", after)) == {newline}
    assert (folder.root / names[1]).stat().st_mode & 0o777 == mode
    assert all(path.stat().st_mode & 0o777 & ~mode == 0 for path in folder.root.glob(".*"))
    known = wanted if ending == "json" else [*wanted, *present]
    expected = dict.fromkeys(present, "") | {key: f"«{texts[key]}»" for key in known} | own
    assert read(after.removeprefix("\ufeff")) == expected

    filled, first = folder.counts.get("filled", 0), folder.contents()
    folder.fill(*names)
    assert folder.contents() == first
    assert folder.counts.get("unreviewed", 0) == filled + len(unreviewed)
    assert folder.counts.get("translated", 0) == len(own.keys() & set(known) - unreviewed)

    redone = read(folder.fill(*names, scripted(lambda text: f"‹{text}›"), redo=True).removeprefix("\ufeff"))
    assert redone == expected | {key: f"‹{texts[key]}›" for key in known if key not in own or key in unreviewed}


@pytest.mark.parametrize("seed", range(30))
def test_a_json_translation_follows_its_source_through_any_change(folder, seed):
    """Keys and items are added, moved, reworded and removed, and a person edits some translations on the way."""
    chance, fresh = random.Random(seed), (f"Text {n}" for n in range(1000))
    source, by_hand = {"steps": [next(fresh) for _ in range(3)], "title": next(fresh)}, {}
    for _ in range(6):
        found = json.loads(folder.write({"en.json": source}).fill("en.json", "de.json"))
        assert all(text in [*found["steps"], found["title"]] for text in by_hand.values())
        current = [*source["steps"], source["title"]]
        assert folder.counts.get("translated", 0) <= len(by_hand.keys() & set(current))
        if folder.warnings or "outdated" in folder.counts:
            assert by_hand.keys() - set(current)  # only a person's translation is ever in the way
            return
        assert [*found["steps"], found["title"]] == [by_hand.get(text, f"«{text}»") for text in current]
        if chance.random() < 0.5:
            text = chance.choice(current)
            by_hand[text] = f"Hand {text}"
            folder.write({"de.json": folder.text("de.json").replace(f"«{text}»", by_hand[text])})
        steps, place = source["steps"], chance.randrange(len(source["steps"]))
        match chance.choice(["add", "add", "move", "reword", "remove", "title"]):
            case "add":
                steps.insert(place, next(fresh))
            case "move":
                chance.shuffle(steps)
            case "reword":
                steps[place] = next(fresh)
            case "remove" if len(steps) > 1:
                del steps[place]
            case _:
                source["title"] = next(fresh)


def test_a_persons_json_translation_of_a_changed_source(folder):
    folder.write({"en.json": {"a": "Delete", "b": "Delete it"}, "de.json": {"a": "Löschen", "b": "Weg damit"}})
    folder.fill("en.json", "de.json")
    for _ in range(2):
        folder.write({"en.json": {"a": "Keep", "b": "Keep it"}}).fill("en.json", "de.json")
        assert (folder.counts, folder.json("de.json")) == ({"outdated": 2}, {"a": "Löschen", "b": "Weg damit"})
    folder.write({"de.json": {"a": "Behalten", "b": "Weg damit"}}).fill("en.json", "de.json", redo=True)
    assert (folder.counts, folder.json("de.json")) == (
        {"translated": 1, "filled": 1},
        {"a": "Behalten", "b": "«Keep it»"},
    )
    assert '"replaced": "Weg damit"' in folder.text(".de.json.nmt")


def test_a_json_mark_follows_a_renamed_key_and_goes_with_its_line(folder):
    folder.write({"en.json": {"a": "One"}}).fill("en.json", "de.json")
    folder.write({"en.json": {"b": "One"}, "de.json": {"b": "«One»"}}).fill("en.json", "de.json")
    assert folder.counts == {"unreviewed": 1}
    folder.write({".de.json.nmt": folder.text(".de.json.nmt").splitlines()[0]}).fill("en.json", "de.json")
    assert folder.counts == {"translated": 1}
    with pytest.raises(NmtError, match="line 1: this is damaged"):
        folder.write({".de.json.nmt": "<<<<<<< HEAD"}).fill("en.json", "de.json")


def test_an_array_of_another_length_is_not_matched_by_place(folder):
    folder.write({"en.json": {"steps": ["Open", "Wait", "Close"]}, "de.json": (before := '{"steps": ["Auf", "Zu"]}')})
    assert folder.fill("en.json", "de.json") == before
    assert "'steps' is left untranslated" in folder.warnings
    folder.write({"de.json": '{"steps": ["Auf", null, "Zu"]}'})
    assert folder.fill("en.json", "de.json") == '{"steps": ["Auf", "«Wait»", "Zu"]}'


def test_items_are_matched_by_their_ids_and_renumbered(folder):
    def items(*rows):
        return [{"id": name, "step": step, "text": text} for step, (name, text) in enumerate(rows)]

    folder.write(
        {"en.json": items(("a", "Open"), ("b", "Wait"), ("c", "Close")), "de.json": items(("a", "Auf"), ("c", "Zu"))}
    )
    assert json.loads(folder.fill("en.json", "de.json")) == items(("a", "Auf"), ("b", "«Wait»"), ("c", "Zu"))


def test_an_xliff_source_is_renewed_only_where_no_translation_is_lost(folder):
    kept = unit("a", "Delete", "<target>Löschen</target>")
    folder.write(
        {
            "app.xlf": xliff(unit("a", "Keep") + unit("b", "New")),
            "de.xlf": xliff(kept + unit("b", "Old", "<note>N</note>")),
        }
    )
    filled = unit("b", "New", '<target state="needs-review-translation">«New»</target><note>N</note>')
    assert folder.fill("app.xlf", "de.xlf", redo=True) == xliff(kept + filled)
    assert folder.counts == {"filled": 1, "outdated": 1}


def test_new_xliff_units_keep_their_groups(folder):
    first, locked = (
        unit("a", "One", "<target>Eins</target>"),
        f'<group id="g" translate="no">{unit("b", "Two")}</group>',
    )
    folder.write({"app.xlf": xliff(f'<group id="h">{first}</group>{locked}'), "de.xlf": xliff(first)})
    assert folder.fill("app.xlf", "de.xlf") == xliff(locked + first)


def test_an_approved_target_is_not_redone(folder):
    text = xliff(unit("a", "One", '<target state="needs-review-translation">Eins</target>', ' approved="yes"'))
    assert folder.write({"de.xlf": text}).fill("de.xlf", redo=True) == text


@needs_gettext
def test_an_obsolete_entry_returns_with_its_translation(folder):
    gone = '#~ msgid "A"\n#~ msgstr "B"\n\n# Mine\n#~ msgctxt "c"\n#~ msgid "Rake"\n#~ msgstr ""\n#~ "Harken"\n'
    folder.write({"a.pot": 'msgctxt "c"\nmsgid "Rake"\nmsgstr ""\n', "de.po": po(gone)})
    assert folder.fill("a.pot", "de.po") == po(
        '#~ msgid "A"\n#~ msgstr "B"\n\n# Mine\nmsgctxt "c"\nmsgid "Rake"\nmsgstr ""\n"Harken"\n'
    )
    run("msgfmt", "-o", os.devnull, folder.root / "de.po")


def test_a_known_translation_is_used_but_never_an_unreviewed_one(folder):
    body = (
        entries(("Hose", "Schlauch"), ("%s pumps", "Pumpen"))
        + '\n#, fuzzy\n#| msgid "Old"\n'
        + entries(("Valve", "Guess"))
    )
    again = "".join(f'\nmsgctxt "x"\n{entries((text, ""))}' for text in ("Hose", "%s pumps", "Valve"))
    found = polib.pofile(folder.write({"de.po": po(body + again)}).fill("de.po"))
    assert [(each.msgstr, each.fuzzy) for each in found[3:]] == [
        ("Schlauch", True),
        ("«%s pumps»", True),
        ("«Valve»", True),
    ]
    assert '#, fuzzy\nmsgid "Valve"\nmsgstr "«Valve»"' in folder.fill("de.po", redo=True)


def test_the_inputs_translations_reach_an_output_that_lacks_them(folder):
    folder.write({"de.po": po(entries(("Hose", "Schlauch"))), "out.po": po(entries(("Hose", "")))})
    assert "Schlauch" in folder.fill("de.po", "out.po")


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_links_stay(folder, link):
    folder.write({"real.po": po(entries(("Cat", "")))})
    link(folder.root / "real.po", folder.root / "de.po")
    assert "«Cat»" in folder.fill("de.po")
    assert (folder.root / "de.po").samefile(folder.root / "real.po")


@pytest.mark.parametrize("before", [{"de.json": "{}"}, {}])
def test_an_edit_that_is_saved_meanwhile_stays(folder, before):
    def translate_slowly(text):
        folder.write({"de.json": '{"a": "Katze"}'})
        return text.upper()

    with pytest.raises(NmtError, match="changed while"):
        folder.write({"en.json": {"a": "Cat"}} | before).fill("en.json", "de.json", scripted(translate_slowly))
    assert (folder.json("de.json"), len(folder.contents())) == ({"a": "Katze"}, 2)


@pytest.mark.parametrize(
    ("locked", "output"), [("out/de.po", "out/de.po"), ("out", "out/new/de.po"), (None, "a.pot/de.po")]
)
def test_an_unwritable_output_is_found_before_the_model_is_loaded(nmt, folder, locked, output):
    before = folder.write({"a.pot": entries(("Cat", "")), "out/de.po": po("")}).contents()
    if locked:
        (folder.root / locked).chmod(0o555)
    result = nmt("localize", "no-model", "-i", folder.root / "a.pot", "-o", folder.root / output)
    assert (result.code, "cannot be written" in result.err, folder.contents()) == (1, True, before)
