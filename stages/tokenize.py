from nmt.base import layout, params
from nmt.base.files import atomic_folder
from nmt.base.sets import CORPUS, training_text
from nmt.base.settings import Seed
from nmt.console.entry import run_command
from nmt.console.progress import say
from nmt.preparation.batching import write_tokens
from nmt.preparation.vocab import TokenizeSettings, learn_vocabulary


def main() -> None:
    """Learn one vocabulary for both languages and encode the corpus's training split into data/tokens."""
    settings: TokenizeSettings = params.read("tokenize", TokenizeSettings)
    lines = (line for name in settings.data for pair in training_text(name).pairs("train") for line in pair)
    vocab = learn_vocabulary(lines, settings, params.read("seed", Seed))
    shrunk = f"; the corpus is too small for tokenize.vocab_size {settings.vocab_size}, so it was shrunk"
    say(f"The vocabulary has {len(vocab)} tokens{shrunk if len(vocab) < settings.vocab_size else ''}")
    with atomic_folder(layout.TOKENS) as folder:
        vocab.save(folder)
        write_tokens(training_text(CORPUS).pairs("train"), vocab, folder)
    params.note_used("tokenize")


if __name__ == "__main__":
    run_command(main)
