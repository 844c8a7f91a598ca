"""The directives of each kind of format string that gettext has a flag for, and of ICU messages."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import regex

from nmt.translation.protection.markup.icu import ARGUMENT, QUOTED


@dataclass(frozen=True)
class Syntax:
    """The groups of `pattern` say what a match is.

    A directive takes the argument of its `name` or `number`, else the next one, and reads it by its `flags` and
    `type`. Each `star` takes one more. A `literal` takes none, and a `newline` is a literal that ends a line. What is
    `bad` is a sign that starts no directive. Where apostrophes quote, `prose` is text to translate that holds one.
    """

    pattern: str
    first: int = 1  # the number of the first argument

    @cached_property
    def _compiled(self) -> regex.Pattern:
        return regex.compile(self.pattern)  # which, unlike `re`, lets groups share a name

    def find(self, text: str) -> Iterator[regex.Match]:
        return self._compiled.finditer(text)

    def arguments(self, text: str) -> set[tuple[str, str]] | None:
        """Each argument that the text takes, with its type. None if the text is malformed."""
        found, following, styles = set(), count(self.first), set()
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
        return Counter(match[0] for match in self.find(text) if not match.groupdict().get("prose"))


_NUMBER = r"(?:(?P<number>[1-9]\d*)\$)?"
_STAR = r"(?P<star>\*(?:\d+\$)?)"
_SIZE = rf"(?:\d++|{_STAR})?(?:\.(?:\d++|{_STAR})?)?"
_C_TYPE = r"<PRI\w+>|(?:hh|ll|[hlLqjzZt])?[A-Za-z@]"


def _percent(directive: str, literal: str = "%", first: int = 1) -> Syntax:
    return Syntax(rf"(?P<literal>%(?:{literal}))|%(?:{directive})|(?P<bad>%)", first)


def _printf(flags: str = "[-+ #0]", kind: str = "[A-Za-z]", place: str = _NUMBER) -> str:
    return rf"{place}(?P<flags>(?:{flags})*+){_SIZE}(?P<type>{kind})"


def _braces(inside: str) -> Syntax:
    return Syntax(rf"(?P<literal>\{{\{{|\}}\}})|\{{{inside}\}}|(?P<bad>[{{}}])", first=0)


_C = _percent(_printf("[-+ #0'I]", _C_TYPE), literal="[%m]")
_PLAIN = _percent(_printf())
_DIGIT = _percent(r"(?P<number>[1-9])")
_KDE = Syntax(r"%(?P<number>[1-9]\d*)")
_FIELD = _braces(r"(?P<name>[\w.\[\]]+)?(?P<type>[:!](?:[^{}]|\{[^{}]*\})*+)?")
_PARAMETER = r"(?:[-+]?\d+|'.|[vV#])?+"
_TILDE = Syntax(
    rf"(?P<newline>~\d*[%&]|~[:@]*\n)|(?P<literal>~~)"
    rf"|~(?P<type>{_PARAMETER}(?:,{_PARAMETER})*+[:@]*+(?:/[\w:-]+/|[!-~]))|(?P<bad>~)"
)
_JAVA_PRINTF = _percent(_printf("[-+ #0,(]", r"(?:<[-+#,(.\d]*)?[tT]?[A-Za-z]"))
_RUBY_NAME = r"<(?P<name>\w+)>"

JAVA = Syntax(
    r"(?P<prose>''|'[^'{}]++(?:'|\Z))|(?P<literal>'(?!\w)[^']++')"
    r"|\{(?P<number>\d+)(?P<type>,[^{}]*)?\}|(?P<bad>['{}])"
)
ICU = Syntax(rf"(?P<prose>'')|(?P<literal>{QUOTED})|(?P<name>{ARGUMENT}|#)|(?P<bad>'?[{{}}]|'#)")
BY_FLAG = {
    **dict.fromkeys(["c", "objc"], _C),
    **dict.fromkeys(["awk", "elisp", "javascript", "librep", "lua", "modula2", "sh-printf"], _PLAIN),
    **dict.fromkeys(["smalltalk", "ycp"], _DIGIT),
    **dict.fromkeys(["python-brace", "c++", "rust"], _FIELD),
    **dict.fromkeys(["lisp", "scheme"], _TILDE),
    "boost": _percent(rf"(?P<number>[1-9]\d*)%|\|{_printf(kind='[hlL]*[A-Za-z]?')}\||{_printf(kind=_C_TYPE)}"),
    "csharp": _braces(r"(?P<number>\d+)(?:,-?\d+)?(?::[^{}]*)?"),
    "d": _percent(_printf("[-+ #0=]", r"(?:,[\d*?]*)?[A-Za-z()|]", rf"(?:(?P<number>\d+:\d*)\$|{_NUMBER})")),
    "gcc-internal": _percent(
        rf"(?P<name>m)|{_NUMBER}[q+#]*(?:\.(?:\d+|{_STAR}))?(?P<type>(?:ll|[lwzt])?[A-Za-z@{{])", literal="[%<>'}R]"
    ),
    "gfc-internal": _percent(rf"{_NUMBER}(?P<type>[lw]?[A-Za-z])"),
    "go": _percent(r"[-+ #0]*+(?:(?:\[\d+\])?\*|[\d.])*+(?:\[(?P<number>\d+)\])?(?P<type>[A-Za-z])"),
    "java": JAVA,
    "java-printf": Syntax(rf"(?P<newline>%n)|{_JAVA_PRINTF.pattern}"),
    "kde": _KDE,
    "kde-kuit": Syntax(rf"{_KDE.pattern}|(?P<bad><(?!/?[A-Za-z][\w-]*(?:\s+[\w-]+=[^<>]*|\s*/)?>))"),
    "object-pascal": _percent(_printf("-", place=r"(?:(?P<number>\d+|\*)?:)?"), first=0),
    "ocaml": _percent(_printf(kind="[lnL][diuxXo]|[A-Za-z]"), literal="[%@!,]"),
    "perl": _percent(_printf(kind=r"(?:\*?v\d*)?(?:ll|[hlLqV])?[A-Za-z_]")),
    "perl-brace": Syntax(r"\{(?P<name>[A-Za-z_]\w*)\}"),
    "php": _percent(_printf("[-+ 0]|'.", r"(?<!\.)l?[A-Za-z]")),
    "python": _percent(_printf(kind="[hlL]?[A-Za-z]", place=r"(?:\((?P<name>[^()]*)\))?")),
    "qt": Syntax(r"%L?(?P<number>\d\d?)"),
    "qt-plural": Syntax(r"%L?(?P<name>n)"),
    "ruby": _percent(rf"[-+ #0]*+{_SIZE}(?:\{{(?P<name>\w+)\}}|{_RUBY_NAME}{_printf('[-+#0]', place='')})|{_printf()}"),
    "sh": Syntax(r"\$(?P<name>[A-Za-z_][A-Za-z0-9_]*)|\$\{(?P<name>[A-Za-z_]\w*)\}|(?P<bad>\$)"),
    "tcl": _percent(_printf(kind="(?:ll|[hl])?[A-Za-z]")),
}


def syntaxes(flags: Iterable[str]) -> dict[str, Syntax]:
    """By flag. A message may have several, such as `perl-format` and `perl-brace-format`."""
    names = (flag.removeprefix("possible-").removesuffix("-format") for flag in flags if flag.endswith("-format"))
    return {f"{name}-format": BY_FLAG[name] for name in sorted(names) if name in BY_FLAG}
