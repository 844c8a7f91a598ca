"""BLEU with the tokeniser that the target language needs. Validation and the report share it."""

from sacrebleu import BLEU

from nmt.base.languages import UNSPACED_LANGUAGES, base_language
from nmt.base.text import Languages

# For the other languages without spaces, any finer tokeniser that sacreBLEU has is a download.
TOKENIZERS = dict.fromkeys(UNSPACED_LANGUAGES, "char") | {"zh": "zh", "yue": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}


def tokenizer_for(languages: Languages) -> str:
    """sacreBLEU's name for the tokeniser; `zh-Hans` and `zh_TW` count as `zh`."""
    return "none" if languages.pretokenized else TOKENIZERS.get(base_language(languages.target), "13a")


def bleu_metric(languages: Languages, per_sentence: bool = False) -> BLEU:
    return BLEU(tokenize=tokenizer_for(languages), force=True, effective_order=per_sentence)
