"""Names every file and folder of an experiment, relative to its root."""

import os
from pathlib import Path

SPLITS = ("train", "val", "test")
HELD_OUT = ("val", "test")
SPARE = "spare"  # the raw pairs that `corpus.pairs` leaves over
CUT_OFF = "cut-off"  # those of the synthetic pairs whose search reached the limit of length

PACKAGE = Path(__file__).parents[1]  # the code that is running

RAW = Path("data/raw")
CLEAN = Path("data/clean")
CLEANING = Path("data/cleaning.json")
DROPPED = Path("data/dropped.tsv")
TOKENS = Path("data/tokens")
BATCHES = Path("data/batches")
REVISIONS = Path("data/revisions.json")
GLOSSARY = Path("data/glossary.csv")
PLANS = Path("data/plans")
OWN_PLANS = Path("data/plans/own")
TEXT_INVENTORY = Path("data/plans/text.json")
SYSTEMS_INVENTORY = Path("data/plans/systems.json")
OWN_FILES = Path("data/own-files.json")

# Each holds a folder for each entry of `data`, `tests` or `synthetic`.
RAW_SETS = Path("data/sets/raw")
CLEAN_SETS = Path("data/sets/clean")
TEST_SETS = Path("data/sets/tests")
UNCLEANED = Path("data/sets/synthetic")
SYNTHETIC = Path("data/synthetic")
NAMES = "names.json"  # beside those folders
# In such a folder:
ORIGIN = "origin.json"  # raw text and test sets
OUTCOME = "outcome.json"  # text that a model wrote
TALLIES = "cleaning.json"  # cleaned text

MODELS = Path("models")
STUDENTS = Path("students")
SNAPSHOTS = Path("snapshots")
ENSEMBLES = Path("ensembles")
TRANSLATIONS = Path("translations")
SCORES = Path("scores")
SYSTEM_RECORDS = Path("logs/systems")
TRAIN_LOGS = Path("logs/train")
DECODE_LOGS = Path("logs/decode")
REPORTS = Path("reports")
TUNING = REPORTS / "tuning"
RESUME = Path(".resume")
KNOWN_SCORES = RESUME / "metrics"  # for each metric, the score of every line that it has seen

COPY_SOURCE = "copy-source"  # the report's baseline


def lasting_folder() -> Path:
    """Returns the experiment's own folder.

    That is not the working directory in a queued experiment, which DVC runs in a throwaway copy.
    """
    return Path(os.environ.get("DVC_ROOT", "."))


def for_seed(folder: Path, seeds: list[int], seed: int) -> Path:
    """Returns the folder of one of a model's seeds.

    The first seed has `folder` itself, and each other one a folder in it.
    """
    return folder if seed == seeds[0] else folder / f"seed-{seed}"


def runs_of(system: str, seeds: list[int]) -> list[str]:
    """Returns the name of each seed's run, such as `lstm` and `lstm/seed-2`. A system without seeds has one run."""
    return [system, *(f"{system}/seed-{seed}" for seed in seeds[1:])]


def translation(run: str, set_name: str) -> Path:
    """Returns the file with a run's translation of a set. A system's own name stands for its first seed."""
    return TRANSLATIONS / run / f"{set_name}.txt"


def translation_outcome(run: str, set_name: str) -> Path:
    """Returns the file that records the engine, the warnings and the cost of a run's translation of a set."""
    return TRANSLATIONS / run / "made" / f"{set_name}.json"


def reference_scores(system: str, set_name: str) -> Path:
    """Returns the file with a system's scores of a set's references: a JSON list with each line's best, or null."""
    return TRANSLATIONS / system / "references" / f"{set_name}.json"


def sentence_scores(metric: str, system: str, set_name: str) -> Path:
    """Returns the file with a metric's sentence scores: a JSON list that has, for each seed, a number for each line."""
    return SCORES / metric / system / f"{set_name}.json"


def system_record(system: str) -> Path:
    return SYSTEM_RECORDS / f"{system}.json"


def training_log(system: str) -> Path:
    return TRAIN_LOGS / system / "run.json"


def seed_logs(system: str) -> Path:
    return TRAIN_LOGS / system / "seeds.json"


def decoding_log(run: str, set_name: str) -> Path:
    return DECODE_LOGS / run / f"{set_name}.json"
