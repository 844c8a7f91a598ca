"""Corpus BLEU and chrF on detokenised text, with the tokeniser that the target language needs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sacrebleu import BLEU, CHRF

from nmt.base.text import Languages

# sacreBLEU's own choices for `zh`, `ja` and `ko`, extended to three-letter codes.
TOKENIZERS = (
    dict.fromkeys(("zh", "zho", "cmn", "yue"), "zh")
    | dict.fromkeys(("ja", "jpn"), "ja-mecab")
    | dict.fromkeys(("ko", "kor"), "ko-mecab")
)


def tokenizer_for(languages: Languages) -> str:
    """sacreBLEU's name for the tokeniser; `zh-Hans` and `zh_TW` count as `zh`."""
    return "none" if languages.pretokenized else TOKENIZERS.get(re.split("[-_]", languages.target)[0].lower(), "13a")


def bleu_metric(languages: Languages, per_sentence: bool = False) -> BLEU:
    return BLEU(tokenize=tokenizer_for(languages), force=True, effective_order=per_sentence)


@dataclass(frozen=True)
class Scores:
    bleu: float
    chrf: float
    precisions: list[float]  # of 1- to 4-grams, in percent
    brevity_penalty: float
    length_ratio: float
    signature: str
    chrf_signature: str


def score(outputs: Sequence[str], references: Sequence[str], languages: Languages) -> Scores:
    bleu, chrf = bleu_metric(languages), CHRF()
    result = bleu.corpus_score(outputs, [references])
    characters = chrf.corpus_score(outputs, [references])
    return Scores(
        result.score,
        characters.score,
        list(result.precisions),
        result.bp,
        result.ratio,
        str(bleu.get_signature()),
        str(chrf.get_signature()),
    )
