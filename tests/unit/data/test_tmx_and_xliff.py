"""TMX and XLIFF: inline codes, variants, states and encodings."""

from pathlib import Path

import pytest

from nmt.console.errors import NmtError
from nmt.data.corpus.formats import xml_syntax
from nmt.translation.protection.markup.protection import Protection
from tests.corpora import read, xliff, xliff2


def tmx(*variants, encoding="UTF-8"):
    inside = "".join(f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in variants)
    return f'<?xml version="1.0" encoding="{encoding}"?><tmx><body><tu>{inside}</tu></body></tmx>'.encode(encoding)


def units(*contents, **languages):
    return xliff("".join(f"<trans-unit>{content}</trans-unit>" for content in contents), **languages)


@pytest.mark.parametrize(
    ("segment", "expected"),
    [
        ('Tor<ph type="lb"/>zu', "Tor zu"),
        ("門<ph>&lt;br/&gt;</ph>開", "門 開"),
        ("Tor<ph>{0}</ph>zu", "Tor zu"),
        ("Tor.<ph>{0}</ph>Zu", "Tor. Zu"),
        ("(<ph>{0}</ph>Tor<ph>{1}</ph>)", "(Tor)"),
        ("門<ph>{0}</ph>を", "門を"),
        ("ปิด<ph>{0}</ph>ประตู", "ปิดประตู"),
        ('Garten<bpt i="1">&lt;a title="<sub>Hilfe</sub>"&gt;</bpt>tor<ept i="1">&lt;/a&gt;</ept>', "Gartentor"),
        ("das <hi>große</hi> Tor", "das große Tor"),
    ],
)
def test_codes_that_one_side_lacks_stay_out_and_part_only_words(segment, expected):
    assert read({"a.tmx": tmx(("en", "gate"), ("de", segment))}) == [("gate", expected)]
    assert read({"a.xlf": units(f"<source>gate</source><target>{segment}</target>")}) == [("gate", expected)]


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ('Hi <x id="a"/>, <x id="b"/> new', '<x id="b"/> neue, <x id="a"/>', ("Hi {1}, {2} new", "{2} neue, {1}")),
        ("<ph>%s</ph> of <ph>%d</ph>", "von <ph>%d</ph>: <ph>%s</ph>", ("{1} of {2}", "von {2}: {1}")),
        ('<ph x="1">a</ph> in {1}', '{1}: <ph x="1">b</ph>', ("{2} in {1}", "{1}: {2}")),
        ('<g id="7">a <x id="8"/></g>', '<g id="7"><x id="8"/> b</g>', ("<1>a {2}</1>", "<1>{2} b</1>")),
        ('<pc id="7">a</pc> <ph id="8"/>', '<pc id="7">b</pc>', ("<1>a</1>", "<1>b</1>")),
        ('<sc id="7"/>a<ec startRef="7"/>', '<sc id="7"/>b<ec startRef="7"/>', ("<1>a</1>", "<1>b</1>")),
        ('<bpt i="1" x="1"/>a<ept i="1"/>', '<bpt i="5" x="1"/>b<ept i="5"/>', ("<1>a</1>", "<1>b</1>")),
        ('<bx id="1" rid="r"/>a<ex id="2" rid="r"/>', '<bx id="1" rid="r"/>b', ("a", "b")),
        ('a <x id="1"/>', '<mrk mtype="seg" mid="1"><x id="1"/></mrk>', ("a {1}", "")),
    ],
)
def test_codes_are_the_same_placeholders_on_both_sides(source, target, expected):
    inside = f"<source>{source}</source><target>{target}</target>"
    assert read({"a.xlf": units(inside)}) == [expected]
    assert read({"a.xlf": xliff2(f"<unit><segment>{inside}</segment></unit>")}) == [expected]
    assert read({"a.tmx": tmx(("de", target), ("en", source))}) == [expected]
    assert not expected[1] or Protection().check(*expected).intact


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "UTF-16", "windows-1252"])
def test_the_declared_encoding_is_honoured(encoding):
    assert read({"a.tmx": tmx(("en", "close"), ("de", "schließen"), encoding=encoding)}) == [("close", "schließen")]


def test_each_of_the_closest_variants_gives_a_pair():
    unit = tmx(("de-CH", "Tor zue"), ("de", "Tor zu"), ("en", "Close"), ("fr", "Fermer"), ("de", "Zumachen"))
    assert read({"a.tmx": unit}) == [("Close", "Tor zu"), ("Close", "Zumachen")]


def test_a_memory_in_other_languages_names_them():
    with pytest.raises(NmtError, match="It has: en, fr"):
        read({"a.tmx": tmx(("en", "Close"), ("fr", "Fermer"))})


def test_an_unfinished_target_is_no_translation():
    unit = '<source>Close</source><target state="{}">Zu</target>'.format
    found = read({"a.xlf": units(unit("final"), unit("new"), unit("needs-review-translation"))})
    assert found == [("Close", "Zu"), ("Close", ""), ("Close", "")]


def test_a_file_in_the_other_direction_is_read_backwards():
    assert read({"a.xlf": units("<source>Zu</source><target>Close</target>", source="de", target="en")}) == [
        ("Close", "Zu")
    ]


def test_marked_sentences_are_paired_by_their_ids():
    mark = '<mrk mtype="seg" mid="{}">{}</mrk>'.format
    unit = (
        f"<source>One. Two.</source><seg-source>{mark(1, 'One.')} {mark(2, 'Two.')}</seg-source>"
        f"<target>{mark(2, 'Zwei.')} {mark(1, 'Eins.')}</target>"
    )
    assert read({"a.xlf": units(unit)}) == [("One.", "Eins."), ("Two.", "Zwei.")]
    assert read({"a.xlf": units(unit.replace("Zwei.", ""))}) == [("One.", "Eins."), ("Two.", "")]


def test_xml_that_is_edited_in_place_has_the_same_limit_of_depth():
    assert xml_syntax.parse(Path("a.xlf"), "<g>" * 100 + "</g>" * 100).name == "g"
    with pytest.raises(NmtError, match=r"a\.xlf: elements are nested deeper"):
        xml_syntax.parse(Path("a.xlf"), "<g>" * 5000 + "</g>" * 5000)
