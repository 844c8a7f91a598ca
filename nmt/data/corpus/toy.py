"""Makes up a language pair that a tiny model learns in seconds.

The target has its own words, puts adjectives after nouns and the verb last: "the red cat sees a dog ." becomes "la miu
rubo un vau vidat .".
"""

import random

from nmt.base.text import Pair
from nmt.data.corpus.reader_interface import Corpus, corpus_from_lists
from nmt.data.corpus.settings import CorpusSettings

NOUNS = {"cat": "miu", "dog": "vau", "bird": "pipi", "fish": "blub", "horse": "hiha", "mouse": "kiko", "frog": "kvak"}
ADJECTIVES = {"red": "rubo", "small": "eta", "old": "senu", "quick": "zumi", "green": "verdo", "": ""}
VERBS = {"sees": "vidat", "follows": "sekut", "likes": "amat", "hears": "audit", "feeds": "nutrit"}
ARTICLES = {"the": "la", "a": "un"}
SIZES = {"train": 1500, "val": 60, "test": 60}


def read(settings: CorpusSettings, key: str) -> Corpus:
    """Generates the three splits, which share no sentence."""
    generator = random.Random(0)  # a corpus is fixed; `seed` is for training

    def phrase() -> Pair:
        article, adjective, noun = (generator.choice(list(words)) for words in (ARTICLES, ADJECTIVES, NOUNS))
        return f"{article} {adjective} {noun}", f"{ARTICLES[article]} {NOUNS[noun]} {ADJECTIVES[adjective]}"

    distinct: dict[str, str] = {}
    while len(distinct) < sum(SIZES.values()):
        subject, verb, thing = phrase(), generator.choice(list(VERBS)), phrase()
        distinct[f"{subject[0]} {verb} {thing[0]} ."] = f"{subject[1]} {thing[1]} {VERBS[verb]} ."
    pairs = iter(distinct.items())
    return corpus_from_lists(
        "toy", "generated", {split: [next(pairs) for _ in range(size)] for split, size in SIZES.items()}
    )
