"""reports/index.html in a real browser."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from nmt.base import layout
from nmt.base.files import read_json, read_lines, write_lines
from nmt.base.text import Languages
from stages import report
from tests.browser import find_chromium
from tests.conftest import built_once
from tests.made_up import MadeUp, crowded, pairs

HOSTILE = """</script><script>window.ran = 1</script><img src=x onerror="window.ran = 1"> & <!-- {{ 7*7 }}"""
# A source, its reference, and the outputs of `attention` and `transformer`.
FIRST_ROWS = [
    (HOSTILE, "one two three four five six", "one two three four other six", HOSTILE),
    ("😀 no {invalid_source} now", "😀 kein {invalid_source} jetzt", "😀 kein {valid_source}", "😀 {invalid_source}"),
    ("wait 25 s", "warte 25 s", "warte 52 s", "warte 25 s"),
    ("long", "lang", "=1+1 " * 200, "lang"),
]


def replace_first_lines(system, lines):
    path = layout.translation(system, "test")
    write_lines(path, [*lines, *list(read_lines(path))[len(lines) :]])


def build_crowded(_):
    crowded([row[:2] for row in FIRST_ROWS] + pairs(56, "test"))
    for place, system in enumerate(("attention", "transformer"), 2):
        replace_first_lines(system, [row[place] for row in FIRST_ROWS])
    report.main()


def build_large(_):
    """Arabic to Chinese, and more sentences than the page holds."""
    rows = [(f"{{name}} افتح الباب الكبير الآن {number}", f"今天天气很好{{name}}{number}") for number in range(1500)]
    made = MadeUp(rows, Languages("ar", "zh_CN"))
    made.system("model", 0, lacks=["val"])
    replace_first_lines("model", ["今天天气不好{name}0"])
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
    expect(lines).to_have_text(["Source, line 1", "Source, line 2"])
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
    reached = set()
    for _ in range(80):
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
    expect(page.locator("#ranking h2:visible")).to_have_text("Ranking on shop")
    expect(page.locator("#ranking .warning:visible")).to_contain_text("seen 14 of its 40")
    expect(page.locator("#count")).to_have_text("Showing 10 of 40.")
    expect(show(page, "vendor_b").first).to_contain_text("seen in training")
    page.select_option("#set", "news_2")
    assert [card.locator("dd").count() for card in page.locator("#list > li").all()[:2]] == [4, 5]
    page.select_option("#set", "test.reversed")
    expect(page.locator("#first option")).to_have_text(["backward"])


def test_after_back_the_controls_and_the_content_agree(page):
    page.select_option("#set", "shop")
    page.select_option("#looker", "plain")
    page.fill("#search", "henne")
    before = show(page, "plain", "mixed").all_text_contents()
    page.goto("about:blank")
    page.go_back()
    assert [page.input_value(f"#{each}") for each in ("set", "first", "looker")] == ["shop", "plain", "plain"]
    assert page.locator("#list > li").all_text_contents() == before
    expect(page.locator("#maps")).to_contain_text("plain")
    expect(page.locator("#ranking h2:visible")).to_have_text("Ranking on shop")


def test_several_seeds_show_their_mean_and_each_score(page, folders):
    scores = read_json(folders(build_crowded) / "reports/metrics.json")["attention"]
    ranking, seeds = (
        page.get_by_role("region", name=name, exact=True).locator("tr", has_text="attention")
        for name in ("Ranking", "Each seed")
    )
    for cell, key in zip(ranking.locator("td").all_text_contents(), ("bleu", "chrf", "val_bleu"), strict=False):
        assert cell.startswith(f"{scores[f'{key}_mean']:.2f}") and cell.endswith(f"(sd {scores[f'{key}_sd']:.2f})")
    expect(seeds.locator("td:first-of-type")).to_have_text(["1", "2", "3"])
    expect(seeds.first).to_contain_text(f"{scores['bleu']:.2f}")


def test_a_reviewer_finds_what_is_needed_to_repeat_the_run(page, folders):
    run, section = read_json(folders(build_crowded) / "reports/run.json"), page.locator("#repeat")
    facts = dict(zip(*(section.locator(tag).all_text_contents() for tag in ("dt", "dd")), strict=True))
    assert facts["Corpus checksum"] == f"SHA-256 {run['corpus_checksum']}"
    assert run["bleu_signature"] in facts["sacreBLEU signature of BLEU"]
    assert facts["Command"].startswith("dvc repro") and facts["Code version"].startswith("nmt ")
    assert section.locator("tbody tr").first.locator("td").all_text_contents() == ["corpus", "50", "60", "40"]
    assert section.get_by_role("link", name="data card").get_attribute("href") == "data.md"
    expect(section.locator("details", has_text="linear (linear)")).to_contain_text("weights: [0.31, 0.69]")
    expect(section.locator("details", has_text="mixed (model)")).to_contain_text("width: 78")


def test_a_phone_can_read_it(page):
    page.set_viewport_size({"width": 360, "height": 700})
    show(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    size = "text => parseFloat(getComputedStyle(text).fontSize) * text.ownerSVGElement.getScreenCTM().a"
    assert min(page.locator("svg:visible text").evaluate_all(f"texts => texts.map({size})")) >= 11
    table = page.get_by_role("region", name="Ranking", exact=True)
    verdict = table.locator("td", has_text="worse").first
    verdict.scroll_into_view_if_needed()
    assert table.evaluate("each => each.scrollLeft") > 0
    assert table.locator("tbody th").first.bounding_box()["x"] == pytest.approx(table.bounding_box()["x"], abs=1)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_follows_the_colour_scheme(page, scheme):
    page.emulate_media(color_scheme=scheme)
    red = "name => parseInt(getComputedStyle(document.body)[name].slice(4))"
    lead = page.evaluate(red, "backgroundColor") - page.evaluate(red, "color")
    assert lead > 150 if scheme == "light" else lead < -150


def test_the_charts_tell_twelve_systems_apart(page):
    expect(page.locator("figure svg:visible")).to_have_count(5)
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
        "Showing 10 of 1,000. The page holds 1,000 of the set's 1,500 sentences, evenly spaced."
    )
    page.fill("#search", "{name}1498")
    expect(page.locator("#list dt").first).to_have_text("Source, line 1499")


def test_chinese_is_marked_by_character_and_arabic_runs_right_to_left(visit):
    page = visit(build_large)
    source, reference, output, _ = show(page, "model", "copy-source").first.locator("dd").all()
    assert marks(output) == [("n4", "今天天气"), ("n3", "好{name}0")]
    assert [each.evaluate("each => getComputedStyle(each).direction") for each in (source, reference)] == ["rtl", "ltr"]
    assert reference.get_attribute("lang") == "zh-CN"
    page.fill("#search", "الآن 1498")
    expect(page.locator("#list .hit").first).to_have_text("الآن 1498")
