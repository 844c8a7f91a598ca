"""Times beam 5 from text to text, in whichever environment has the engine, and prints `[seconds, output]`."""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

Translate = Callable[[list[str]], list[str]]


def ours(*folders: str) -> Translate:
    """Returns a function that translates with our models. Protection is off, as the other engines have none."""
    from nmt.console.entry import tune_process

    tune_process(training=False)  # as the command does, before torch is imported
    from nmt import Translator

    return partial(Translator.load(folders, device="cpu").translate, protect=False)


def ctranslate2(folder: str, precision: str, cores: str) -> Translate:
    """Returns a function that translates with CTranslate2 alone.

    It has a single-threaded worker for each core, as CTranslate2's manual advises for throughput.
    """
    from ctranslate2 import Translator
    from sentencepiece import SentencePieceProcessor

    vocab = SentencePieceProcessor(model_file=f"{folder}/vocab.model")
    translator = Translator(folder, compute_type=precision, inter_threads=int(cores), intra_threads=1)

    def translate(lines: list[str]) -> list[str]:
        results = translator.translate_batch(vocab.encode(lines, out_type=str), beam_size=5, max_batch_size=64)
        return [vocab.decode(result.hypotheses[0]) for result in results]

    return translate


if __name__ == "__main__":
    _, path, engine, *arguments = sys.argv
    lines = Path(path).read_text(encoding="utf-8").splitlines()
    translate = ours(*arguments) if engine == "nmt" else ctranslate2(*arguments)
    translate(lines[:20])  # the first call pays for setting up
    start = time.perf_counter()
    output = translate(lines)
    print(json.dumps([time.perf_counter() - start, output]))
