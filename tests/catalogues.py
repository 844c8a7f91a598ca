"""Running `nmt localize` on files in a folder, with an engine whose output is known."""

import json
import os
import shutil
import warnings

import pytest

from nmt.apps.localization.catalogue import FillChoices
from nmt.apps.localization.filling import localize
from tests.scripted import scripted

needs_gettext = pytest.mark.skipif(
    not (shutil.which("msgfmt") or os.environ.get("NMT_REQUIRE_GETTEXT")), reason="needs gettext"
)


def po(body, language="de"):
    return f'msgid ""\nmsgstr ""\n"Language: {language}\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"\n\n{body}'


def entries(*pairs):
    return "\n".join(f'msgid "{source}"\nmsgstr "{target}"\n' for source, target in pairs)


def unit(name, source, rest="", attributes=""):
    return f'<trans-unit id="{name}"{attributes}><source>{source}</source>{rest}</trans-unit>'


class Folder:
    def __init__(self, root):
        self.root = root

    def write(self, files):
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            text = content if isinstance(content, str) else json.dumps(content, indent=2, ensure_ascii=False)
            (self.root / name).write_bytes(text.encode())
        return self

    def text(self, name):
        return (self.root / name).read_bytes().decode()

    def json(self, name):
        return json.loads(self.text(name))

    def contents(self):
        return {
            path.relative_to(self.root).as_posix(): path.read_bytes() for path in self.root.rglob("*") if path.is_file()
        }

    def fill(self, source, output=None, translator=None, target="de", **choices):
        """The output's text. `counts` and `warnings` then say what the user was told."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            paths = self.root / source, self.root / (output or source)
            self.summary = localize(translator or scripted(target=target), *paths, FillChoices(**choices))
        self.warnings = "\n".join(str(each.message) for each in caught)
        counts = {"filled": len(self.summary.filled)} | {s.name.lower(): n for s, n in self.summary.others.items()}
        self.counts = {name: count for name, count in counts.items() if count}
        return self.text(output or source)
