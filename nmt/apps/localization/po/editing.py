"""The edits of a PO file. Each leaves the bytes around it as they are."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from nmt.apps.localization.catalogue import newline_of, with_newline
from nmt.apps.localization.po.wrapping import quote, wrap
from nmt.data.corpus.formats.po_syntax import STRING, Clause, Message, header_fields, parse, unquote
from nmt.translation.protection.markup.spans import Edit, splice

IN_UTF_8 = {"Content-Type": "text/plain; charset=UTF-8"}
# In gettext's order. Any other field follows them.
_FIELDS = "project-id-version report-msgid-bugs-to pot-creation-date po-revision-date last-translator language-team"
_FIELDS += " language mime-version content-type content-transfer-encoding"
_OBSOLETE = re.compile(r'^(?:#~(?! *msgstr).*\n){1,999}+#~ *msgstr.*(?:\n#~ *(?:"|msgstr).*)*', re.MULTILINE)


@dataclass(frozen=True)
class PoText:
    path: Path
    text: str
    encoding: str

    @cached_property
    def _all(self) -> list[Message]:
        return list(parse(self.text, self.path, self.encoding))

    @cached_property
    def messages(self) -> list[Message]:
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
        """A file whose charset cannot hold its translations becomes UTF-8."""
        try:
            self.text.encode(self.encoding)
        except UnicodeEncodeError:
            spelled = [  # bytes of the old charset
                Edit(clause.start, clause.end, quote(key, clause.value, self.newline, message.flag_names))
                for message in self.messages
                for key, clause in message.clauses.items()
                if re.search(r"\\x[89a-fA-F]|\\[23][0-7]{2}", self.text[clause.start : clause.end])
            ]
            return PoText(self.path, splice(self.text, [self.set_fields(IN_UTF_8), *spelled]), "utf-8")
        return self

    def as_template(self) -> "PoText":
        """Without translations, be they fuzzy or obsolete."""
        edits = []
        for message in self.messages:
            edits += [Edit(each.start, each.end, f'{key} ""') for key, each in message.translations.items()]
            for line in message.flags:
                rest = re.sub(r",\s*fuzzy\b", "", line.value)
                edits.append(Edit(line.start, line.end, rest) if rest.strip() != "#" else _without_line(line))
        last = max((message.end for message in self._all), default=0)
        if "#~" in self.text[last:]:
            edits.append(Edit(last, len(self.text), self.newline))
        return self.edited(edits)

    def with_messages_of(self, other: "PoText") -> "PoText":
        """Each that it lacks comes after the one that it follows in `other`. An obsolete one returns to life."""
        own = {message.identity: message for message in self.messages}
        obsolete, edits = dict(self._obsolete()), []
        place = self.header.end if self.header else max((each.end for each in self.messages), default=len(self.text))
        for message in other.messages:
            if twin := own.get(message.identity):
                place = twin.end if self.header else max(place, twin.end)
            elif revival := obsolete.pop(message.identity, None):  # gettext would call a second one a duplicate
                edits.append(revival)
            else:
                end = re.compile(r"[^\r\n]*").match(self.text, place).end()  # type: ignore[union-attr]
                edits.append(
                    Edit(end, end, with_newline(f"\n\n{other.text[message.start : message.end]}", self.newline))
                )
        return self.edited(edits)

    def _obsolete(self) -> Iterator[tuple[tuple[str | None, str], Edit]]:
        for match in _OBSOLETE.finditer(self.text):
            revived = re.sub(r"^#~(\|)? *", lambda mark: "#| " if mark[1] else "", match[0], flags=re.MULTILINE)
            for message in parse(revived, f"{self.path} (an obsolete entry)", self.encoding):
                yield message.identity, Edit(*match.span(), revived)

    def fill(self, message: Message, texts: Mapping[str, str]) -> Iterator[Edit]:
        """`texts` are by keyword, and an empty form that is not among them is taken out."""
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
                yield Edit(max(each.end for each in message.clauses.values() if each.end <= spare.start), spare.end, "")
        if any(clause.value for clause in present.values()):  # the msgid of the guess that is replaced
            yield from map(_without_line, message.previous)

    def _mark_fuzzy(self, message: Message) -> Edit:
        if message.flags:
            place = message.flags[-1].start + len("#,")
            return Edit(place, place, "" if "fuzzy" in message.flag_names else " fuzzy,")
        place = min(clause.start for clause in (*message.clauses.values(), *message.previous))
        return Edit(place, place, f"#, fuzzy{self.newline}")

    def set_fields(self, fields: Mapping[str, str]) -> Edit:
        """The header's other lines stay as they are wrapped."""
        written = STRING.findall(self.text, self.header.start, self.header.end) if self.header else []
        old, pending = {}, []
        for string in filter(None, written):
            pending.append(f'"{string}"')
            if string.endswith("\\n"):
                old[unquote("".join(pending), self.encoding)], pending = pending, []
        lines = re.findall(r"[^\n]+", self.header.value) if self.header else []
        for name, value in fields.items():
            names = [line.partition(":")[0].strip().lower() for line in lines]
            if name.lower() in names:
                lines[names.index(name.lower())] = f"{name}: {value}"
            else:
                earlier = _FIELDS.split()[: _FIELDS.split().index(name.lower())] if name.lower() in _FIELDS else names
                place = max((place for place, each in enumerate(names, 1) if each in earlier), default=0)
                lines.insert(place, f"{name}: {value}")
        strings = [string for line in lines for string in old.get(f"{line}\n") or wrap(f"{line}\n")]
        clause, start = self.newline.join(['msgstr ""', *strings]), int(self.text.startswith("\ufeff"))
        if self.header:
            return Edit(self.header.start, self.header.end, clause)
        return Edit(start, start, f'msgid ""{self.newline}{clause}{2 * self.newline}')


def _without_line(comment: Clause) -> Edit:
    return Edit(comment.start, comment.end + 1, "")
