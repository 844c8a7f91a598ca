"""What a reader must see as it stands: paths, options, identifiers, keys and symbols.

Unlike a placeholder, a literal is told from prose only by its looks, and no program breaks without it. So a
translation must keep those of its source, and may have others. A `prose` here has a NUL for each character of a span.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

import regex

from nmt.translation.protection.markup.spans import IN_WORD, Kind, Span, mask_spans

CODE = ("option", "path", "identifier", "keys")  # the kinds of which no part is a word

_W = "[A-Za-z0-9_]"
_STEP = rf"(?:{IN_WORD}|[_.+@~*-]|\0++(?!{IN_WORD}))*(?:{IN_WORD}|[_*]|\0++(?=[/\\]))"  # of a path
_STEPS = rf"(?:/{_STEP})"
_EXTENSION = r"\.[a-z][a-z0-9]{0,7}"
_ARGUMENTS = r"\([\w ,=.'\"-]{0,80}\)"
_MODIFIER = "(?i:ctrl|control|alt|altgr|shift|cmd|command|meta|super|win|windows|option|opt|fn|strg|umschalt|maj)"
_LAST_KEY = r"(?:F\d\d?|[A-Za-z0-9]|(?i:del|delete|tab|enter|return|esc|escape|space|backspace))"
_IDENTIFIERS = (
    rf"{_W}+(?:(?:\.|::|->){_W}+){{0,9}}\(\)",
    rf"[A-Za-z_]{_W}*=(?:{_W}|[-.,:/=](?={_W}))+",
    rf"(?=(?:[A-Za-z0-9]+[.-]){{0,9}}_*(?:[A-Za-z0-9]+_+[A-Za-z0-9]|(?<=_)[A-Za-z])){_W}+(?:\.{_W}+)*(?:{_ARGUMENTS})?",
    rf"[A-Za-z]{_W}*(?:(?:::|->)[a-z_]{_W}*|::{_W}+)+",
    rf"[A-Za-z][A-Za-z0-9-]{{1,80}}(?:\.[a-z]{_W}+)+|[A-Za-z]{_W}+(?:\.[A-Za-z]{_W}+){{2,}}",  # files, hosts, modules
    rf"[a-z0-9]\.[a-z]{{3,4}}|\*{_EXTENSION}|(?<![^\s(\"'“„\0])\.(?:[a-z]|[A-Z]{{2}}){_W}+(?:\.{_W}+)*",
    r"#[0-9A-Fa-f]{6}|[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4,12}){4}",
    r"v?\d+\.\d+\.\d+[-+](?:alpha|beta|rc|dev|pre|build)(?:\.?\d+)*",
    rf"[@#][A-Za-z]{_W}+(?:/{_W}+)?|[a-z]{{2,15}}://|[A-Z]{{1,3}}&[A-Z]{{1,3}}",
)
_CODE = {
    "keys": rf"{_MODIFIER}(?:(?: ?\+ ?|-){_MODIFIER})*(?:(?: \+ |\+)(?:{_W}+|[^\w\s\0])|-{_LAST_KEY})"
    r"|[⌘⌥⇧⌃]+\+?[A-Z0-9]",
    # A single dash may also open a line of dialogue, or stand for half of a German word.
    "option": rf"(?:--|(?<=[\s(\[][\"'“]?)(?<! und | oder )-|^-(?=[a-z]))[A-Za-z]{_W}*(?:-{_W}+)*(?:=\S*{_W})?",
    "path": rf"(?:~|\.\.?|(?<![\0)%°])){_STEPS}+/?|{_STEPS}{{2,}}/?"
    rf"|{_W}[\w.-]{{0,80}}{_STEPS}{{1,20}}(?:(?<={_EXTENSION})|/(?!\S))"
    rf"|(?:[A-Za-z]:|\\|[A-Z_]{{4,}}|(?<=\0)(?=\\[A-Z]))(?:\\{_STEP}(?:(?: [A-Z(][\w()]*){{1,3}}(?=\\))?)+\\?",
    "identifier": "|".join(_IDENTIFIERS),
    "name": r"(?!..[+#$\p{No}])[A-Za-z]*[a-z][A-Z][A-Za-z0-9]*|0x[0-9A-Fa-f]+|(?:\d+[A-Fa-f]+){2,20}\d*",
}
_WORDS = regex.compile(
    rf"(?<!{IN_WORD}|[_/\\]|[\w.]\.|-(?=-))(?:{'|'.join(f'(?P<{kind}>{each})' for kind, each in _CODE.items())})"
    rf"(?!{IN_WORD})"
    r"|(?P<escape>(?:\\[nrt]|\\u[0-9A-Fa-f]{4})+)|(?P<padded>\{ (?!and |or )\w+ \})"
)
_SIGN = re.compile(r"[-_/\\=@#&+({⌘⌥⇧⌃]|[.:]\w|[a-z][A-Z]|\d[A-Za-z]")  # each of those holds one
_PICTURE = "\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff"
_SYMBOL = r"[\p{Sc}\p{Sm}\p{So}\p{No}%‰§¶#*@\\^`_•†‡]"
_SYMBOLS = regex.compile(
    rf"(?P<emoji>[{_PICTURE}][{_PICTURE}\u200d\ufe0f]*)"
    r"|(?P<symbol>[{}\[\]]|\.{3,}|…|&&|<?-{1,2}>|<-|(?<![^\s(])-(?=\d)|(?<![^\s(])''(?![\w\0])"
    # With the letter or unit that it belongs to: C++, m², °C, US$.
    rf"|(?:(?<!\w)[A-Za-z]{{1,2}}(?=[+#$\p{{No}}]))?(?:(?![{_PICTURE}]){_SYMBOL}\ufe0f?)+(?:(?<=°)[CF](?!\w))?)"
)
_QUOTED = re.compile(r"""(''|["'“„‘‚”「]|[«»][ \u00a0\u202f]?)(?:\0+|[{}])(''|["'”“’‘」]|[ \u00a0\u202f]?[«»])""")
_ESCAPED = re.compile(r"&#?\w+;|@-@")  # tokenised text's own spelling of punctuation


@lru_cache(maxsize=2048)  # a sentence is asked about many times
def find_literals(prose: str) -> tuple[Span, ...]:
    words = list(_words(prose))
    rest = mask_spans(prose, [word for word in words if word.kind in CODE])
    quotes = list(_quotes(rest))
    return (*words, *quotes, *find_symbols(mask_spans(rest, quotes)))


def find_symbols(prose: str) -> list[Span]:
    found = _SYMBOLS.finditer(_ESCAPED.sub(lambda escape: "\0" * len(escape[0]), prose))
    return [Span(match.start(), match.end(), match[0], match.lastgroup) for match in found]


def compare(wanted: Sequence[Span], prose: str) -> tuple[list[Span], list[Span]]:
    """The literals that an output's `prose` does not have exactly as often, and its symbols that were not wanted."""
    counts, found = Counter(span.text for span in wanted if span.kind != "quote"), Counter[str]()
    words = {span.text: span for span in wanted if span.kind in (*CODE, "name")}
    for text in sorted(words, key=len, reverse=True):
        blank = ("\0" if words[text].kind in CODE else "x") * len(text)
        prose, found[text] = re.subn(_standing_alone(words[text]), blank, prose)
    quotes = list(_quotes(prose))
    symbols = find_symbols(mask_spans(prose, quotes))
    found.update(symbol.text for symbol in symbols)
    unquoted = len(quotes) < sum(span.kind == "quote" for span in wanted)  # the target may have other quotation marks
    lost = [span for span in wanted if (unquoted if span.kind == "quote" else found[span.text] != counts[span.text])]
    return lost, [symbol for symbol in symbols if symbol.text not in counts]


def _words(prose: str) -> Iterator[Span]:
    for match in _WORDS.finditer(prose) if _SIGN.search(prose) else ():
        kind: Kind = match.lastgroup if match.lastgroup in _CODE else "identifier"
        for part in re.finditer("[^\0]+", match[0]):  # a path may hold placeholders
            yield Span(match.start() + part.start(), match.start() + part.end(), part[0], kind)


def _quotes(prose: str) -> Iterator[Span]:
    return (Span(*match.span(side), match[side], "quote") for match in _QUOTED.finditer(prose) for side in (1, 2))


def _standing_alone(word: Span) -> str:
    """A name may take an ending, and an identifier may begin a compound. An option or a path would become another."""
    start = "(?<![A-Za-z0-9_])" if word.text[0].isalnum() else "(?<![\\w-])" if word.kind == "option" else ""
    end = {"name": "", "option": r"(?!-?[A-Za-z0-9_])", "path": r"(?!-?[A-Za-z0-9_])"}.get(
        word.kind, "(?![A-Za-z0-9_])"
    )
    return start + re.escape(word.text) + (end if word.text[-1].isalnum() and word.text[0] != "\\" else "")
