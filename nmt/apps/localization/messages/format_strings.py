"""Describes the directives, such as `%s` or `{0}`, of ICU and of each kind of format string that gettext knows.

A PO file names the kind of a message in a flag such as `c-format`. To add a kind, enter its `Syntax` in `BY_FLAG`.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import regex

from nmt.translation.protection.markup.icu import ARGUMENT, QUOTED


@dataclass(frozen=True)
class Syntax:
    """One kind of format string, given by a pattern that matches its directives.

    The pattern's named groups say what a match is:

        name, number  The argument that the directive takes. With neither, it takes the next one.
        flags, type   How it reads the argument.
        star          A width that takes one more argument, as in `%*d`.
        literal       A directive that takes no argument, such as `%%`.
        newline       A literal that ends a line, such as Java's `%n`.
        bad           A special sign that starts no directive, and so makes the text malformed.
        prose         Text to translate that holds an apostrophe, in formats where apostrophes quote.
    """

    pattern: str
    first: int = 1  # the number of the first argument

    @cached_property
    def _compiled(self) -> regex.Pattern:
        return regex.compile(self.pattern)  # which, unlike `re`, lets groups share a name

    def find(self, text: str) -> Iterator[regex.Match]:
        return self._compiled.finditer(text)

    def arguments(self, text: str) -> set[tuple[str, str]] | None:
        """Returns each argument that the text takes, with its type, or None if the text is malformed."""
        found = set()
        following = count(self.first)  # the numbers of the arguments that are taken in order
        styles = set()  # True for a directive that names its argument, and False for one that takes the next
        for match in self.find(text):
            groups = match.groupdict()
            if groups.get("bad"):
                return None
            if not any(map(groups.get, ("literal", "newline", "prose"))):
                for star in match.capturesdict().get("star", ()):
                    found.add((star.strip("*$") or str(next(following)), "*"))
                own = groups.get("name") or groups.get("number")
                kind = (groups.get("flags") or "").replace("-", "") + (groups.get("type") or "")
                found.add((own or str(next(following)), kind))
                styles.add(bool(own))
        # Few formats let one text mix the two styles, so such a text matches only another that does.
        return found | ({("mixed", "")} if len(styles) > 1 else set())

    def directives(self, text: str) -> Counter[str]:
        """Counts the directives of the text, as they are written."""
        return Counter(match[0] for match in self.find(text) if not match.groupdict().get("prose"))


_NUMBER = r"(?:(?P<number>[1-9]\d*)\$)?"  # the `2$` of `%2$s`
_STAR = r"(?P<star>\*(?:\d+\$)?)"  # the `*` of `%*d`
_SIZE = rf"(?:\d++|{_STAR})?(?:\.(?:\d++|{_STAR})?)?"  # the `8.2` of `%8.2f`
_C_TYPE = r"<PRI\w+>|(?:hh|ll|[hlLqjzZt])?[A-Za-z@]"  # the end of `%lld` or `%<PRIu64>`


def _percent(directive: str, literal: str = "%", first: int = 1) -> Syntax:
    """Returns the syntax in which `%` is followed by a `directive` or a `literal`, and is otherwise an error."""
    return Syntax(rf"(?P<literal>%(?:{literal}))|%(?:{directive})|(?P<bad>%)", first)


def _printf(flags: str = "[-+ #0]", kind: str = "[A-Za-z]", place: str = _NUMBER) -> str:
    """Returns the pattern of what follows printf's `%`: the argument's place, flags, a size and a type."""
    return rf"{place}(?P<flags>(?:{flags})*+){_SIZE}(?P<type>{kind})"


def _braces(inside: str) -> Syntax:
    """Returns the syntax in which directives stand in braces, and `{{` and `}}` are plain braces."""
    return Syntax(rf"(?P<literal>\{{\{{|\}}\}})|\{{{inside}\}}|(?P<bad>[{{}}])", first=0)


_C = _percent(_printf("[-+ #0'I]", _C_TYPE), literal="[%m]")  # `%1$-8lld`
_PLAIN = _percent(_printf())  # `%5.2f`
_DIGIT = _percent(r"(?P<number>[1-9])")  # `%1`
_KDE = Syntax(r"%(?P<number>[1-9]\d*)")  # `%1` or `%12`; any other `%` is plain text
# `{}`, `{0}` or `{user.name:>10}`
_FIELD = _braces(r"(?P<name>[\w.\[\]]+)?(?P<type>[:!](?:[^{}]|\{[^{}]*\})*+)?")
# Lisp's `~A`, `~5,'0D` and `~%`
_PARAMETER = r"(?:[-+]?\d+|'.|[vV#])?+"
_TILDE = Syntax(
    rf"(?P<newline>~\d*[%&]|~[:@]*\n)|(?P<literal>~~)"
    rf"|~(?P<type>{_PARAMETER}(?:,{_PARAMETER})*+[:@]*+(?:/[\w:-]+/|[!-~]))|(?P<bad>~)"
)
# `%,d` or `%1$tY`
_JAVA_PRINTF = _percent(_printf("[-+ #0,(]", r"(?:<[-+#,(.\d]*)?[tT]?[A-Za-z]"))
_RUBY_NAME = r"<(?P<name>\w+)>"  # in `%<count>d`

# Java's MessageFormat: `{0}` or `{1,number}`. Apostrophes quote, as in `'{'`, and `''` is one apostrophe.
JAVA = Syntax(
    r"(?P<prose>''|'[^'{}]++(?:'|\Z))|(?P<literal>'(?!\w)[^']++')"
    r"|\{(?P<number>\d+)(?P<type>,[^{}]*)?\}|(?P<bad>['{}])"
)
# `{name}`, `{n, number}` or `#`, in a text that holds no choice
ICU = Syntax(rf"(?P<prose>'')|(?P<literal>{QUOTED})|(?P<name>{ARGUMENT}|#)|(?P<bad>'?[{{}}]|'#)")
# The syntax of each of gettext's flags, without the ending `-format`.
BY_FLAG = {
    **dict.fromkeys(["c", "objc"], _C),
    **dict.fromkeys(["awk", "elisp", "javascript", "librep", "lua", "modula2", "sh-printf"], _PLAIN),
    **dict.fromkeys(["smalltalk", "ycp"], _DIGIT),
    **dict.fromkeys(["python-brace", "c++", "rust"], _FIELD),
    **dict.fromkeys(["lisp", "scheme"], _TILDE),
    # `%1%`, `%|1$5|` or `%5d`
    "boost": _percent(rf"(?P<number>[1-9]\d*)%|\|{_printf(kind='[hlL]*[A-Za-z]?')}\||{_printf(kind=_C_TYPE)}"),
    # `{0,-10:N2}`
    "csharp": _braces(r"(?P<number>\d+)(?:,-?\d+)?(?::[^{}]*)?"),
    # `%s` or `%1:3$s`
    "d": _percent(_printf("[-+ #0=]", r"(?:,[\d*?]*)?[A-Za-z()|]", rf"(?:(?P<number>\d+:\d*)\$|{_NUMBER})")),
    # `%qD`, with `%<` and `%>` as quotation marks
    "gcc-internal": _percent(
        rf"(?P<name>m)|{_NUMBER}[q+#]*(?:\.(?:\d+|{_STAR}))?(?P<type>(?:ll|[lwzt])?[A-Za-z@{{])", literal="[%<>'}R]"
    ),
    "gfc-internal": _percent(rf"{_NUMBER}(?P<type>[lw]?[A-Za-z])"),
    # `%v` or `%[2]d`
    "go": _percent(r"[-+ #0]*+(?:(?:\[\d+\])?\*|[\d.])*+(?:\[(?P<number>\d+)\])?(?P<type>[A-Za-z])"),
    "java": JAVA,
    "java-printf": Syntax(rf"(?P<newline>%n)|{_JAVA_PRINTF.pattern}"),
    "kde": _KDE,
    # `%1`, in a text where every `<` must start a tag
    "kde-kuit": Syntax(rf"{_KDE.pattern}|(?P<bad><(?!/?[A-Za-z][\w-]*(?:\s+[\w-]+=[^<>]*|\s*/)?>))"),
    # `%0:s`
    "object-pascal": _percent(_printf("-", place=r"(?:(?P<number>\d+|\*)?:)?"), first=0),
    "ocaml": _percent(_printf(kind="[lnL][diuxXo]|[A-Za-z]"), literal="[%@!,]"),
    "perl": _percent(_printf(kind=r"(?:\*?v\d*)?(?:ll|[hlLqV])?[A-Za-z_]")),
    "perl-brace": Syntax(r"\{(?P<name>[A-Za-z_]\w*)\}"),
    # `%'*10s`
    "php": _percent(_printf("[-+ 0]|'.", r"(?<!\.)l?[A-Za-z]")),
    # `%s` or `%(name)s`
    "python": _percent(_printf(kind="[hlL]?[A-Za-z]", place=r"(?:\((?P<name>[^()]*)\))?")),
    "qt": Syntax(r"%L?(?P<number>\d\d?)"),
    "qt-plural": Syntax(r"%L?(?P<name>n)"),
    # `%{name}`, `%<count>d` or `%s`
    "ruby": _percent(rf"[-+ #0]*+{_SIZE}(?:\{{(?P<name>\w+)\}}|{_RUBY_NAME}{_printf('[-+#0]', place='')})|{_printf()}"),
    # `$name` or `${name}`
    "sh": Syntax(r"\$(?P<name>[A-Za-z_][A-Za-z0-9_]*)|\$\{(?P<name>[A-Za-z_]\w*)\}|(?P<bad>\$)"),
    "tcl": _percent(_printf(kind="(?:ll|[hl])?[A-Za-z]")),
}


def syntaxes(flags: Iterable[str]) -> dict[str, Syntax]:
    """Returns the syntaxes that flags name. There may be several, as with `perl-format, perl-brace-format`."""
    names = (flag.removeprefix("possible-").removesuffix("-format") for flag in flags if flag.endswith("-format"))
    return {f"{name}-format": BY_FLAG[name] for name in sorted(names) if name in BY_FLAG}
