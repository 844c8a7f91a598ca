"""TMX and XLIFF."""

import pytest

from nmt.base.errors import NmtError
from tests.corpora import PAIRS, as_xliff, own, read, xliff, xliff2


def tmx(*units):
    variant = '<tuv xml:lang="{}"><note>no text</note><seg>{}</seg></tuv>'.format
    body = "".join(f"<tu>{''.join(variant(*each) for each in unit)}</tu>" for unit in units)
    return f"<tmx><body>{body}</body></tmx>"


@pytest.mark.parametrize(
    ("segment", "text"),
    [
        ('One<ph type="lb"/>two', "One two"),
        ('一<ph type="lb"/>二', "一 二"),
        ("(a)<ph>&lt;br/&gt;</ph>(b)", "(a) (b)"),
        ('One.<ph x="1"/>Two<ph x="2"/>.', "One. Two."),
        ('一<ph x="1"/>二', "一二"),
        ('A <bpt i="1">{\\b </bpt>bold<ept i="1">}</ept>er word', "A bolder word"),
        ('See <ph>&lt;img alt="<sub>A cat</sub>"&gt;</ph> here', "See here"),
        ('<it pos="begin">&lt;i&gt;</it>A <hi>red <ph>\\x</ph></hi>one', "A red one"),
    ],
)
def test_native_code_stays_out_of_the_sentence(segment, text):
    assert read({"a.tmx": tmx([("en", segment), ("de", "x")])}) == [(text, "x")]


def test_variants_in_one_language_are_alternatives():
    text = tmx([("en", "a"), ("de", "b"), ("de", "c")], [("en-US", "d"), ("en-GB", "e"), ("de-AT", "f"), ("de", "g")])
    found = own({"train.tmx": text, "val.tmx": text, "test.tmx": text})
    assert found.train == [("a", "b"), ("a", "c"), ("d", "g")]
    assert found.test == [("a", "b", "c"), ("d", "g", "")]
    with pytest.raises(NmtError, match="It has: en, fr"):
        read({"a.tmx": tmx([("en", "a"), ("fr", "b")])})


def test_xliff_1():
    unit = '<trans-unit id="u"><source>{}</source>{}</trans-unit>'.format
    marked = '<mrk mtype="seg" mid="{}">{}</mrk>'.format
    units = [
        unit('A <g id="1">b</g><x id="2" ctype="lb"/>c', '<target state="final">D <mrk mtype="term">e</mrk></target>'),
        unit("guess", "<alt-trans><source>x</source><target>y</target></alt-trans><note>z</note>"),
        unit("copy", '<target state="needs-translation">copy</target>'),
        '<group translate="no">' + unit("code", "<target>code</target>") * 2 + "</group>",
        unit(
            "F. G.",
            f"<seg-source>{marked(1, 'F.')} {marked(2, 'G.')}</seg-source>"
            f"<target>{marked(2, 'I.')}{marked(1, 'H.')}</target>",
        ),
    ]
    assert read({"a.xlf": xliff("".join(units))}) == [
        ("A b c", "D e"),
        ("guess", ""),
        ("copy", ""),
        ("F.", "H."),
        ("G.", "I."),
    ]


def test_xliff_2():
    units = """<group id="g"><unit id="1"><originalData><data id="d">&lt;br&gt;</data></originalData>
        <segment state="final"><source>A <pc id="1">b</pc><ph id="2" subType="xlf:lb"/>(c)</source>
        <target>D</target></segment>
        <ignorable><source> </source></ignorable>
        <segment state="initial"><source>E</source><target>E</target></segment>
        <segment><source>F</source><target>G</target></segment></unit></group>
        <unit id="2" translate="no"><segment><source>H</source><target>H</target></segment></unit>"""
    assert read({"a.xlf": xliff2(units)}) == [("A b (c)", "D"), ("E", ""), ("F", "G")]


def test_xliff_files_are_read_by_their_languages(capsys):
    files = {"a.xlf": as_xliff([(t, s) for s, t in PAIRS], "de-DE", "en"), "b.xlf": as_xliff(PAIRS, "en", "fr")}
    assert read(files | {"messages.fr.xlf": as_xliff(PAIRS, "en", "")}) == PAIRS
    assert "b.xlf: it translates en into fr" in capsys.readouterr().err
