"""The `tokenize` stage: learns the vocabulary, and turns the clean training text into token ids."""

from nmt.base import layout, params
from nmt.base.data_stages import make_outputs
from nmt.base.files import atomic_folder
from nmt.base.plans import Plan
from nmt.base.sets import CORPUS, training_text
from nmt.base.settings import Seed
from nmt.console.progress import say
from nmt.data.preparation.batching import write_tokens
from nmt.data.preparation.vocab_learning import TokenizeSettings, learn_from_experiment
from stages.command import SEED, run_stage

CODE = ("stages/tokenize.py", "nmt/base", "nmt/data/preparation")


def main() -> None:
    """Learn one vocabulary for all languages and encode the corpus's training split into data/tokens.

    Reads the keys `tokenize` and `seed`, data/clean and data/sets/clean.

    Writes data/tokens.
    """
    settings: TokenizeSettings = params.read("tokenize", TokenizeSettings)
    seed: int = params.read("seed", Seed)
    reads = [path for text in [training_text(CORPUS), *settings.texts()] for path in text.paths("train")]
    plan = Plan.of(settings.model_dump() | {"seed": seed}, reads, CODE).from_keys("seed", "tokenize")
    make_outputs("tokenize", plan, [layout.TOKENS], lambda: _tokenize(settings, seed))


def _tokenize(settings: TokenizeSettings, seed: int) -> None:
    vocab = learn_from_experiment(settings, seed)
    message = f"The vocabulary has {len(vocab)} tokens"
    if settings.vocab_size == "auto":
        message += ", chosen from the corpus"
    elif len(vocab) < settings.vocab_size and settings.type != "char":
        message += f"; the corpus is too small for tokenize.vocab_size {settings.vocab_size}, so it was shrunk"
    say(message)
    with atomic_folder(layout.TOKENS) as folder:
        vocab.save(folder)
        write_tokens(training_text(CORPUS).pairs("train"), vocab, folder)


if __name__ == "__main__":
    run_stage(main, SEED)
