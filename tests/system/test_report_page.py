"""reports/index.html in a real browser."""

import os
import re
import shutil
import unicodedata

import pytest
from playwright.sync_api import expect, sync_playwright

from nmt.base import layout
from nmt.base.files import read_json, read_lines, write_json
from nmt.base.text import Languages
from nmt.report.links import sentences_link
from nmt.report.preservation import CheckedLine
from nmt.translation.protection.markup.protection import Protection
from stages import report
from tests.browser import find_chromium
from tests.conftest import built_once
from tests.made_up import GERMAN, MadeUp, crowded, pairs, write_translation

HOSTILE = """</script><script>window.ran = 1</script><img src=x onerror="window.ran = 1"> & <!-- {{ 7*7 }}"""
# A source, its reference, and the outputs of `attention` and `transformer`.
FIRST_ROWS = [
    (HOSTILE, "one two three four five six", "one two three four other six", HOSTILE),
    ("😀 no {invalid_source} now", "😀 kein {invalid_source} jetzt", "😀 kein {valid_source}", "😀 {invalid_source}"),
    ("wait 25 s", "warte 25 s", "warte 52 s", "warte 25 s"),
    ("long", "lang", "=1+1 " * 200, "lang"),
    ("two doors", "2 Türen", "2 Türen 77 }", unicodedata.normalize("NFD", "2 Türen")),
]
CITES_LINES = "model, test: line 3 was cut off. There are 2 such lines: 3, 1,200."


def replace_first_lines(system, lines):
    rest = list(read_lines(layout.translation(system, "test")))[len(lines) :]
    log = read_json(layout.decoding_log(system, "test"))
    write_translation(system, "test", [*lines, *rest])
    write_json(layout.decoding_log(system, "test"), log)


def build_crowded(_):
    crowded([row[:2] for row in FIRST_ROWS] + pairs(55, "test"))
    for place, system in enumerate(("attention", "transformer"), 2):
        replace_first_lines(system, [row[place] for row in FIRST_ROWS])
    report.main()


def build_awkward(_):
    """Into Hebrew, with metrics that disagree, scores below zero, a wholly leaked set and a warning."""
    hebrew = str.maketrans("abcdefghijklmnopqrstuv", "אבגדהוזחטיכלמנסעפצקרשת")
    rows = [
        (f"{{name}} {source} 25", f"{{name}} {target.lower().translate(hebrew)} 25") for source, target in pairs(60, 1)
    ]
    metrics = {"judge": {"command": ["judge", "{output}"]}}
    made = MadeUp(rows, Languages("en", "he"), metrics=metrics, report={"metric": "judge", "baseline": "fluent"})
    made.test_set("leaked", made.train[:20])
    made.system("exact", [0.1, 0.11, 0.12], warnings=[HOSTILE])
    made.system("fluent", [0.4, 0.41, 0.42])
    means = {"exact": -0.2, "fluent": 0.4, layout.COPY_SOURCE: -0.8}
    made.measure("judge", lambda system, seed, row: means[system] + (row * seed % 7 - 3) / 10)
    tallies = read_json(layout.CLEANING)
    tallies["train"]["examples"] = {"duplicate": [[HOSTILE, "{name} שלום עולם!"]]}
    write_json(layout.CLEANING, tallies)
    report.main()


def build_large(_):
    """Arabic to Chinese, and more sentences than the page holds."""
    rows = [(f"{{name}} افتح الباب الكبير الآن {number}", f"今天天气很好{{name}}{number}") for number in range(1500)]
    made = MadeUp(rows, Languages("ar", "zh_CN"))
    made.system("model", 0, lacks=["val"], warnings=[CITES_LINES])
    replace_first_lines("model", ["今天天气不好{name}0", "اَلْبَابُ الكبير"])
    report.main()


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return lambda build: built_once(tmp_path_factory, build.__name__, build)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        if not (chromium := find_chromium(playwright)):
            (pytest.fail if os.environ.get("NMT_REQUIRE_BROWSER") else pytest.skip)("Chromium is not installed")
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, folders, tmp_path):
    """Opens a page that lies alone in a folder. Every test also checks that it fetched nothing and raised no error."""
    page, requests, errors = browser.new_page(offline=True), set(), []
    page.on("request", lambda request: requests.add(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.set_default_timeout(15_000)
    address = (tmp_path / "index.html").as_uri()

    def open_page(build):
        shutil.copy(folders(build) / "reports/index.html", tmp_path)
        page.goto(address)
        return page

    yield open_page
    page.close()
    assert (requests, errors) == ({address}, [])


@pytest.fixture
def page(visit):
    return visit(build_crowded)


def show(page, first="attention", second="transformer", order="line"):
    for control, value in (("#first", first), ("#second", second), ("#order", order)):
        page.select_option(control, value)
    return page.locator("#list > li")


def marks(locator, selector="mark"):
    return [(mark.get_attribute("class"), mark.text_content()) for mark in locator.locator(selector).all()]


def test_corpus_text_stays_text_and_is_cut_short(page):
    cards = show(page)
    for card, row in zip(cards.all(), FIRST_ROWS[:3], strict=False):
        assert tuple(card.locator("dd").all_text_contents()) == row
    assert cards.nth(3).locator("dd").nth(2).text_content() == f"{FIRST_ROWS[3][2][:499]}…"
    assert page.evaluate("window.ran") is None
    assert page.locator("img").count() == 0


def test_matching_ngrams_are_marked_and_omitted_words_underlined(page):
    _, reference, output, _ = show(page).first.locator("dd").all()
    assert marks(output) == [("n4", "one two three four"), ("n1", "six")]
    assert marks(reference, ".by2") == [("omitted by2", "five")]


def test_a_placeholder_is_one_token_and_a_broken_one_shows(page):
    card = show(page).nth(1)
    source, _, broken, intact = card.locator("dd").all()
    assert marks(broken) == [("n2", "😀 kein")]
    assert marks(intact) == [("n1", "😀"), ("n1", "{invalid_source}")]
    assert [each.locator(".broken").all_text_contents() for each in (source, broken, intact)] == [
        ["{invalid_source}"],
        ["{valid_source}"],
        [],
    ]
    expect(card.locator(".fault")).to_have_text("attention omits {invalid_source}, invents {valid_source}")


def test_the_reader_can_filter_for_what_is_broken(page):
    lines = show(page, second="copy-source").locator("dt:first-child")
    page.select_option("#only", "placeholders")
    expect(lines).to_have_text(["Source, line 1", "Source, line 2", "Source, line 5"])
    show(page, "transformer", "copy-source")
    expect(lines).to_have_count(0)
    show(page)
    page.select_option("#only", "numbers")
    expect(lines.filter(has_text="line 3")).to_have_count(1)
    expect(lines.filter(has_text="line 2")).to_have_count(0)


def test_the_largest_differences_come_first(page):
    cards = show(page, "attention", "copy-source", "differ").all()
    scores = [[int(text) for text in card.locator("dt span + span").all_text_contents() if text] for card in cards]
    gaps = [abs(first - second) for first, second in scores]
    assert gaps == sorted(gaps, reverse=True)
    assert gaps[0] > 0


def test_it_works_by_keyboard_and_search_trims_and_highlights(page):
    page.keyboard.press("Tab")
    reached = {page.evaluate("document.activeElement.id")}
    page.locator("nav").get_by_text("Sentences").press("Enter")
    for _ in range(10):
        page.keyboard.press("Tab")
        reached.add(focused := page.evaluate("document.activeElement.id"))
        if focused == "more":
            break
    assert {"set", "first", "second", "order", "only", "search", "more"} <= reached
    page.keyboard.press("Enter")
    expect(page.locator("#list > li")).to_have_count(30)
    for query, hit in {"  FIVE  six ": "five six", "7*7 }": "7*7 }"}.items():
        page.fill("#search", query)
        expect(page.locator("#list > li")).to_have_count(1)
        assert "".join(page.locator("#list .hit").all_text_contents()) == hit


def test_a_set_has_its_own_ranking_and_sentences(page):
    page.select_option("#set", "shop")
    expect(page.locator("#ranking h2:visible")).to_contain_text("26 unseen test sentences of shop")
    expect(page.locator("#ranking .warning:visible")).to_contain_text("14 of its 40")
    expect(page.get_by_role("region", name="With the seen sentences")).to_contain_text("vendor_b")
    expect(page.locator("#count")).to_have_text("Showing 10 of 40.")
    expect(show(page, "vendor_b").first).to_contain_text("seen in training")
    page.select_option("#set", "news_2")
    assert [card.locator("dd").count() for card in page.locator("#list > li").all()[:2]] == [4, 5]
    page.select_option("#set", "test.reversed")
    expect(page.locator("#first option")).to_have_text(["backward"])


def view(page):
    """All that the reader chose, and what it shows."""
    return (
        page.locator("select, input").evaluate_all("all => all.map(each => each.value)"),
        page.locator("#list > li, #maps, #ranking h2:visible, [aria-pressed=true]").all_text_contents(),
        page.locator(".faint").count(),
    )


def test_back_reload_and_a_sent_link_bring_back_the_view(page, browser):
    steps = [
        lambda: page.select_option("#set", "shop"),
        lambda: page.select_option("#looker", "plain"),
        lambda: page.locator("#why").get_by_role("button", name="mixed").click(),
        lambda: page.select_option("#first", "plain"),
        lambda: page.select_option("#second", "mixed"),
        lambda: page.select_option("#order", "line"),
        lambda: page.select_option("#only", "terms"),
        lambda: page.select_option("#only", "all"),
        lambda: page.locator("#search").press_sequentially("tür"),
        lambda: page.click("#more"),
    ]
    views = [view(page)]
    for step in steps:
        step()
        assert view(page) != views[-1]
        views.append(view(page))
    other = browser.new_page()
    other.goto(page.url)
    assert view(other) == views[-1]
    expect(other.locator("#sentences h2")).to_be_in_viewport()
    other.close()
    page.reload()
    assert view(page) == views.pop()
    for before in reversed(views):
        page.go_back()
        assert view(page) == before


def test_the_navigation_keeps_the_view_and_back_returns(page):
    page.select_option("#set", "shop")
    before = view(page)
    for link in page.locator("nav a").all():
        link.click()
        expect(page.locator(f"{link.get_attribute('href')} h2:visible")).to_be_in_viewport()
        assert view(page) == before
        expect(link).to_have_attribute("aria-current", "true")
        page.go_back()
        expect(page.locator("h1")).to_be_in_viewport()


def test_a_bad_address_falls_back(page):
    before, address = view(page), page.url
    for bad in ('#"]%E0?set=gone&first=gone&order=constructor&only=&shown=-3&pick=gone&looker=%', "#attention"):
        page.goto(address + bad)
        assert view(page) == before
    expect(page.locator("#attention h2")).to_be_in_viewport()


def test_show_more_keeps_the_place_and_the_focus_until_it_hands_it_on(page):
    page.focus("#more")
    for shown, focused in ((30, "#more"), (50, "#more"), (60, "#list > li:nth-child(51)")):
        top = page.evaluate("scrollY")
        page.keyboard.press("Enter")
        expect(page.locator("#list > li")).to_have_count(shown)
        expect(page.locator(focused)).to_be_focused()
        assert page.evaluate("scrollY") == top


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_search_ignores_unicode_form(page, form):
    cards = show(page)
    page.fill("#search", unicodedata.normalize(form, "türen"))
    expect(cards).to_have_count(1)
    hits = ["".join(each.locator(".hit").all_text_contents()) for each in cards.locator("dd").all()]
    assert hits == ["", "Türen", "Türen", "Türen"]


def test_an_empty_list_says_why(page):
    show(page, "linear", "copy-source")
    for only, search, reason in (
        ("terms", "", "The sources of this set have no glossary terms"),
        ("all", "zebra", "No source, reference or output of linear or copy-source contains “zebra”"),
        ("numbers", "long", "No sentence that contains “long” has a changed or invented number"),
    ):
        page.select_option("#only", only)
        page.fill("#search", search)
        expect(page.locator("#count")).to_contain_text(reason)


@pytest.mark.parametrize(
    ("source", "reference", "output", "invented"),
    [
        ("open it", "öffne es", "öffne 3 es}", ["}", "3"]),
        ("wait 25 s", "warte 25 s", "warte 25 s 52", ["52"]),
        ("see %1$s", "siehe %1$s", "siehe %1$s 1", ["1"]),
        ("two doors", "2 Türen", "2 Türen", []),
        ("seven days", "sieben Tage", "7 Tage", []),
        ("seven days", "sieben Tage", "8 Tage, 0 Nächte", ["8", "0"]),
        ("1,000.5 m² at 10:30", "", "1 000,5 m2 um 10.30", []),
        ("on 3/5/2020", "", "am 05.03.2020", []),
        ("25 doors", "", "٢٥ باب", []),
        ("type }", "", "tippe }", []),
        ("{n, plural, one {a} other {b}}", "", "{n, plural, one {c} other {d}}", []),
    ],
)
def test_what_counts_as_invented(source, reference, output, invented):
    faults = CheckedLine(Protection(), GERMAN, source, [reference], output).faults()
    assert [text for _, what, text in faults if what == "invents"] == invented


def test_an_invented_number_or_brace_is_marked_filtered_and_counted(page):
    card = show(page).filter(has_text="two doors")
    for only in ("numbers", "placeholders"):
        page.select_option("#only", only)
        expect(card.locator(".broken")).to_have_text(["77", "}"])
        expect(card.locator(".fault")).to_have_text("attention invents }, invents 77")
    table = page.get_by_role("region", name="What survives translation")
    column = [text.split()[0] for text in table.locator("thead th").all_text_contents()].index("Numbers")
    # `transformer` has the sources' one number, and its 2 is the reference's. `attention` writes another for it,
    # and adds 77 and, however often, 1.
    cells = [table.locator("tr", has_text=name).locator("th, td").nth(column) for name in ("transformer", "attention")]
    assert [cell.text_content() for cell in cells] == ["1 of 1", "0 of 1, 2 invented"]


def test_it_links_to_the_files_beside_it(page, folders):
    links = set(page.locator("a:not([href^='#'])").evaluate_all("all => all.map(each => each.getAttribute('href'))"))
    folder = folders(build_crowded) / "reports"
    figures = {f"figures/{each.name}" for each in folder.glob("figures/*.pdf")}
    tables = {f"tables/{path.name}" for path in folder.glob("tables/*.tex")}
    assert links == {"scores.tex", "scores.csv", "verdicts.json", *figures, *tables}
    assert len(figures) > 2 and all((folder / link).exists() for link in links)


def test_warnings_and_the_data_card_show_and_stay_text(visit):
    page = visit(build_awkward)
    expect(page.locator("#warnings li:visible")).to_have_text([HOSTILE])
    page.locator("#data-card summary").first.click()
    source, target = page.get_by_role("region", name="Examples dropped").locator("td").all()
    assert (source.text_content(), target.get_attribute("dir")) == (HOSTILE, "rtl")
    expect(page.locator("#data-card")).to_contain_text("data/own/my_pairs.tsv")
    assert page.get_by_role("region", name="Pairs of sentences").locator("td").all_text_contents()[:2] == [
        "corpus",
        "50",
    ]
    assert page.evaluate("window.ran") is None


def test_bars_follow_the_ranking_metric_also_below_zero(visit):
    page = visit(build_awkward)
    bars = page.get_by_role("list", name="judge").locator("li")
    expect(bars.locator(".name")).to_have_text(["fluent", "exact", "copy-source"])
    high, low, lowest = (each.bounding_box() for each in bars.locator("i").all())
    assert [each["width"] / high["width"] for each in (low, lowest)] == pytest.approx([0.5, 2], rel=0.1)
    assert low["x"] + low["width"] == pytest.approx(high["x"], abs=1)
    expect(page.get_by_role("list", name="Against baselines").locator("li", has_text="metrics disagree")).to_have_count(
        1
    )


def test_a_wholly_leaked_set_has_sentences_and_no_ranking(visit):
    page = visit(build_awkward)
    page.select_option("#set", "leaked")
    expect(page.locator("#ranking .warning:visible")).to_contain_text("No unseen part")
    expect(page.locator("#ranking h3:visible")).to_have_count(0)
    expect(page.get_by_role("region", name="With the seen sentences")).to_be_visible()
    expect(page.locator("#count")).to_have_text("Showing 10 of 20.")


def test_several_seeds_show_their_mean_and_each_score(page, folders):
    scores = read_json(folders(build_crowded) / "reports/metrics.json")["attention"]
    ranking, seeds = (
        page.get_by_role("region", name=name, exact=True).locator("tr", has_text="attention")
        for name in ("Every metric on test", "Each seed")
    )
    for cell, key in zip(ranking.locator("td").all_text_contents(), ("bleu", "chrf", "chrfpp"), strict=False):
        assert cell.startswith(f"{scores[key]:.2f}")
    expect(seeds.locator("td:first-of-type")).to_have_text(["1", "2", "3"])
    each = map(float, seeds.locator("td:nth-of-type(2)").all_text_contents())
    assert sum(each) / 3 == pytest.approx(scores["bleu"], abs=0.01)


def test_a_reviewer_finds_what_is_needed_to_repeat_the_run(page, folders):
    run, section = read_json(folders(build_crowded) / "reports/run.json"), page.locator("#repeat")
    facts = dict(zip(*(section.locator(tag).all_text_contents() for tag in ("dt", "dd")), strict=True))
    assert facts["Corpus checksum"] == f"SHA-256 {run['corpus_checksum']}"
    assert facts["Signature of BLEU (other sets)"] == run["bleu_signature"]
    assert facts["Command"].startswith("dvc repro") and facts["Code version"].startswith("nmt ")
    settings = page.locator("#settings details")
    expect(settings.filter(has_text=re.compile("^linear"))).to_contain_text("weights: [0.31, 0.69]")
    expect(settings.filter(has_text=re.compile("^mixed"))).to_contain_text("width: 78")


@pytest.mark.parametrize("size", [(1100, 900), (390, 844)])
def test_the_first_screen_says_who_is_best_by_how_much_and_if_that_is_real(page, size):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    answer, rows = page.locator(".answer:visible"), page.locator(".ranked:visible li")
    expect(answer).to_contain_text(re.compile(r"has the highest score.*By how much\?.*Is that real\?", re.DOTALL))
    for part in (answer, *rows.nth(2).locator(".about, .track, .verdict").all()):
        expect(part).to_be_in_viewport(ratio=1)


def test_a_link_leads_to_its_lines_even_in_a_sampled_set(visit):
    page = visit(build_large)
    page.fill("#search", "nothing has this")
    page.locator("#warnings a").click()
    expect(page.locator("#list dt:first-child")).to_have_text(["Source, line 3", "Source, line 1200"])
    expect(page.locator("#list li").last).to_be_in_viewport()
    page.click("#uncite")
    expect(page.locator("#list > li")).to_have_count(10)


def test_a_link_to_a_word_finds_it_only_whole(page):
    for words, cards in (("doors", 1), ("oors", 0), ("wait 25", 1)):
        page.goto(page.url.partition("#")[0] + sentences_link("test", ["attention"], words=words))
        expect(page.locator("#list > li")).to_have_count(cards)


def test_the_reader_can_filter_for_placeholders(page):
    lines = show(page).locator("dt:first-child")
    page.select_option("#only", "marked")
    expect(lines).to_have_text(["Source, line 1", "Source, line 2"])


def test_another_set_keeps_the_reader_at_the_sentences_and_with_two_systems(page):
    show(page, "plain", "vendor_a")
    page.click("#more")
    page.locator("#list > li").last.scroll_into_view_if_needed()
    page.select_option("#set", "news_2")  # which vendor_a did not translate
    expect(page.locator("#sentences h2")).to_be_in_viewport()
    page.select_option("#first", page.input_value("#second"))
    assert page.input_value("#first") != page.input_value("#second")


def test_a_phone_can_read_it(page):
    page.set_viewport_size({"width": 360, "height": 700})
    show(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    size = "text => parseFloat(getComputedStyle(text).fontSize) * text.ownerSVGElement.getScreenCTM().a"
    assert min(page.locator("svg:visible text").evaluate_all(f"texts => texts.map({size})")) >= 11
    table = page.get_by_role("region", name="Every metric on test", exact=True)
    hint = "each => getComputedStyle(each, '::before').content"
    assert "Scroll" in table.evaluate(hint)
    assert page.locator("#maps .scroll").evaluate(hint) == "none"
    table.locator("td").last.scroll_into_view_if_needed()
    assert table.evaluate("each => each.scrollLeft") > 0
    assert table.locator("tbody th").first.bounding_box()["x"] == pytest.approx(table.bounding_box()["x"], abs=1)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_follows_the_colour_scheme(page, scheme):
    page.emulate_media(color_scheme=scheme)
    red = "name => parseInt(getComputedStyle(document.body)[name].slice(4))"
    lead = page.evaluate(red, "backgroundColor") - page.evaluate(red, "color")
    assert lead > 150 if scheme == "light" else lead < -150


def test_the_charts_tell_twelve_systems_apart(page):
    expect(page.locator("#why svg:visible")).to_have_count(2)
    expect(page.locator(".speeds li")).to_have_count(9)
    charts = page.locator("#why .charts:visible")
    colours = charts.locator(".legend i").evaluate_all("all => all.map(each => each.style.background)")
    assert len(set(colours)) == len(colours) == 10
    sizes = [
        int(text[1:-1]) for text in charts.locator("svg").first.locator("text").all_text_contents() if text[0] == "("
    ]
    assert sum(sizes) == 60
    charts.get_by_role("button", name="plain").click()
    picked = charts.locator("[data-system]:not(.faint)").evaluate_all("all => all.map(each => each.dataset.system)")
    assert picked == ["plain", "plain"]
    expect(page.locator("#attention .key")).to_be_visible()
    assert [cell.get_attribute("title") for cell in page.locator("#maps td").all()] == ["25%", "75%"]


def test_a_large_set_is_sampled_evenly(visit):
    page = visit(build_large)
    expect(page.locator("#count")).to_have_text(
        "Showing 10 of 1,002. The page holds 1,002 of the set's 1,500 sentences, evenly spaced."
    )
    page.fill("#search", "{name}1498")
    expect(page.locator("#list dt").first).to_have_text("Source, line 1499")


def test_chinese_is_marked_by_character_and_arabic_runs_right_to_left(visit):
    page = visit(build_large)
    source, reference, output, _ = show(page, "model", "copy-source").first.locator("dd").all()
    assert marks(output) == [("n4", "今天天气"), ("n3", "好{name}0")]
    assert [each.evaluate("each => getComputedStyle(each).direction") for each in (source, reference)] == ["rtl", "ltr"]
    assert reference.get_attribute("lang") == "zh-CN"
    in_arabic = page.locator("#list > li").nth(1).locator("dd").nth(2)  # though the set's target is Chinese
    assert in_arabic.get_attribute("dir") == "rtl" and in_arabic.bounding_box()["width"] < 300
    page.fill("#search", "الباب")
    expect(in_arabic.locator(".hit")).to_have_text("اَلْبَابُ")
    page.fill("#search", "الآن 1498")
    expect(page.locator("#list .hit").first).to_have_text("الآن 1498")
