"""The filters: what they drop, what they spare, and where they stop the run."""

import random
from collections import Counter
from pathlib import Path

import pytest

from nmt.base import layout, sets
from nmt.base.files import read_json, write_lines
from nmt.base.text import Languages, ParallelText
from nmt.console.errors import NmtError
from nmt.data.cleaning.filters import CopyFilter, LanguageFilter, LengthRatioFilter, NumberFilter, fit_filters
from nmt.data.cleaning.settings import CleanSettings
from nmt.data.cleaning.synthetic import LoopFilter
from nmt.data.cleaning.word_filter import WordFilter
from nmt.data.cleaning.wrong_language_files import refuse_other_language
from nmt.pipeline.checks import check_params
from stages import check, clean, decode, download, report, synthesize, testset
from tests.made_up import GERMAN, pairs
from tests.support import contents, set_params

WHO = {"The baker": "Der Bäcker", "My sister": "Meine Schwester", "Our teacher": "Unser Lehrer", "A child": "Ein Kind"}
DOES = {"looks for": "sucht", "buys": "kauft", "cleans": "putzt", "draws": "zeichnet", "forgets": "vergisst"}
WHAT = {"the old lamp": "die alte Lampe", "a small boat": "ein kleines Boot", "the red shoes": "die roten Schuhe"}
WHEN = {"every morning": "jeden Morgen", "after work": "nach der Arbeit", "in the kitchen": "in der Küche"}
GOOD = [
    (f"{who} {does} {what} {when}.", f"{WHO[who]} {DOES[does]} {WHEN[when]} {WHAT[what]}.")
    for who in WHO
    for does in DOES
    for what in WHAT
    for when in WHEN
]
random.Random(0).shuffle(GOOD)
NOISE = {
    "copies": ("Please close the window before you leave.", "Please close the window before you leave."),
    "ratio": ("Yes, please.", "Wir bitten alle Gäste, ihre Zimmer am Tag der Abreise bis zum Mittag zu verlassen."),
    "numbers": ("The train leaves from platform 7.", "Der Zug fährt von Gleis 9 ab."),
    "language": ("We are waiting for the bus in the rain.", "Nous attendons le bus sous la pluie depuis ce matin."),
}


def save(name, rows):
    write_lines(Path(f"data/own/{name}.tsv"), map("\t".join, rows))


def cleaned(settings=None, **files):
    set_params({"corpus.name": "own"} | (settings or {}))
    for name, rows in files.items():
        save(name, rows)
    download.main()
    clean.main()
    return list(ParallelText.open(layout.CLEAN).pairs("train"))


def test_words_finds_the_pairs_that_share_no_meaning():
    wrong = [
        ("The baker buys a small boat after work.", "Meine Schwester putzt jeden Morgen die alte Lampe."),
        ("A child draws the red shoes in the kitchen.", "Unser Lehrer sucht jeden Morgen die alte Lampe."),
    ]
    unknown = [("Nothing here was ever seen.", "Nichts davon kam je vor.")]
    words = WordFilter(GOOD + wrong, Languages("en", "de"))
    assert words(GOOD + unknown + wrong) == [False] * (len(GOOD) + 1) + [True, True]
    assert WordFilter(wrong, Languages("en", "de"))(wrong) == [False, False] and words([]) == []


def test_misaligned_pairs_are_dropped_by_default_and_good_ones_stay(empty_experiment):
    good = pairs(1000, 0)
    misaligned = [(source, other) for (source, _), (_, other) in zip(pairs(100, 1), pairs(100, 2), strict=True)]
    kept = set(cleaned(train=random.Random(0).sample(good + misaligned, 1100), val=GOOD[:5], test=GOOD[5:10]))
    assert kept >= set(good) and len(kept & set(misaligned)) < 10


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


def test_each_filter_drops_its_noise_from_training_alone(empty_experiment):
    held_out = [(f"So: {source}", f"So: {target}") for source, target in NOISE.values()]
    files = {"train": GOOD[1:] + list(NOISE.values()), "val": GOOD[:1], "test": held_out}
    assert cleaned(**files) == GOOD[1:]
    assert list(ParallelText.open(layout.CLEAN).pairs("test")) == held_out
    tally = read_json(layout.CLEANING)["train"]
    assert tally["examples"] == {reason: [list(pair)] for reason, pair in NOISE.items()}
    assert sum(count for *_, kept, count in tally["grid"] if not kept) == len(NOISE)
    assert cleaned({"clean.filters": []}) == files["train"]
    assert set(cleaned({"clean.filters": ["numbers"]})) == set(files["train"]) - {NOISE["numbers"]}


@pytest.mark.parametrize("target", ["de", "ay"])
@pytest.mark.parametrize("name", ["b", "test"])
def test_a_swapped_file_is_named(empty_experiment, name, target):
    files = {"a": GOOD[:80], name: [pair[::-1] for pair in GOOD[80:90]], "c": GOOD[90:]}
    with pytest.raises(NmtError, match=rf"The sides of data/own/{name}\.tsv are swapped"):
        cleaned({"corpus.target": target, "corpus.held_out": 0.2}, **files)
    assert cleaned({"clean.filters": ["copies"]})


def test_a_file_with_a_side_in_another_language_is_named(empty_experiment):
    with pytest.warns(UserWarning, match=r"The fr side of data/own/all\.tsv is in de"):
        cleaned({"corpus.target": "fr"}, all=GOOD)


FRENCH = [(source, f"{NOISE['language'][1]} {'Oui' * number}") for number, (source, _) in enumerate(GOOD[:9])]


@pytest.mark.filterwarnings("ignore:The de side")
def test_a_file_in_a_third_language_is_dropped_or_else_stops_the_run(empty_experiment):
    assert cleaned(train=GOOD[20:], more=FRENCH, val=GOOD[10:15], test=GOOD[15:20]) == GOOD[20:]
    with pytest.raises(NmtError, match=r"de side of data/own/val\.tsv is in fr"):
        cleaned(val=FRENCH)
    cleaned(val=GOOD[10:15])
    set_params({"data.forgotten": {"path": "data/own/more.tsv", "training_only": True}})  # it lacks `target: fr`
    download.main("forgotten")
    with pytest.raises(NmtError, match=r"de side of data/own/more\.tsv is in fr"):
        clean.main()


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


def test_a_swapped_test_set_is_named(empty_experiment):
    save("news", [pair[::-1] for pair in GOOD[:9]])
    set_params({"tests.news": {"path": "data/own"}})
    with pytest.raises(NmtError, match=r"news\.tsv are swapped"):
        testset.main("news")


def test_an_unfiltered_entry_for_training_differs_from_the_corpus_in_its_noise_alone(empty_experiment):
    rows = [*GOOD, *((f"{source}!", f"{target}!") for source, target in GOOD[:60]), *NOISE.values()]
    filtered = cleaned({"corpus.held_out": 0.1}, all=rows)
    before = contents(layout.CLEAN)
    set_params({"data.raw": {"path": "data/own", "training_only": True, "clean": {"filters": []}}})
    download.main("raw")
    clean.main()
    noise = set(NOISE.values()) & set(ParallelText.open(layout.RAW).pairs("train"))
    assert noise and set(sets.training_text("raw").pairs("train")) == set(filtered) | noise
    assert contents(layout.CLEAN) == before
    assert [each.name for each in sets.all_sets()] == ["val", "test"]

    check.main()
    watched = contents(layout.RAW_SETS)
    set_params({"data.raw.clean": {"max_words": 9}})
    check.main()
    assert contents(layout.RAW_SETS) != watched
    for change, message in (
        ({"models.plain.val": "raw"}, "with a val split"),
        ({"data.raw.clean.x": 1}, "raw.clean.x"),
    ):
        set_params(change)
        with pytest.raises(NmtError, match=message):
            check_params()


def test_the_report_scores_no_split_of_an_entry_for_training(whole_copy):
    save("more", [*GOOD, NOISE["numbers"]])
    set_params({"data.more": {"path": "data/own", "training_only": True}})
    download.main("more")
    clean.main()
    decode.main("plain", data="more")
    report.main()
    assert "more-test" not in Path("reports/verdicts.json").read_text()
    card = Path("reports/data.md").read_text(encoding="utf-8")
    assert "`data/dropped.tsv` lists every dropped pair" in card
    assert "platform 7" in card and "(figures/lengths-more.png)" in card
    assert "platform" not in Path("reports/README.md").read_text(encoding="utf-8")


@pytest.mark.filterwarnings("ignore:taught")
def test_synthetic_pairs_lose_cut_off_output(whole_copy):
    set_params({"synthetic.taught": {"by": ["attention"], "text": "train", "lines": 40}})
    synthesize.main("taught")
    whole = set(sets.training_text("taught").sources("train"))
    set_params({"synthetic.taught.max_length": 8})
    synthesize.main("taught")
    assert set(sets.training_text("taught").sources("train")) < whole
    assert Counter(read_json(layout.SYNTHETIC / "taught" / layout.TALLIES)["train"]["dropped"])["cut_off"]


def test_text_to_translate_must_be_in_the_teachers_language(whole_copy):
    write_lines(Path("data/text.en"), [target for _, target in GOOD[:20]])
    set_params({"synthetic.taught": {"by": ["attention"], "text": "data/text.en"}})
    with pytest.raises(NmtError, match=r"data/text\.en .* is in de, but .* read en"):
        synthesize.main("taught")
    # The identifier does not know the toy's own language, so it has no say on text in it.
    write_lines(Path("data/text.de"), ParallelText.open(layout.CLEAN).references("train")[:20])
    set_params({"synthetic.taught": {"by": ["backward"], "text": "data/text.de"}})
    synthesize.main("taught")
