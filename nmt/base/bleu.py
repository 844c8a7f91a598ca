"""BLEU with the tokeniser that the target language needs. Validation and the report share it."""

from sacrebleu import BLEU

from nmt.base.languages import base_language
from nmt.base.text import Languages

# The last languages write no spaces between words, and any finer tokeniser that sacreBLEU has for them is a download.
TOKENIZERS = (
    dict.fromkeys(("zh", "yue"), "zh")
    | {"ja": "ja-mecab", "ko": "ko-mecab"}
    | dict.fromkeys(("th", "km", "lo", "my", "bo", "dz", "shn"), "char")
)


def tokenizer_for(languages: Languages) -> str:
    """sacreBLEU's name for the tokeniser; `zh-Hans` and `zh_TW` count as `zh`."""
    return "none" if languages.pretokenized else TOKENIZERS.get(base_language(languages.target), "13a")


def bleu_metric(languages: Languages, per_sentence: bool = False) -> BLEU:
    return BLEU(tokenize=tokenizer_for(languages), force=True, effective_order=per_sentence)
