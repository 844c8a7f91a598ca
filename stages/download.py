from nmt.base import layout
from nmt.base.errors import run_command
from nmt.base.files import atomic_folder
from nmt.corpus.catalogue import write_corpus
from nmt.corpus.settings import CorpusSettings
from nmt.experiment import params


def main() -> None:
    """Fetch or read the corpus that `corpus` names, and write it line-aligned to data/raw.

    Downloads are checksummed and cached. NMT_MIRROR names a folder to look in first.
    """
    corpus: CorpusSettings = params.read("corpus", CorpusSettings)
    with atomic_folder(layout.RAW) as folder:
        write_corpus(corpus, folder)


if __name__ == "__main__":
    run_command(main)
