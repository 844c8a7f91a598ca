"""gettext's `Plural-Forms`: which of an entry's translations goes with `msgid`, and which with `msgid_plural`."""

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
    header: str
    count: int
    forms: tuple[int, ...]  # for each of NUMBERS

    @classmethod
    def parse(cls, header: str, where: str = "The catalogue") -> "PluralForms | None":
        """None if the header is blank, or still a template's."""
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
        """The language's usual rule, or that of English if it is unknown."""
        try:
            usual = get_plural(base_language(tag))
        except (ValueError, UnknownLocaleError):
            usual = get_plural("en")
        forms = tuple(map(gettext.c2py(usual.plural_expr), NUMBERS))
        return cls(usual.plural_forms, usual.num_plurals, forms)

    @property
    def singular(self) -> int:
        return self.forms[1]

    @cached_property
    def plural(self) -> int:
        """The first form past 1 that serves many numbers: not Arabic's dual, and in Japanese the only form."""
        uses = Counter(self.forms)
        return next((form for form in self.forms[2:] if form != self.singular and uses[form] > 1), self.forms[2])
