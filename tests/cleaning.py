"""Made-up good and noisy pairs, and running the stage `clean` on them."""

import random
from pathlib import Path

from nmt.base import layout
from nmt.base.files import write_lines
from nmt.base.text import ParallelText
from stages import clean, download
from tests.support import set_params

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


FRENCH = [(source, f"{NOISE['language'][1]} {'Oui' * number}") for number, (source, _) in enumerate(GOOD[:9])]
