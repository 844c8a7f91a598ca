from collections.abc import Iterable

from more_itertools import flatten, map_reduce

from nmt.base import layout, params
from nmt.base.files import atomic_folder, read_lines
from nmt.base.sets import CORPUS, training_text
from nmt.base.settings import Seed
from nmt.base.text import ParallelText
from nmt.console.entry import run_command
from nmt.console.progress import say
from nmt.preparation.batching import write_tokens
from nmt.preparation.vocab import TokenizeSettings, evened_out, learn_vocabulary


def main() -> None:
    """Learn one vocabulary for all languages and encode the corpus's training split into data/tokens."""
    settings: TokenizeSettings = params.read("tokenize", TokenizeSettings)
    texts = list(map(training_text, settings.data)) if settings.data else _of_every_language()
    seed: int = params.read("seed", Seed)
    vocab = learn_vocabulary(_lines(texts, settings.sample, seed), settings, seed)
    shrunk = f"; the corpus is too small for tokenize.vocab_size {settings.vocab_size}, so it was shrunk"
    say(f"The vocabulary has {len(vocab)} tokens{shrunk if len(vocab) < settings.vocab_size else ''}")
    with atomic_folder(layout.TOKENS) as folder:
        vocab.save(folder)
        write_tokens(training_text(CORPUS).pairs("train"), vocab, folder)
    params.note_used("tokenize")


def _of_every_language() -> list[ParallelText]:
    """The corpus, and the entries of `data` that have another language. The others can be added at no cost."""
    corpus, *entries = map(training_text, [CORPUS, *params.section("data")])
    return [corpus, *(text for text in entries if not text.languages.among([corpus.languages]))]


def _lines(texts: list[ParallelText], size: int, seed: int) -> Iterable[str]:
    """The two languages of one pair are even as they are."""
    files = map_reduce((path for text in texts for path in text.paths("train")), lambda path: path.suffix)
    if len(files) == 2:
        return (line for text in texts for pair in text.pairs("train") for line in pair)
    return evened_out({language: flatten(map(read_lines, paths)) for language, paths in files.items()}, size, seed)


if __name__ == "__main__":
    run_command(main)
