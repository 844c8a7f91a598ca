"""Finds the literals of a text, which a reader must see as they stand: paths, options, identifiers, keys, symbols.

In `Press Ctrl+S to save /etc/hosts`, they are `Ctrl+S` and `/etc/hosts`. Unlike a placeholder, a literal is told from
ordinary words only by its looks, and no program breaks without it. So a translation must keep the literals of its
source, and may have others. `prose` is a text with a NUL for each character of a span.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import regex

from nmt.translation.protection.markup.spans import IN_WORD, Kind, Span, mask_spans

CODE = ("option", "path", "identifier", "keys")  # the kinds of literal of which no part is a word to translate

_ID_CHAR = "[A-Za-z0-9_]"
# The name of one folder or file in a path. It may hold masked placeholders.
_PATH_PART = rf"(?:{IN_WORD}|[_.+@~*-]|\0++(?!{IN_WORD}))*(?:{IN_WORD}|[_*]|\0++(?=[/\\]))"
_SLASH_PART = rf"(?:/{_PATH_PART})"
_EXTENSION = r"\.[a-z][a-z0-9]{0,7}"  # .txt
_ARGUMENTS = r"\([\w ,=.'\"-]{0,80}\)"  # (path, mode="r")
_MODIFIER = "(?i:ctrl|control|alt|altgr|shift|cmd|command|meta|super|win|windows|option|opt|fn|strg|umschalt|maj)"
_LAST_KEY = r"(?:F\d\d?|[A-Za-z0-9]|(?i:del|delete|tab|enter|return|esc|escape|space|backspace))"
_KEY_COMBINATIONS = (
    # `Ctrl+Shift+S` or `Alt-F4`
    rf"{_MODIFIER}(?:(?: ?\+ ?|-){_MODIFIER})*(?:(?: \+ |\+)(?:{_ID_CHAR}+|[^\w\s\0])|-{_LAST_KEY})",
    # `⌘S`
    r"[⌘⌥⇧⌃]+\+?[A-Z0-9]",
)
# The dashes of an option. A single dash may also open a line of dialogue, or stand for half of a German word.
_DASHES = r"(?:--|(?<=[\s(\[][\"'“]?)(?<! und | oder )-|^-(?=[a-z]))"
_PATHS = (
    # `/etc/hosts`, `~/notes` or `../src/`
    rf"(?:~|\.\.?|(?<![\0)%°])){_SLASH_PART}+/?|{_SLASH_PART}{{2,}}/?",
    # `src/main.py` or `build/lib/`, but not `and/or`
    rf"{_ID_CHAR}[\w.-]{{0,80}}{_SLASH_PART}{{1,20}}(?:(?<={_EXTENSION})|/(?!\S))",
    # `C:\Program Files\App`, `\\server\share` or `HKEY_USERS\Software`
    r"(?:[A-Za-z]:|\\|[A-Z_]{4,}|(?<=\0)(?=\\[A-Z]))"
    rf"(?:\\{_PATH_PART}(?:(?: [A-Z(][\w()]*){{1,3}}(?=\\))?)+\\?",
)
_IDENTIFIERS = (
    # `file.close()`
    rf"{_ID_CHAR}+(?:(?:\.|::|->){_ID_CHAR}+){{0,9}}\(\)",
    # `LANG=de_DE`
    rf"[A-Za-z_]{_ID_CHAR}*=(?:{_ID_CHAR}|[-.,:/=](?={_ID_CHAR}))+",
    # A name with an underscore: `max_size` or `os.get_terminal_size(fd)`
    r"(?=(?:[A-Za-z0-9]+[.-]){0,9}_*(?:[A-Za-z0-9]+_+[A-Za-z0-9]|(?<=_)[A-Za-z]))"
    rf"{_ID_CHAR}+(?:\.{_ID_CHAR}+)*(?:{_ARGUMENTS})?",
    # `std::vector` or `node->next`
    rf"[A-Za-z]{_ID_CHAR}*(?:(?:::|->)[a-z_]{_ID_CHAR}*|::{_ID_CHAR}+)+",
    # Files, hosts and modules: `notes.txt`, `example.org` or `System.IO.File`
    rf"[A-Za-z][A-Za-z0-9-]{{1,80}}(?:\.[a-z]{_ID_CHAR}+)+|[A-Za-z]{_ID_CHAR}+(?:\.[A-Za-z]{_ID_CHAR}+){{2,}}",
    # `a.out`, `*.txt` or `.bashrc`
    rf"[a-z0-9]\.[a-z]{{3,4}}|\*{_EXTENSION}|(?<![^\s(\"'“„\0])\.(?:[a-z]|[A-Z]{{2}}){_ID_CHAR}+(?:\.{_ID_CHAR}+)*",
    # A colour such as `#ff8800`, or a UUID
    r"#[0-9A-Fa-f]{6}|[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4,12}){4}",
    # `v1.2.0-beta.1`
    r"v?\d+\.\d+\.\d+[-+](?:alpha|beta|rc|dev|pre|build)(?:\.?\d+)*",
    # `@user`, `#topic`, `https://` or `R&D`
    rf"[@#][A-Za-z]{_ID_CHAR}+(?:/{_ID_CHAR}+)?|[a-z]{{2,15}}://|[A-Z]{{1,3}}&[A-Z]{{1,3}}",
)
# The pattern of each kind of literal that stands as a word. Where several match at one place, the first wins.
_PATTERNS = {
    "keys": "|".join(_KEY_COMBINATIONS),
    # `-v` or `--color=auto`
    "option": rf"{_DASHES}[A-Za-z]{_ID_CHAR}*(?:-{_ID_CHAR}+)*(?:=\S*{_ID_CHAR})?",
    "path": "|".join(_PATHS),
    "identifier": "|".join(_IDENTIFIERS),
    # `iPhone`, `0xFF` or `3fa9c1`
    "name": r"(?!..[+#$\p{No}])[A-Za-z]*[a-z][A-Z][A-Za-z0-9]*|0x[0-9A-Fa-f]+|(?:\d+[A-Fa-f]+){2,20}\d*",
}
_ANY_KIND = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items())
_WORD_LITERAL = regex.compile(
    rf"(?<!{IN_WORD}|[_/\\]|[\w.]\.|-(?=-))(?:{_ANY_KIND})(?!{IN_WORD})"  # any of those, unless it is part of a word
    r"|(?P<escape>(?:\\[nrt]|\\u[0-9A-Fa-f]{4})+)"  # `\n`, written with a backslash
    r"|(?P<padded>\{ (?!and |or )\w+ \})"  # `{ name }`
)
# A quick first test: every match of `_WORD_LITERAL` holds one of these, and most lines hold none.
_MAY_HOLD_WORD_LITERAL = re.compile(r"[-_/\\=@#&+({⌘⌥⇧⌃]|[.:]\w|[a-z][A-Z]|\d[A-Za-z]")
_EMOJI_RANGES = "\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff"
_SYMBOL = r"[\p{Sc}\p{Sm}\p{So}\p{No}%‰§¶#*@\\^`_•†‡]"  # €, ±, ©, ½ and the like
_SYMBOLS = regex.compile(
    rf"(?P<emoji>[{_EMOJI_RANGES}][{_EMOJI_RANGES}\u200d\ufe0f]*)"
    # A bracket, `...`, `&&`, an arrow such as `->`, the minus of `-5`, or the empty string `''`
    r"|(?P<symbol>[{}\[\]]|\.{3,}|…|&&|<?-{1,2}>|<-|(?<![^\s(])-(?=\d)|(?<![^\s(])''(?![\w\0])"
    # Other symbols, with the letter or unit that they belong to: `C++`, `m²`, `°C` or `US$`
    r"|(?:(?<!\w)[A-Za-z]{1,2}(?=[+#$\p{No}]))?"
    rf"(?:(?![{_EMOJI_RANGES}]){_SYMBOL}\ufe0f?)+(?:(?<=°)[CF](?!\w))?)"
)
# Quotation marks around a masked span or a brace, as in `"%s"`. The groups are the two marks.
_QUOTED = re.compile(r"""(''|["'“„‘‚”「]|[«»][ \u00a0\u202f]?)(?:\0+|[{}])(''|["'”“’‘」]|[ \u00a0\u202f]?[«»])""")
_ESCAPED = re.compile(r"&#?\w+;|@-@")  # how tokenised text spells punctuation: `&quot;` or `well @-@ known`


def find_literals(prose: str) -> tuple[Span, ...]:
    """Returns all literals of the prose: those that stand as words, then quotation marks, then symbols."""
    words = list(_word_literals(prose))
    rest = mask_spans(prose, [word for word in words if word.kind in CODE])
    quotes = list(_quotes_around_spans(rest))
    return (*words, *quotes, *find_symbols(mask_spans(rest, quotes)))


def find_symbols(prose: str) -> list[Span]:
    """Returns the emoji and other symbols of the prose."""
    found = _SYMBOLS.finditer(_ESCAPED.sub(lambda escape: "\0" * len(escape[0]), prose))
    return [Span(match.start(), match.end(), match[0], match.lastgroup) for match in found]


def compare_literals(wanted: Sequence[Span], prose: str) -> tuple[list[Span], list[Span]]:
    """Compares a source's literals, `wanted`, with the `prose` of an output.

    Returns the literals that the output does not have exactly as often, and the output's symbols that were not wanted.
    """
    wanted_counts = Counter(span.text for span in wanted if span.kind != "quote")
    found_counts = Counter[str]()
    words = {span.text: span for span in wanted if span.kind in (*CODE, "name")}
    # The longest are counted first and blanked out, so that `/etc` is not found again in `/etc/hosts`.
    for text in sorted(words, key=len, reverse=True):
        filler = "\0" if words[text].kind in CODE else "x"
        prose, found_counts[text] = re.subn(_whole_word_pattern(words[text]), filler * len(text), prose)
    quotes = list(_quotes_around_spans(prose))
    symbols = find_symbols(mask_spans(prose, quotes))
    found_counts.update(symbol.text for symbol in symbols)
    # Quotation marks are only counted, as the target language may have other ones.
    lacks_quotes = len(quotes) < sum(span.kind == "quote" for span in wanted)

    def is_lost(span: Span) -> bool:
        return lacks_quotes if span.kind == "quote" else found_counts[span.text] != wanted_counts[span.text]

    return list(filter(is_lost, wanted)), [symbol for symbol in symbols if symbol.text not in wanted_counts]


def _word_literals(prose: str) -> Iterator[Span]:
    """Yields the key combinations, options, paths, identifiers and names."""
    if not _MAY_HOLD_WORD_LITERAL.search(prose):
        return
    for match in _WORD_LITERAL.finditer(prose):
        kind: Kind = match.lastgroup if match.lastgroup in _PATTERNS else "identifier"
        for part in re.finditer("[^\0]+", match[0]):  # a path may hold placeholders, which cut it into parts
            yield Span(match.start() + part.start(), match.start() + part.end(), part[0], kind)


def _quotes_around_spans(prose: str) -> Iterator[Span]:
    return (Span(*match.span(side), match[side], "quote") for match in _QUOTED.finditer(prose) for side in (1, 2))


def _whole_word_pattern(literal: Span) -> str:
    """Returns a pattern that finds the literal in an output, but not as a part of a longer one."""
    text = literal.text
    if text[0].isalnum():
        start = "(?<![A-Za-z0-9_])"
    elif literal.kind == "option":
        start = r"(?<![\w-])"
    else:
        start = ""
    if literal.kind == "name" or not text[-1].isalnum() or text[0] == "\\":
        end = ""  # a name may take an ending: `iPhones`
    elif literal.kind in ("option", "path"):
        end = "(?!-?[A-Za-z0-9_])"  # `--dry-run` is another option than `--dry`
    else:
        end = "(?![A-Za-z0-9_])"  # an identifier may begin a compound: `max_size-Wert`
    return start + re.escape(text) + end
