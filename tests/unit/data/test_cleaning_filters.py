"""Each cleaning filter on its own: what it drops and what it spares."""

import pytest

from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.data.cleaning.filters import CopyFilter, LanguageFilter, LengthRatioFilter, NumberFilter, fit_filters
from nmt.data.cleaning.settings import CleanSettings
from nmt.data.cleaning.synthetic import LoopFilter
from nmt.data.cleaning.word_filter import WordFilter
from nmt.data.cleaning.wrong_language_files import refuse_other_language
from tests.cleaning import GOOD, NOISE
from tests.made_up import GERMAN


def test_words_finds_the_pairs_that_share_no_meaning():
    wrong = [
        ("The baker buys a small boat after work.", "Meine Schwester putzt jeden Morgen die alte Lampe."),
        ("A child draws the red shoes in the kitchen.", "Unser Lehrer sucht jeden Morgen die alte Lampe."),
    ]
    unknown = [("Nothing here was ever seen.", "Nichts davon kam je vor.")]
    words = WordFilter(GOOD + wrong, Languages("en", "de"))
    assert words(GOOD + unknown + wrong) == [False] * (len(GOOD) + 1) + [True, True]
    assert WordFilter(wrong, Languages("en", "de"))(wrong) == [False, False] and words([]) == []


@pytest.mark.parametrize(
    ("source", "target", "dropped"),
    [
        ("Good morning", "Good morning", True),
        ("Where did you put my keys today?", "where did you put my keys today", True),
        ("我们明天早上见面", "我们明天早上见面", True),
        ("Bluetooth", "Bluetooth", False),
        ("New York City", "New York City", False),
        ("Firmware version", "Firmware-Version", False),
        ("{first_name} {last_name} https://example.com/a", "{first_name} {last_name} https://example.com/a", False),
        ("12:30", "12:30", False),
    ],
)
def test_copies(source, target, dropped):
    assert CopyFilter([], Languages("es", "ay"))([(source, target)]) == [dropped]


@pytest.mark.parametrize(
    ("source", "target", "text"),
    [("bs", "hr", "Djeca se igraju u parku."), ("nb", "da", "Han har en stor hund."), ("en-US", "en-GB", GOOD[0][0])],
)
def test_close_languages_may_share_a_sentence(source, target, text):
    assert CopyFilter([], Languages(source, target))([(text, text)]) == [False]


@pytest.mark.parametrize(
    ("language", "source", "target"),
    [
        ("de", "It costs 1,914.50 euros", "Es kostet 1.914,5 Euro"),
        ("fr", "12,500 people", "12 500 personnes"),
        ("ar", "Room 204", "الغرفة ٢٠٤"),
        ("hi", "In 1947", "१९४७ में"),
        ("ja", "Page 37", "３７ページ"),
        ("zh", "1.5 million people", "150万人"),
        ("zh", "365 days", "三百六十五天"),
        ("zh", "On March 7", "3月7日"),
        ("de", "365 days and three nights", "dreihundertfünfundsechzig Tage und 3 Nächte"),
        ("ru", "with 25 friends", "с двадцатью пятью друзьями"),
        ("de", "at 3 pm in the 90s", "um 15 Uhr in den 1990ern"),
        ("de", "on 05/03/2021", "am 3.5.2021"),
        ("fr", "in the 19th century", "au XIXe siècle"),
        ("am", "In 1985", "በ፲፱፻፹፭"),
        ("ta", "250 goats", "௨௱௫௰ ஆடுகள்"),
        ("de", "Chapter 12 has 5 m2", "Kapitel Ⅻ hat 5 m²"),
        ("de", "two weeks", "14 Tage"),
        ("ay", "345 sheep", "kimsa pataka pusi tunka phisqani iwija"),
    ],
)
def test_a_number_may_be_written_in_many_ways(language, source, target):
    strict = NumberFilter([("a 7", "b 8")] * 5, Languages("en", language))
    assert strict([(source, target), (f"{source}, 68", f"{target}, 86")]) == [False, True]


def test_a_number_alone_counts_when_it_is_large_or_the_corpus_is_noisy():
    pairs = [("Pay 100 euros", "Zahle 1000 Euro"), ("Built in 1874", "Erbaut"), ("Phase C", "Phase L3")]
    assert NumberFilter(GOOD, GERMAN)(pairs) == [True, True, False]
    assert NumberFilter(GOOD + [NOISE["numbers"]] * 5, GERMAN)(pairs) == [True, True, True]


def test_a_scripts_own_numerals_must_agree_too():
    numbers = NumberFilter([], Languages("en", "am"))
    assert numbers([("150 sheep", "፻፶ በጎች"), ("150 sheep", "፫፻ በጎች")]) == [False, True]


def test_a_number_alone_stays_where_we_cannot_read_the_corpus_words_for_it():
    spelled = [("The hall has 200 chairs.", "Wakka mo tiri nuunu sepe."), ("I see 300 hens.", "Mo kiri saasa pepe.")]
    disagreeing = ("The farm has 450 cows.", "Kuro mo tiri 540 nante.")
    for language in ("tw", "ee", "qu"):
        assert NumberFilter(spelled, Languages("en", language))([*spelled, disagreeing]) == [False, False, True]


def test_the_usual_ratio_is_the_corpus_own():
    wordy = [(source, f"{target} {target} {target}") for source, target in GOOD]
    assert LengthRatioFilter(GOOD, GERMAN)([GOOD[0], wordy[0], ("Ok", "In Ordnung, danke")]) == [False, True, False]
    assert LengthRatioFilter(wordy, GERMAN)([GOOD[0], wordy[0]]) == [True, False]
    assert LengthRatioFilter(GOOD[:5], GERMAN)([wordy[0]]) == [False]


def test_a_language_is_judged_only_where_the_identifier_knows_it():
    named = ("Visit Nuestra Señora de la Candelaria del Río", "Besuche Nuestra Señora de la Candelaria del Río")
    pairs = [NOISE["language"], GOOD[0][::-1], named, ("Thank you", "Merci bien")]
    assert LanguageFilter(GOOD, GERMAN)(pairs) == [True, True, False, False]
    assert LanguageFilter(GOOD, Languages("en", "ay"))(pairs) == [False, True, False, False]
    backwards = [(source, target[::-1]) for source, target in GOOD]
    assert not any(LanguageFilter(backwards, GERMAN)(backwards))


def test_pairs_that_are_too_long_to_keep_set_no_limit():
    pages = [(f"{source} " * 40, target) for source, target in GOOD]
    limits = [fit_filters(CleanSettings(), pairs, GERMAN)["ratio"].limits for pairs in (GOOD, GOOD + pages)]
    assert limits[0] == limits[1]


def test_loops():
    source, target = GOOD[0]
    loops = [
        f"{target} ja ja ja ja",
        "der Mann und der Hund mit der Mann und der Hund und der Mann und der Hund",
        "的" * 9,
    ]
    assert LoopFilter()([(source, each) for each in loops]) == [True] * 3
    assert not any(LoopFilter()([*GOOD, ("no no no no", "nein nein nein nein"), ("Wait", "Warte......")]))


CZECH = ["Zařízení se nepodařilo připojit, zkontrolujte prosím své přihlašovací údaje."] * 8
SLOVAK = ["Zariadenie sa nepodarilo pripojiť, skontrolujte prosím svoje prihlasovacie údaje."] * 8
SPANISH = ["Los niños juegan en la plaza mientras sus abuelos hablan del tiempo y de la cosecha."] * 8
AYMARA = ["Wawanakax qhathuna anatapxi, achachilanakapax pachata ukhamaraki yaputa parlapxi."] * 8


@pytest.mark.parametrize(
    ("language", "right", "rival", "wrong"), [("ay", AYMARA, "es", SPANISH), ("cs", CZECH, "sk", SLOVAK)]
)
def test_text_to_translate_is_told_from_the_experiments_other_languages(language, right, rival, wrong):
    with pytest.raises(NmtError, match=f"mono is in {rival}, but .* read {language}"):
        refuse_other_language(wrong, "mono", language, ["en", rival], right)
    refuse_other_language(right, "mono", language, ["en", rival], right)
    refuse_other_language(wrong, "mono", language, ["en", rival], wrong)  # the identifier cannot tell the two apart
