"""An explanation as one HTML page, which loads nothing and runs no script."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from nmt.apps.explaining import tree, wording
from nmt.apps.explaining.explanation import Explanation
from nmt.report.sentence_browser import writing_direction


def page(explanation: Explanation) -> str:
    """Returns the page. All text is escaped, so none can act as markup."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": wording.percent, "visible": wording.visible}
    return environment.get_template("page.html").render(
        explanation=explanation,
        wording=wording,
        layout=tree,
        source_direction=writing_direction([explanation.source]),
        target_direction=writing_direction([explanation.translation]),
    )
