"""Filling the templates, with corpus text kept as text."""

import re
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape


def markdown_text(text: str) -> str:
    """Markdown lets a backslash disarm any ASCII punctuation."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)


def markdown_code(text: str) -> str:
    """For a table's cell: a path stays as it is written, so it can be searched for and copied."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    pad, line = " " * ("`" in text), " ".join(text.splitlines()).replace("|", "\\|")
    return f"{fence}{pad}{line}{pad}{fence}" if text else ""


def markdown_table(table: pd.DataFrame) -> str:
    return table.to_markdown(disable_numparse=True, colalign=["left", *["right"] * len(table.columns)])


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"text": markdown_text, "code": markdown_code, "table": markdown_table}
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment.get_template(template).render(values)
