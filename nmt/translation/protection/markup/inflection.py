"""Lists the singulars that a word may be the plural of, so that a glossary's terms also match in the plural.

A stemmer would not do, as it takes `setting` for `set`.
"""

import re
from functools import cache

from nmt.base.languages import base_language, parse_tag

# The plural rules of each language, separated by spaces. A rule has one of three forms:
#   s         the plural adds `s`
#   y>ies     the plural has `ies` in place of the singular's `y`
#   x,z>+es   the plural adds `es` after `x` or `z`; the `+` stands for the singular's ending
ENDINGS = {
    "en": "s s,x,z,ch,sh,o>+es y>ies iz>izzes lf>lves knife>knives wife>wives thief>thieves sis>ses dex>dices "
    "tex>tices ix>ices man>men child>children person>people mouse>mice foot>feet tooth>teeth erion>eria enon>ena",
    "de": "e en s e,el,er>+n in>innen nis>nisse,nissen um,us>en to>ten ma>men ild,eld,ied,ind>+er,+ern",
    "nl": "s en heid>heden um>a aam>amen aat>aten aal>alen aar>aren oom>omen oon>onen uur>uren eel>elen eem>emen "
    "ief>ieven uis>uizen p>ppen t>tten k>kken l>llen n>nnen m>mmen g>ggen",
    "sv": "ar er arna erna a>or,orna e>ar,arna,+n,+r o>+n el>lar",
    "da": "e er ene erne e>+r,+rne",
    "no": "er ene e>+r,+ne",
    "fr": "s au,eu,ou>+x al,ail>aux",
    "es": "s d,j,l,n,r,s,x,y,í,ú>+es z>ces ón>ones án>anes én>enes ín>ines és>eses",
    "pt": "s r,s,z>+es ão>ões,ães m>ns al>ais el>éis,eis ol>óis il>is",
    "ca": "s a>es ca>ques ga>gues ió>ions s,x,ç>+os",
    "it": "o,e,io>i ma>mi a>e co>chi go>ghi ca>che ga>ghe",
    "ru": "ы и ов ей ам ами ах а>ы,и,ам,ами,ах ь,й,я>и,ей,ям,ями,ях о>а,ам,ами,ах ие>ия,ий,иям,иями,иях ия>ий "
    "ый,ая,ое>ые,ых,ым,ыми",
    "uk": "и і ів ам ами ах а>и,і,ам,ами,ах ь,я>і,ів,ям,ями,ях ія>ії,ій о>а,ам,ами,ах ий,а,е>і,их,ими",
    "pl": "y i e ów om ami ach a>y,i,e,om,ami,ach o,e>a,om,ami,ach",
    "cs": "y e ů ům ech a>y,ám,ami,ách o>a,ům,ech",
    "tr": "lar ler ları leri ların lerin",
}
# They look like plurals, but mean something else than their singulars.
OTHER_WORDS = {
    "en": {
        "news",
        "goods",
        "means",
        "does",
        "lens",
        "odds",
        "corps",
        "canvas",
        "besides",
        "sometimes",
        "yours",
        "ours",
    },
    "fr": {"cours", "fils", "fois", "mois", "sous", "plus", "moins"},
}
SHORTEST = 3  # letters of a singular that is not in capitals: `its` and `his` are no plurals
# The umlaut that a German plural may have gained, as in `Bäume` or `Gärten`
_LAST_UMLAUT = re.compile("[äöüÄÖÜ](?=u?[^aeiouäöü]+(?:e[lnr]?|e[lr]n)$)")
_PLAIN = str.maketrans("äöüÄÖÜ", "aouAOU")


def plural_language(tag: str) -> str:
    """Returns the key of `ENDINGS` for a language's tag. A private label is taken for English."""
    language = base_language(tag)
    if language in ("nb", "nn"):
        return "no"
    return language if parse_tag(language) else "en"


def singulars(word: str, language: str) -> list[str]:
    """Returns every singular that the rules allow for a word. `language` comes from `plural_language`.

    For `boxes` they are `boxe` and `box`. Few of them are real words, so they serve only to be looked up.
    """
    if word.lower() in OTHER_WORDS.get(language, ()) or word.endswith("ss"):
        return []
    found = [word.removesuffix(plural) + singular for singular, plural in _rules(language) if word.endswith(plural)]
    if language == "de":
        found += _singulars_without_umlaut(word)
    return [singular for singular in found if len(singular) >= SHORTEST or (len(singular) > 1 and singular.isupper())]


def _singulars_without_umlaut(word: str) -> list[str]:
    """Returns the singulars of a German plural that gained an umlaut: `Baum` for `Bäume`, `Apfel` for `Äpfel`."""
    plain = _LAST_UMLAUT.sub(lambda vowel: vowel[0].translate(_PLAIN), word)
    if plain == word:
        return []
    found = [plain.removesuffix(ending) for ending in ("e", "en", "er", "ern", "n") if plain.endswith(ending)]
    if plain.endswith(("el", "en", "er")):
        found.append(plain)
    return found


@cache
def _rules(language: str) -> list[tuple[str, str]]:
    """Expands a language's `ENDINGS` into pairs of a singular's ending and the plural's."""
    rules = []
    for rule in ENDINGS.get(language, "").split():
        ones, _, many = rule.rpartition(">")
        rules += [(one, ending.replace("+", one)) for one in ones.split(",") for ending in many.split(",")]
    # An ending that is a whole word may start with a capital: `Child` and `Children`.
    return rules + [(one.title(), many.title()) for one, many in rules if one[:1] == many[:1] and len(one) > 2]
