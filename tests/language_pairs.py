"""Writing sets in further language pairs into an experiment."""

from pathlib import Path

from nmt.base.files import write_lines
from nmt.base.text import Languages

FRENCH, CHINESE = Languages("en", "fr"), Languages("en", "zh")


def write_set(name, languages, **splits):
    Path("data", name).mkdir(parents=True, exist_ok=True)
    for split, rows in splits.items():
        for side, language in enumerate((languages.source, languages.target)):
            write_lines(Path("data", name, f"{split}.{language}"), (row[side] for row in rows))
    return {"path": f"data/{name}", "source": languages.source, "target": languages.target}
