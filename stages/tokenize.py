from itertools import chain

from nmt.base import layout
from nmt.base.errors import run_command
from nmt.base.files import atomic_folder
from nmt.base.progress import say
from nmt.base.settings import Seed
from nmt.base.text import ParallelText
from nmt.experiment import params
from nmt.preparation.batching import write_tokens
from nmt.preparation.vocab import TokenizeSettings, learn_vocabulary


def main() -> None:
    """Learn one vocabulary for both languages from the training split, and encode that split into data/tokens."""
    settings: TokenizeSettings = params.read("tokenize", TokenizeSettings)
    text = ParallelText.open(layout.CLEAN)
    vocab = learn_vocabulary(chain.from_iterable(text.pairs("train")), settings, params.read("seed", Seed))
    shrunk = f"; the corpus is too small for tokenize.vocab_size {settings.vocab_size}, so it was shrunk"
    say(f"The vocabulary has {len(vocab)} tokens{shrunk if len(vocab) < settings.vocab_size else ''}")
    with atomic_folder(layout.TOKENS) as folder:
        vocab.save(folder)
        write_tokens(text, vocab, folder)


if __name__ == "__main__":
    run_command(main)
