"""Changes the text of a PO file by small edits, each of which leaves the bytes around it as they are."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from nmt.apps.localization.catalogue import newline_of, with_newline
from nmt.apps.localization.po.wrapping import quote, wrap
from nmt.data.corpus.formats.po_syntax import STRING, Clause, PoMessage, header_fields, parse, unquote
from nmt.translation.protection.markup.spans import Edit, splice

IN_UTF_8 = {"Content-Type": "text/plain; charset=UTF-8"}
# The fields of a header, in gettext's order. Any other field follows them.
_FIELDS = (
    "project-id-version", "report-msgid-bugs-to", "pot-creation-date", "po-revision-date", "last-translator",
    "language-team", "language", "mime-version", "content-type", "content-transfer-encoding",
)  # fmt: skip
# An obsolete entry, whose lines all start with `#~`
_OBSOLETE = re.compile(r'^(?:#~(?! *msgstr).*\n){1,999}+#~ *msgstr.*(?:\n#~ *(?:"|msgstr).*)*', re.MULTILINE)
_ESCAPED_BYTE = re.compile(r"\\x[89a-fA-F]|\\[23][0-7]{2}")  # a byte outside ASCII, written as `\xe4` or `\344`
_REST_OF_LINE = re.compile(r"[^\r\n]*")


@dataclass(frozen=True)
class PoText:
    """The text of a PO file, with its parsed messages. Its methods return edits, or an edited copy."""

    path: Path
    text: str
    encoding: str

    @cached_property
    def _all(self) -> list[PoMessage]:
        return list(parse(self.text, self.path, self.encoding))

    @cached_property
    def messages(self) -> list[PoMessage]:
        """Returns the messages without the header, whose msgid is empty."""
        return [message for message in self._all if message.text("msgid")]

    @cached_property
    def header(self) -> Clause | None:
        return next((message.clauses["msgstr"] for message in self._all if message.is_header), None)

    @cached_property
    def fields(self) -> dict[str, str]:
        return header_fields(self.text)

    @cached_property
    def newline(self) -> str:
        return newline_of(self.text)

    def edited(self, edits: list[Edit]) -> "PoText":
        return PoText(self.path, splice(self.text, edits), self.encoding) if edits else self

    def in_its_charset(self) -> "PoText":
        """Returns the file as it is if its charset can hold its text, and otherwise converted to UTF-8."""
        try:
            self.text.encode(self.encoding)
        except UnicodeEncodeError:
            spelled = [  # escaped bytes of the old charset would mean something else in UTF-8
                Edit(clause.start, clause.end, quote(key, clause.value, self.newline, message.flag_names))
                for message in self.messages
                for key, clause in message.clauses.items()
                if _ESCAPED_BYTE.search(self.text[clause.start : clause.end])
            ]
            return PoText(self.path, splice(self.text, [self.set_fields(IN_UTF_8), *spelled]), "utf-8")
        return self

    def as_template(self) -> "PoText":
        """Returns a copy without any translations, `fuzzy` flags or obsolete entries."""
        edits = []
        for message in self.messages:
            edits += [Edit(clause.start, clause.end, f'{key} ""') for key, clause in message.translations.items()]
            for line in message.flags:
                rest = re.sub(r",\s*fuzzy\b", "", line.value)
                edits.append(Edit(line.start, line.end, rest) if rest.strip() != "#" else _without_line(line))
        last = max((message.end for message in self._all), default=0)
        if "#~" in self.text[last:]:
            edits.append(Edit(last, len(self.text), self.newline))
        return self.edited(edits)

    def with_messages_of(self, other: "PoText") -> "PoText":
        """Returns a copy that also has the messages of `other`, each after the one that it follows there."""
        own = {message.identity: message for message in self.messages}
        obsolete = dict(self._obsolete())
        edits = []
        if self.header:
            place = self.header.end
        else:
            place = max((message.end for message in self.messages), default=len(self.text))
        for message in other.messages:
            if same := own.get(message.identity):
                place = same.end if self.header else max(place, same.end)
            elif revival := obsolete.pop(message.identity, None):
                edits.append(revival)  # gettext would call a new entry beside the obsolete one a duplicate
            else:
                end = _REST_OF_LINE.match(self.text, place).end()  # type: ignore[union-attr]
                addition = with_newline(f"\n\n{other.text[message.start : message.end]}", self.newline)
                edits.append(Edit(end, end, addition))
        return self.edited(edits)

    def _obsolete(self) -> Iterator[tuple[tuple[str | None, str], Edit]]:
        """Yields the identity of each obsolete entry, with the edit that makes it an ordinary entry again."""
        for match in _OBSOLETE.finditer(self.text):
            revived = re.sub(r"^#~(\|)? *", lambda mark: "#| " if mark[1] else "", match[0], flags=re.MULTILINE)
            for message in parse(revived, f"{self.path} (an obsolete entry)", self.encoding):
                yield message.identity, Edit(*match.span(), revived)

    def fill(self, message: PoMessage, texts: Mapping[str, str]) -> Iterator[Edit]:
        """Yields the edits that give a message these translations, by keyword, and mark it `fuzzy`.

        A form that is not among `texts` is taken out, unless a person has finished it.
        """
        present = message.translations
        yield self._mark_fuzzy(message)
        for key, text in texts.items():
            new, old = quote(key, text, self.newline, message.flag_names), present.get(key)
            if old is None:
                yield Edit(message.end, message.end, self.newline + new)
            elif old.value != text:
                yield Edit(old.start, old.end, new)
        for key, spare in present.items():
            if key not in texts and (not spare.value or "fuzzy" in message.flag_names):
                previous_end = max(clause.end for clause in message.clauses.values() if clause.end <= spare.start)
                yield Edit(previous_end, spare.end, "")
        # The `#|` lines give the msgid that the old translation was made for, so they go when it is replaced.
        if any(clause.value for clause in present.values()):
            yield from map(_without_line, message.previous)

    def _mark_fuzzy(self, message: PoMessage) -> Edit:
        """Returns the edit that adds the flag `fuzzy`, on a new line of flags if the message has none."""
        if message.flags:
            place = message.flags[-1].start + len("#,")
            return Edit(place, place, "" if "fuzzy" in message.flag_names else " fuzzy,")
        place = min(clause.start for clause in (*message.clauses.values(), *message.previous))
        return Edit(place, place, f"#, fuzzy{self.newline}")

    def set_fields(self, fields: Mapping[str, str]) -> Edit:
        """Returns the edit that sets these fields of the header, or adds a header. Other lines stay as they are."""
        lines = re.findall(r"[^\n]+", self.header.value) if self.header else []
        for name, value in fields.items():
            names = [line.partition(":")[0].strip().lower() for line in lines]
            if name.lower() in names:
                lines[names.index(name.lower())] = f"{name}: {value}"
            else:
                earlier = _FIELDS[: _FIELDS.index(name.lower())] if name.lower() in _FIELDS else names
                place = max((place for place, present in enumerate(names, 1) if present in earlier), default=0)
                lines.insert(place, f"{name}: {value}")
        as_written = self._header_as_written()
        strings = [string for line in lines for string in as_written.get(f"{line}\n") or wrap(f"{line}\n")]
        clause = self.newline.join(['msgstr ""', *strings])
        if self.header:
            return Edit(self.header.start, self.header.end, clause)
        start = 1 if self.text.startswith("\ufeff") else 0
        return Edit(start, start, f'msgid ""{self.newline}{clause}{2 * self.newline}')

    def _header_as_written(self) -> dict[str, list[str]]:
        """Returns each line of the header's value, with the quoted strings over which the file wraps it."""
        strings = STRING.findall(self.text, self.header.start, self.header.end) if self.header else []
        lines, pending = {}, []
        for string in filter(None, strings):
            pending.append(f'"{string}"')
            if string.endswith("\\n"):
                lines[unquote("".join(pending), self.encoding)] = pending
                pending = []
        return lines


def _without_line(comment: Clause) -> Edit:
    return Edit(comment.start, comment.end + 1, "")
