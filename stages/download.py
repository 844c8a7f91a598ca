from nmt.base import layout
from nmt.base.errors import run_command
from nmt.base.files import atomic_folder
from nmt.base.progress import say, track
from nmt.base.text import ParallelText
from nmt.corpus.catalogue import CORPORA
from nmt.corpus.settings import CorpusSettings
from nmt.experiment import params


def main() -> None:
    """Fetch or read the corpus that `corpus` names, and write it line-aligned to data/raw.

    Downloads are checksummed and cached. NMT_MIRROR names a folder to look in first.
    """
    corpus: CorpusSettings = params.read("corpus", CorpusSettings)
    splits = CORPORA[corpus.name](corpus)
    with atomic_folder(layout.RAW) as folder:
        text = ParallelText.create(folder, corpus.languages)
        for split, pairs in splits.items():
            say(f"{split}: {text.write(split, track(pairs, f'Reading {split}')):,} pairs")


if __name__ == "__main__":
    run_command(main)
