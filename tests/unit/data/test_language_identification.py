import unicodedata

import numpy as np
import pytest
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from nmt.data.cleaning.language_identification import BatchedIdentifier, knows, likeliest, surely_not

ENGLISH = "The children were playing in the garden when it began to rain."
GERMAN = "Die Kinder spielten im Garten, als es zu regnen begann."
CZECH = "Děti si hrály na zahradě, když začalo pršet, a proto běžely domů."
SLOVAK = "Deti sa hrali v záhrade, keď začalo pršať, a preto bežali domov."
CHINESE = "开始下雨的时候，孩子们正在花园里玩。"


def test_a_batch_is_scored_as_the_library_scores_each_text():
    library = LanguageIdentifier.from_model_file(MODEL_FILE)
    texts = [text[:end] for text in (ENGLISH, GERMAN, CZECH, CHINESE, "la la la la la la") for end in range(5, 70, 9)]
    model = BatchedIdentifier(library)
    for text, scores in zip(texts, model.scores([text.encode() for text in texts]), strict=True):
        expected = library.rank(text)
        found = [scores[model.codes == code].max() for code, _ in expected]
        np.testing.assert_allclose(found, [score for _, score in expected], rtol=1e-4)


@pytest.mark.parametrize("tag", ["de", "deu", "pt_BR", "nb", "zh-Hant", "zh_CN", "sr@latin", "sr", "tl", "ja", "gn"])
def test_known_languages(tag):
    assert knows(tag)


@pytest.mark.parametrize("tag", ["ay", "aym", "gsw", "hi-Latn", "src", "zxx"])
def test_nothing_is_said_of_an_unknown_language(tag):
    assert not knows(tag)
    assert surely_not([ENGLISH], tag) == [False]


def test_only_long_prose_in_another_language_is_named():
    code = "Siehe {the_name_of_this_thing} https://example.com/what-you-should-know-about-the-weather"
    texts = [GERMAN, ENGLISH, ENGLISH.upper(), CHINESE, "The end", "", code]
    assert surely_not(texts, "de") == [False, True, True, True, False, False, False]
    assert surely_not([], "de") == []
    assert likeliest([GERMAN, "Ja", ""]) == "de"


def test_a_close_relative_is_a_rival_only_when_named():
    assert surely_not([CZECH, SLOVAK, ENGLISH], "sk") == [False, False, True]
    assert surely_not([CZECH, SLOVAK], "sk", ["cs", "sk", "ay"]) == [True, False]
    assert surely_not([ENGLISH], "sk", ["ay"]) == [False]


def test_decomposed_text_is_identified_like_composed_text():
    decomposed = unicodedata.normalize("NFD", "오늘 아침에 우리는 시장에 가서 과일을 샀습니다.")
    assert likeliest([decomposed]) == "ko"
    assert surely_not([decomposed], "ko") == [False]
