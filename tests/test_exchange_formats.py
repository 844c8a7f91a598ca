"""TMX and XLIFF: inline codes, variants, states and encodings."""

from pathlib import Path

import pytest

from nmt.console.errors import NmtError
from nmt.corpus.formats import xml_syntax
from tests.corpora import read, xliff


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
def test_codes_stay_out_of_the_sentence_and_part_only_words(segment, expected):
    assert read({"a.tmx": tmx(("en", "gate"), ("de", segment))}) == [("gate", expected)]
    assert read({"a.xlf": units(f"<source>gate</source><target>{segment}</target>")}) == [("gate", expected)]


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


def test_xml_that_is_edited_in_place_has_the_same_limit_of_depth():
    assert xml_syntax.parse(Path("a.xlf"), "<g>" * 100 + "</g>" * 100).name == "g"
    with pytest.raises(NmtError, match=r"a\.xlf: elements are nested deeper"):
        xml_syntax.parse(Path("a.xlf"), "<g>" * 5000 + "</g>" * 5000)
