"""Reads the entries of a JSON or ARB catalogue, and fills them.

The source is merged with the output twice. The first pass changes nothing, and only records an entry for each text.
The second pass, in `with_translations`, puts the translations in.
"""

from dataclasses import replace
from pathlib import Path

from nmt.apps.localization import file_languages
from nmt.apps.localization.catalogue import (
    ONLY_A_KEY,
    Entry,
    FilledFiles,
    FillJob,
    Slot,
    Status,
    Translations,
    keys_among,
)
from nmt.apps.localization.json import fields
from nmt.apps.localization.json.merging import Merger
from nmt.apps.localization.json.origins import TranslationOrigin, read_origins, side_file, write_origins
from nmt.apps.localization.json.plurals import PluralText, with_forms
from nmt.apps.localization.json.syntax import JsonDocument, Keys, Value, parse, string
from nmt.apps.localization.storage import StoredFile
from nmt.console.errors import NmtError

COPIED_WORDS = 3  # a text of this many words that equals its source is a copy; a shorter one may be a translation
COPIED_SHARE = 0.8  # a file is a copy of the source's if more than this share of its texts are the same


class JsonCatalogue:
    """A JSON output, its source, and the origins of its translations. It implements `Catalogue`."""

    def __init__(self, job: FillJob) -> None:
        self.job = job
        self.stored, self.side = StoredFile.read(job.output), StoredFile.read(side_file(job.output))
        given, languages = StoredFile.read(job.input), job.languages
        declared = fields.declared_language(parse(given).root)
        input_language = file_languages.language_of(job.input, declared, languages)
        input_is_translated = job.in_place or file_languages.side_of(input_language, languages) == "target"

        # The translations so far are those of the output, or of a translated input if there is no output yet.
        self.base = given if input_is_translated and self.stored.is_blank else self.stored
        self.own = None if self.base.is_blank else parse(self.base)
        own_language = fields.declared_language(self.own.root) if self.own else ""
        self.language = file_languages.target_of(job.output, own_language, languages)
        if not input_is_translated:
            file_languages.is_source(job.input, declared, languages)  # which refuses a third language
        self.origins = read_origins(StoredFile.read(side_file(self.base.path)), self.own.root) if self.own else {}

        self.source, self.key_texts = self._read_source(given, input_is_translated)
        self.messages = fields.messages(self.source.root)
        written_like = self.base if self.own else given
        self.encoding = written_like.encoding
        self.escaped = written_like.text.isascii() and "\\u" in written_like.text
        self.copied_words = 1 if self.own and _is_copy(self.own.root, self.source.root) else COPIED_WORDS

        self.found: dict[Keys, Entry] = {}
        self.seen: dict[Value, TranslationOrigin] = {}  # the origins, brought up to date
        self._merge(Merger(self.messages, self.origins, self._record_entry, self._record_obstacle))
        self.entries = list(self.found.values())

    def _read_source(self, given: StoredFile, translated: bool) -> tuple[JsonDocument, set[str]]:
        """Returns the source in the shape that the output is to have, and the texts that are keys.

        `translated` says that the input, `given`, is in the target language, so the source must be found elsewhere.
        """
        languages, beside = self.job.languages, file_languages.source_beside(given.path, self.job.languages)
        if translated and beside:
            given, translated = StoredFile.read(beside), False
        document = parse(given, like=self.base.text)
        root = document.root
        if self.own and not translated and fields.has_texts_as_keys(self.own.root, translated=True):
            own = fields.with_keys_as_texts(self.own.root, everywhere=True)  # Laravel's en.json may lack any of them
            more = [member for member in own.members if member.key not in root.by_key and member.value.text]
            root = (root if root.members else own).holding([*root.members, *more])
        if fields.has_texts_as_keys(root, translated):
            root = fields.with_keys_as_texts(root, everywhere=translated)
        elif translated or not any(leaf.plain for _, leaf in root.leaves()):
            raise NmtError(
                f"{given.path} has keys, but not their text in {languages.source}. "
                "Give the source language's file as --input, and the translations as --output."
            )
        if self.own and fields.holds_records(root) and any(value.text for value in self.own.root.by_key.values()):
            root = fields.as_strings(root)
        root = self._under_its_language(root, given.path)
        root = with_forms(fields.with_language(root, self.language), languages.source, self.language)
        repeated = [leaf.text for keys, leaf in root.leaves() if leaf.text in (*keys[-1:], ".".join(map(str, keys)))]
        return document._replace(root=root), keys_among(repeated)

    def _under_its_language(self, root: Value, path: Path) -> Value:
        """Renames the key `en` under which Rails and i18n-js keep all texts, as the output needs."""
        languages = self.job.languages
        sides = [file_languages.side_of(tag, languages) for tag in fields.language_keys(root)]
        if "source" not in sides:
            return root
        if len(sides) > 1:
            raise NmtError(f"{path} holds several languages. Give each a file of its own.")
        own = fields.language_keys(self.own.root) if self.own else []
        tag = next(
            (key for side in ("target", "source") for key in own if file_languages.side_of(key, languages) == side), ""
        )
        return fields.with_only_key(root, tag or self.language.replace("_", "-"))

    def _merge(self, merger: Merger) -> Value:
        return merger.merge(self.source.root, self.own.root if self.own else None) or self.source.root.holding([])

    def _record_obstacle(self, keys: Keys, reason: str) -> None:
        self.found[keys] = Entry(list(map(str, keys)), Status.EMPTY, obstacle=reason)

    def _record_entry(self, keys: Keys, source: Value, present: Value | None) -> Value | None:
        """Makes the entry of one text in the first pass, and leaves the output's value as it is."""
        status, names = Status.EMPTY, list(map(str, keys))
        if present and present.text:
            copied = present.text == source.text and len(source.text.split()) >= self.copied_words
            origin = self.origins.get(present) or TranslationOrigin(source.text, present.text, review=copied)
            status, self.seen[present] = _status_and_origin(source.text, present.text, origin)
        if status != Status.TRANSLATED and self.job.choices.skips(names):
            status = Status.LEFT_ALONE
        text = present.text if present and status != Status.EMPTY else ""
        slot = Slot(self.messages[source], text)
        if isinstance(source, PluralText):
            slot = Slot(replace(slot.message, numbers=source.numbers), text, source.form)
        self.found[keys] = Entry(names, status, [slot], ONLY_A_KEY if source.text in self.key_texts else "")
        return present

    def with_translations(self, translations: Translations) -> FilledFiles:
        """Returns the catalogue with these translations, and the file of origins that marks them."""
        origins = self.origins | self.seen

        def choose(keys: Keys, source: Value, present: Value | None) -> Value | None:
            """Returns what the output is to hold for one text, and records its origin."""
            entry = self.found[keys]
            old = origins.get(present) if present else None
            # A model's translation of an earlier source must go, even if nothing takes its place.
            stale = bool(old and old.review and not old.replaced and old.source != source.text)
            if entry in translations:
                [text] = translations[entry]
            elif entry.status == Status.LEFT_ALONE and (stale or not old):
                text = source.text
            else:
                return None if stale else present
            value = present if present and present.text == text else string(text, self.escaped)
            replaced = ""  # the last translation that a person wrote here
            if old:
                replaced = old.replaced if old.review else old.translation
            origins[value] = TranslationOrigin(source.text, text, review=True, replaced=replaced)
            return value

        root = self._merge(Merger(self.messages, self.origins, choose, lambda *_: None))
        before, _, after = self.own or self.source
        lines = root.lines(1 + before.count("\n"))
        # The origins are saved first, as a model's text must never stand in the catalogue unmarked.
        contents = {self.side: write_origins(root, origins)} if origins or self.side.content else {}
        contents[self.stored] = f"{before}{root}{after}".encode(self.encoding, "backslashreplace")
        return FilledFiles(contents, {entry: _line_of(keys, lines) for keys, entry in self.found.items()})


def _line_of(keys: Keys, lines: dict[Keys, int]) -> int:
    """Returns the line of a value, or of the nearest one around it if the output lacks it."""
    while keys not in lines:
        keys = keys[:-1]
    return lines[keys]


def _is_copy(output: Value, source: Value) -> bool:
    """Tells whether the output is mostly a copy of the source's file, which is how many start a new language.

    Even its short texts are then no translations.
    """
    texts = {keys: leaf.text for keys, leaf in source.leaves() if leaf.text}
    same = [leaf.text == texts[keys] for keys, leaf in output.leaves() if leaf.text and keys in texts]
    return sum(same) > max(2, len(same) * COPIED_SHARE)


def _status_and_origin(source: str, translation: str, origin: TranslationOrigin) -> tuple[Status, TranslationOrigin]:
    """Returns the status of a translation whose source is now `source`, and its origin from now on."""
    if origin.translation != translation:  # a person's edit, of the last source that they can have known
        origin = TranslationOrigin(origin.changed_to or origin.source, translation)
    if origin.source == source:
        return Status.UNREVIEWED if origin.review else Status.TRANSLATED, replace(origin, changed_to="")
    # The source has changed. What only a model has written is translated anew, but a person's work stays.
    status = Status.EMPTY if origin.review and not origin.replaced else Status.OUTDATED
    return status, replace(origin, changed_to=source)


def declared_languages(path: Path) -> list[str]:
    """Returns the language that an ARB file declares. Other JSON files may be no catalogues at all."""
    return [fields.declared_language(parse(StoredFile.read(path)).root)] if path.suffix.lower() == ".arb" else []
