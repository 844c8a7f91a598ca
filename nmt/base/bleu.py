"""Sets up sacreBLEU with the tokeniser that the target language needs, for validation and for the report."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

import regex
from sacrebleu import BLEU

from nmt.base.languages import UNSPACED_LANGUAGES, base_language, parse_tag
from nmt.base.text import Languages

# For the other languages without spaces, any finer tokeniser that sacreBLEU has is a download.
TOKENIZERS = dict.fromkeys(UNSPACED_LANGUAGES, "char") | {"zh": "zh", "yue": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}
# Text in these scripts is tokenised as the language beside them is. Japanese and Korean may hold Han too.
SCRIPTS = {
    "zh": r"\p{Han}",
    "ja": r"\p{Hiragana}\p{Katakana}",
    "ko": r"\p{Hangul}",
    "th": r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}",
}
SCRIPT_LINES = 1000  # references that are read to tell their script


def scored_as(languages: Languages, references: Iterable[str]) -> Languages:
    """Returns the languages to give to `bleu_metric`.

    If the target's name is not surely a language, as with `tgt`, the references' script decides the tokeniser. A name
    of three letters is never sure, as `tok`, `raw` and `bpe` are all registered languages.
    """
    target = base_language(languages.target)
    if target in TOKENIZERS or (len(target) == 2 and parse_tag(target)):
        return languages
    letters = regex.sub(r"[^\p{L}\p{M}]+", "", "".join(islice(filter(None, references), SCRIPT_LINES)))
    counts = {code: len(regex.findall(f"[{script}]", letters)) for code, script in SCRIPTS.items()}
    # A third of the letters is enough, as names and placeholders in Latin letters may well outnumber the others.
    if 3 * sum(counts.values()) <= len(letters):
        return replace(languages, target="en")
    counts["zh"] //= 5  # so that a little kana or Hangul among Han means Japanese or Korean
    return replace(languages, target=max(counts, key=counts.__getitem__))


def tokenizer_for(languages: Languages) -> str:
    """Returns sacreBLEU's name for the target language's tokeniser. `zh-Hans` and `zh_TW` count as `zh`."""
    return "none" if languages.pretokenized else TOKENIZERS.get(base_language(languages.target), "13a")


def bleu_metric(languages: Languages, per_sentence: bool = False) -> BLEU:
    """Returns sacreBLEU's BLEU for these languages. With `per_sentence`, it suits sentences of under four words too."""
    return BLEU(tokenize=tokenizer_for(languages), force=True, effective_order=per_sentence)
