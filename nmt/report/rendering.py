"""Fills the templates in templates/, escaping the user's text so that it cannot act as Markdown or HTML."""

import re
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from nmt.report.links import sentences_link


def markdown_text(text: str) -> str:
    """Escapes a text for Markdown, by putting a backslash before all ASCII punctuation."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)


def markdown_code(text: str) -> str:
    """Returns a text as inline code for a table's cell. A path thus stays as it is written, and can be copied."""
    if not text:
        return ""
    line = " ".join(text.splitlines()).replace("|", "\\|")
    longest_backticks = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * (longest_backticks + 1)
    return f"{fence} {line} {fence}" if longest_backticks else f"{fence}{line}{fence}"


def markdown_table(table: pd.DataFrame) -> str:
    return table.to_markdown(disable_numparse=True, colalign=["left", *["right"] * len(table.columns)])


def render(template: str, **values: Any) -> str:
    """Fills a template. HTML is escaped automatically; Markdown needs the filters `text`, `code` and `table`."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"text": markdown_text, "code": markdown_code, "table": markdown_table}
    environment.globals["sentences_link"] = sentences_link
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment.get_template(template).render(values)
