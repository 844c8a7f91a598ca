"""Where an experiment keeps its files, relative to its folder."""

from pathlib import Path

SPLITS = ("train", "val", "test")
HELD_OUT = ("val", "test")

CHECKED = Path("data/checked.txt")
RAW = Path("data/raw")
CLEAN = Path("data/clean")
CLEANING = Path("data/cleaning.json")
TOKENS = Path("data/tokens")
BATCHES = Path("data/batches")
PARENTS = Path("data/parents")
MEMBERS = Path("data/members")
MODELS = Path("models")
SNAPSHOTS = Path("snapshots")
ENSEMBLES = Path("ensembles")
TRANSLATIONS = Path("translations")
TRAIN_LOGS = Path("logs/train")
DECODE_LOGS = Path("logs/decode")
REPORTS = Path("reports")
RESUME = Path(".resume")

COPY_SOURCE = "copy-source"  # the report's baseline


def for_seed(folder: Path, seeds: list[int], seed: int) -> Path:
    """A model's first seed owns the folder; each further seed has one inside it."""
    return folder if seed == seeds[0] else folder / f"seed-{seed}"
