"""reports/index.html in a real browser."""

import os
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from nmt.base.files import read_lines, write_lines
from nmt.base.text import ParallelText
from stages import report
from tests.browser import find_chromium

HOSTILE = """</script><script>window.ran = 1</script><img src=x onerror="window.ran = 1"> & <!-- {{ 7*7 }}"""
FIRST_LINES = {
    "data/clean/test.{source}": HOSTILE,
    "data/clean/test.{target}": "one two three four five six",
    "translations/attention/test.txt": "one two three four other six",
    "translations/transformer/test.txt": HOSTILE,
}


@pytest.fixture(scope="module")
def address(trained, tmp_path_factory):
    """The smoke recipe's page alone in a folder, with a first sentence that the tests know."""
    with chdir(shutil.copytree(trained, tmp_path_factory.mktemp("page") / "experiment")):
        languages = ParallelText.open(Path("data/clean")).languages
        for pattern, line in FIRST_LINES.items():
            path = Path(pattern.format(source=languages.source, target=languages.target))
            write_lines(path, [line, *list(read_lines(path))[1:]])
        report.main()
        return Path(shutil.copy("reports/index.html", tmp_path_factory.mktemp("alone"))).as_uri()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        if not (chromium := find_chromium(playwright)):
            (pytest.fail if os.environ.get("NMT_REQUIRE_BROWSER") else pytest.skip)("Chromium is not installed")
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, address):
    """Every test also checks that the page fetched nothing and raised no error."""
    page, requests, errors = browser.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(address)
    yield page
    page.close()
    assert (requests, errors) == ([address], [])


def show(page, first, second, order):
    for control, value in (("#first", first), ("#second", second), ("#order", order)):
        page.select_option(control, value)
    return page.locator("#list > li")


def test_corpus_text_stays_text(page):
    source, _, _, output = show(page, "attention", "transformer", "line").first.locator("dd").all_text_contents()
    assert source == output == HOSTILE
    assert page.evaluate("window.ran") is None
    assert page.locator("img").count() == 0


def test_matching_ngrams_are_marked(page):
    output = show(page, "attention", "transformer", "line").first.locator("dd").nth(2)
    marks = [(mark.get_attribute("class"), mark.text_content()) for mark in output.locator("mark").all()]
    assert marks == [("n4", "one two three four"), ("n1", "six")]


def test_the_largest_differences_come_first(page):
    cards = show(page, "attention", "copy-source", "differ").all()
    scores = [[int(text) for text in card.locator("dt span + span").all_text_contents() if text] for card in cards]
    gaps = [abs(first - second) for first, second in scores]
    assert gaps == sorted(gaps, reverse=True)
    assert gaps[0] > 0


def test_it_works_by_keyboard(page):
    reached = set()
    while "more" not in reached and len(reached) < 40:
        page.keyboard.press("Tab")
        reached.add(page.evaluate("document.activeElement.id || document.activeElement.outerHTML"))
    assert {"first", "second", "order", "search", "more"} <= reached
    page.keyboard.press("Enter")
    expect(page.locator("#list > li")).to_have_count(30)
    page.focus("#search")
    page.keyboard.type("FIVE six")
    expect(page.locator("#list > li")).to_have_count(1)


def test_a_phone_needs_no_sideways_scrolling(page):
    page.set_viewport_size({"width": 360, "height": 700})
    show(page, "attention", "transformer", "line")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_follows_the_colour_scheme(page, scheme):
    page.emulate_media(color_scheme=scheme)
    red = "name => parseInt(getComputedStyle(document.body)[name].slice(4))"
    lead = page.evaluate(red, "backgroundColor") - page.evaluate(red, "color")
    assert lead > 150 if scheme == "light" else lead < -150


def test_it_draws_the_figures_and_attention_maps(page):
    assert page.locator("figure svg").count() == 6
    assert page.locator("#maps table").count() == 3
