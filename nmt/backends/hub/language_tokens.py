"""The tokens that tell a multilingual model which language to read or write: finding one, and naming a new one."""

import re
from typing import Any, NamedTuple

from langcodes.data_dicts import MACROLANGUAGES

from nmt.base.languages import base_language, distance, nearest, parse_tag, script_of

SIDES = ("source", "target")


class TokenForm(NamedTuple):
    """How one family of models spells its language tokens."""

    pattern: str  # its group is the language's tag
    template: str  # for a new token: `code` is the language's shortest code, and `alpha3` its code of three letters


_MBART = TokenForm(r"([a-z]{2,3})_[A-Z]{2}", "{code}_XX")  # its regions say nothing
# By the tokeniser's class.
FORMS = {
    "MarianTokenizer": TokenForm(r">>(\w+)<<", ">>{alpha3}<<"),
    "M2M100Tokenizer": TokenForm(r"__([a-z]{2,3})__", "__{code}__"),
    "NllbTokenizer": TokenForm(r"([a-z]{3}_[A-Z][a-z]{3})", "{alpha3}_{script}"),
    "MBartTokenizer": _MBART,
    "MBart50Tokenizer": _MBART,
    "T5Tokenizer": TokenForm(r"<2([a-z]{2,3}(?:_\w+)?)>", "<2{code}>"),  # MADLAD-400
}


def language_tokens(tokenizer: Any) -> dict[str, str]:
    """Returns each token that names a language, with its tag."""
    form = FORMS.get(type(tokenizer).__name__)
    if form is None:
        return {}
    pieces = [*tokenizer.get_vocab(), *getattr(tokenizer, "lang_token_to_id", ())]
    pattern = re.compile(form.pattern)
    return {piece: match[1] for piece in sorted(pieces) if (match := pattern.fullmatch(piece))}


def nearest_tokens(language: str, tags: dict[str, str]) -> list[str]:
    """Returns the tokens that fit a language best, given each token's tag.

    A model may have only a variety of it, as NLLB has Southern Pashto, `pbt_Arab`, for `ps`. That will do, unless the
    variety is a language with a two-letter code of its own: Indonesian does not stand for Malay.
    """
    code = base_language(language)
    found = nearest({token: distance(tag, language) for token, tag in tags.items()})
    if found or code in map(base_language, tags.values()):
        return found
    varieties = {
        token: code + tag[3:]
        for token, tag in tags.items()
        if len(base_language(tag)) == 3 and macrolanguage(tag) == code
    }
    return nearest({token: distance(tag, language) for token, tag in varieties.items()})


def macrolanguage(tag: str) -> str:
    """Returns the code of the language that this one is a variety of, or else its own."""
    code = base_language(tag)
    return MACROLANGUAGES.get(code, code)


def new_token(language: str, tokenizer: Any) -> str:
    """Names a token for a language that the model lacks, in the style of its own: `bzd_Latn` for NLLB."""
    form = FORMS[type(tokenizer).__name__]
    if re.fullmatch(form.pattern, language):  # the user has named the token
        return language
    if known := parse_tag(base_language(language)):
        code, alpha3 = base_language(language), known.to_alpha3()
    else:  # a label of the user's own, such as `src`
        code = alpha3 = re.sub("[^a-z]", "", language.lower())[:3].ljust(3, "x")
    return form.template.format(code=code, alpha3=alpha3, script=script_of(language) or "Zzzz")


def tag_of(token: str, tokenizer: Any) -> str:
    """Returns the tag in a language token, which the tokeniser need not have yet."""
    return re.sub(FORMS[type(tokenizer).__name__].pattern, r"\1", token)
