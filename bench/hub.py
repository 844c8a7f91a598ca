"""Times t5-small with a beam of 5, through our search, through CTranslate2 and through `generate` of transformers.

Run `python -m bench.hub SOURCES REFERENCES` on English and German lines.
"""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sacrebleu
import torch
from more_itertools import chunked
from tabulate import tabulate
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from bench.harness import spread
from nmt import Translator
from nmt.base.files import read_pairs
from nmt.console.entry import run_command
from nmt.models.hardware import describe, has_fast_bf16
from nmt.search.request import length_limit

NAME, PREFIX = "google-t5/t5-small", "translate English to German: "
Translate = Callable[[list[str]], list[str]]


def ours(**loading: Any) -> Translate:
    """Returns a function that translates with our `Translator`, without protection."""
    translator = Translator.load(f"hub:{NAME}", prefix=PREFIX, device="cpu", **loading)
    return lambda lines: translator.translate(lines, protect=False)


def generate(dtype: torch.dtype, batch_size: int) -> Translate:
    """Returns a function that translates with transformers, in batches of similar length and with our length limit."""
    tokenizer, model = AutoTokenizer.from_pretrained(NAME), AutoModelForSeq2SeqLM.from_pretrained(NAME, dtype=dtype)

    def translate(lines: list[str]) -> list[str]:
        rows, outputs = tokenizer(lines, add_special_tokens=False)["input_ids"], dict[int, str]()
        for batch in chunked(sorted(range(len(lines)), key=lambda index: len(rows[index])), batch_size):
            inputs = tokenizer([PREFIX + lines[index] for index in batch], padding=True, return_tensors="pt")
            limit = length_limit(rows[batch[-1]], None) + 1
            tokens = model.generate(**inputs, num_beams=5, early_stopping=True, max_new_tokens=limit)
            outputs.update(zip(batch, tokenizer.batch_decode(tokens, skip_special_tokens=True), strict=True))
        return [outputs[index] for index in range(len(lines))]

    return translate


def main(sources: Path, references: Path, lines: int = 200, runs: int = 1, generate_batch: int = 16) -> None:
    """Print each one's speed and BLEU on `lines` evenly spaced lines. Loading is not timed."""
    pairs, cpu = list(read_pairs(sources, references)), torch.device("cpu")
    inputs, wanted = map(list, zip(*pairs[:: max(1, len(pairs) // lines)][:lines], strict=True))
    contenders = {"generate, fp32": generate(torch.float32, generate_batch), "nmt, fp32": ours(precision="fp32")}
    if has_fast_bf16(cpu):
        contenders |= {"generate, bf16": generate(torch.bfloat16, generate_batch), "nmt, bf16": ours(precision="bf16")}
    contenders["nmt, ctranslate2, int8"] = ours(engine="ctranslate2", precision="int8")
    rows = []
    for name, translate in contenders.items():
        translate(inputs[:2])  # the first call pays for setting up
        speeds, used = [], time.process_time()
        for _ in range(runs):
            start, outputs = time.perf_counter(), translate(inputs)
            speeds.append(len(inputs) / (time.perf_counter() - start))
        bleu = sacrebleu.corpus_bleu(outputs, [wanted]).score
        rows.append((name, spread(speeds), (time.process_time() - used) / runs, bleu))
    print(f"{len(inputs)} lines; {describe(cpu, torch.float32).removesuffix(', fp32')}\n")
    print(tabulate(rows, ("", "Sentences/s", "CPU seconds", "BLEU"), "pipe", floatfmt=".1f"))


if __name__ == "__main__":
    run_command(main)
