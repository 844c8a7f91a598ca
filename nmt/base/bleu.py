"""BLEU with the tokeniser that the target language needs. Validation and the report share it."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

import regex
from sacrebleu import BLEU

from nmt.base.languages import UNSPACED_LANGUAGES, base_language, parse_tag
from nmt.base.text import Languages

# For the other languages without spaces, any finer tokeniser that sacreBLEU has is a download.
TOKENIZERS = dict.fromkeys(UNSPACED_LANGUAGES, "char") | {"zh": "zh", "yue": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}
# A language that stands for all in its scripts. Japanese and Korean may hold Han too.
SCRIPTS = {
    "zh": r"\p{Han}",
    "ja": r"\p{Hiragana}\p{Katakana}",
    "ko": r"\p{Hangul}",
    "th": r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}",
}
SCRIPT_LINES = 1000


def scored_as(languages: Languages, references: Iterable[str]) -> Languages:
    """The languages to give `bleu_metric`. If the target is not surely a language, one in the references' script.

    Three letters are not sure: `tok`, `raw` and `bpe` are all registered.
    """
    target = base_language(languages.target)
    if target in TOKENIZERS or (len(target) == 2 and parse_tag(target)):
        return languages
    letters = regex.sub(r"[^\p{L}\p{M}]+", "", "".join(islice(filter(None, references), SCRIPT_LINES)))
    counts = {code: len(regex.findall(f"[{script}]", letters)) for code, script in SCRIPTS.items()}
    if 3 * sum(counts.values()) <= len(letters):  # names and placeholders in Latin letters may well outnumber them
        return replace(languages, target="en")
    counts["zh"] //= 5
    return replace(languages, target=max(counts, key=counts.__getitem__))


def tokenizer_for(languages: Languages) -> str:
    """sacreBLEU's name for the tokeniser; `zh-Hans` and `zh_TW` count as `zh`."""
    return "none" if languages.pretokenized else TOKENIZERS.get(base_language(languages.target), "13a")


def bleu_metric(languages: Languages, per_sentence: bool = False) -> BLEU:
    return BLEU(tokenize=tokenizer_for(languages), force=True, effective_order=per_sentence)
