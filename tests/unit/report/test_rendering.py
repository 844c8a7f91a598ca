"""Messages in the report's Markdown stay readable, and stay text."""

import pytest

from nmt.report.rendering import markdown_prose


@pytest.mark.parametrize(
    ("message", "markdown"),
    [
        ("plain, test: line 1,200 was cut off (max_length).", "plain, test: line 1,200 was cut off (max_length)."),
        ("See data/tests/x.en or *this* [link](a)", "See `data/tests/x.en` or `*this*` `[link](a)`"),
        ("# A heading\nin two lines", "`# A heading in two lines`"),
        ("Run `dvc repro` <img src=x>", "`` Run `dvc repro` <img src=x> ``"),
    ],
)
def test_only_what_could_act_as_markdown_becomes_code(message, markdown):
    assert markdown_prose(message) == markdown
