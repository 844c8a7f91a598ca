"""Fills the templates in templates/, escaping the user's text so that it cannot act as Markdown or HTML."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from nmt.report.links import sentences_link

# Letters and digits, with inner signs as in max_length or 1,000, and punctuation around them.
_PLAIN_WORD = re.compile(r"""[("'“‘]*(?:[^\W_]+(?:[-_,'’][^\W_]+|\.\d+)*|[→…=])[)"'”’%+.,:;?!]*""")


def markdown_text(text: str) -> str:
    """Escapes a text for Markdown, by putting a backslash before all ASCII punctuation."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)


def markdown_code(text: str) -> str:
    """Returns a text as inline code for a table's cell. A path thus stays as it is written, and can be copied."""
    return _code_span(" ".join(text.splitlines()).replace("|", "\\|")) if text else ""


def markdown_prose(text: str) -> str:
    """Returns a message so that it reads well as it stands. Any word that could act as Markdown becomes inline code."""
    line = " ".join(text.split())
    # At its start, a sign or a number could begin a heading or a list. Backticks and tags may span several words.
    if not line[:1].isalpha() or re.search("[`<]", line):
        return _code_span(line)
    return " ".join(word if _PLAIN_WORD.fullmatch(word) else _code_span(word) for word in line.split())


def _code_span(text: str) -> str:
    longest_backticks = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * (longest_backticks + 1)
    return f"{fence} {text} {fence}" if longest_backticks else f"{fence}{text}{fence}"


def markdown_table(table: pd.DataFrame) -> str:
    return table.to_markdown(disable_numparse=True, colalign=["left", *["right"] * len(table.columns)])


def render(template: str, **values: Any) -> str:
    """Fills a template. HTML is escaped by itself; Markdown needs the filters `text`, `code`, `prose` and `table`."""
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "text": markdown_text,
        "code": markdown_code,
        "prose": markdown_prose,
        "table": markdown_table,
    }
    environment.globals["sentences_link"] = sentences_link
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment
