"""A folder of line-aligned text, `{train,val,test}.<lang>`, that says which corpus it holds."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from nmt.base.files import read_json, read_lines, read_pairs, squeeze, write_json

Pair = tuple[str, str]


@dataclass(frozen=True)
class Languages:
    source: str
    target: str
    pretokenized: bool = False  # BLEU then splits at spaces alone


@dataclass(frozen=True)
class ParallelText:
    folder: Path
    languages: Languages

    @classmethod
    def open(cls, folder: Path) -> "ParallelText":
        return cls(folder, Languages(**read_json(folder / "languages.json")))

    @classmethod
    def create(cls, folder: Path, languages: Languages) -> "ParallelText":
        write_json(folder / "languages.json", asdict(languages))
        return cls(folder, languages)

    def paths(self, split: str) -> tuple[Path, Path]:
        return self.folder / f"{split}.{self.languages.source}", self.folder / f"{split}.{self.languages.target}"

    def pairs(self, split: str) -> Iterator[Pair]:
        return read_pairs(*self.paths(split))

    def sources(self, split: str) -> list[str]:
        return list(read_lines(self.paths(split)[0]))

    def references(self, split: str) -> list[str]:
        return list(read_lines(self.paths(split)[1]))

    def write(self, split: str, pairs: Iterable[Pair]) -> int:
        """Write one split, a sentence a line, and return its number of pairs."""
        count = 0
        source_path, target_path = self.paths(split)
        with source_path.open("wb") as sources, target_path.open("wb") as targets:
            for source, target in pairs:
                sources.write(f"{squeeze(source)}\n".encode())
                targets.write(f"{squeeze(target)}\n".encode())
                count += 1
        return count
