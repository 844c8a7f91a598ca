"""Reads gettext's `Plural-Forms`, to tell which translation goes with `msgid` and which with `msgid_plural`."""

import gettext
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from babel import UnknownLocaleError
from babel.messages.plurals import get_plural

from nmt.base.languages import base_language
from nmt.console.errors import NmtError

NUMBERS = range(101)  # beyond these, every language's rule repeats
MAX_FORMS = 20  # no language has more than six


@dataclass(frozen=True)
class PluralForms:
    """A language's rule for choosing among the plural forms of a message, by the number."""

    header: str
    count: int
    forms: tuple[int, ...]  # for each of NUMBERS

    @classmethod
    def parse(cls, header: str, where: str = "The catalogue") -> "PluralForms | None":
        """Reads the value of a `Plural-Forms` header. Returns None if it is blank, or still a template's."""
        if not header.strip() or "INTEGER" in header:
            return None
        try:
            if not (match := re.search(r"nplurals\s*=\s*(\d+)\s*;\s*plural\s*=([^;]+)", header)):
                raise ValueError("nplurals or plural is missing")
            count, forms = int(match[1]), tuple(map(gettext.c2py(match[2].strip()), NUMBERS))
            if count > MAX_FORMS:
                raise ValueError(f"nplurals is above the limit of {MAX_FORMS}")
            if not all(0 <= form < count for form in forms):
                raise ValueError("it gives a form beyond nplurals")
        except (ValueError, ArithmeticError) as error:
            raise NmtError(f"{where} has a Plural-Forms header that cannot be used: {error}.") from None
        return cls(header, count, forms)

    @classmethod
    def of_language(cls, tag: str) -> "PluralForms":
        """Returns the language's usual rule, or that of English if the language is unknown."""
        try:
            usual = get_plural(base_language(tag))
        except (ValueError, UnknownLocaleError):
            usual = get_plural("en")
        forms = tuple(map(gettext.c2py(usual.plural_expr), NUMBERS))
        return cls(usual.plural_forms, usual.num_plurals, forms)

    @property
    def singular(self) -> int:
        """The index of the form for the number 1."""
        return self.forms[1]

    @cached_property
    def plural(self) -> int:
        """The index of the ordinary plural: the first form past 1 that serves many numbers.

        So it is not Arabic's dual, and in Japanese it is the only form.
        """
        uses = Counter(self.forms)
        return next((form for form in self.forms[2:] if form != self.singular and uses[form] > 1), self.forms[2])
