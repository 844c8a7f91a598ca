"""Lists the outputs that an experiment's report is made from, and stops if any of them is out of date."""

from pathlib import Path

from nmt.base import layout, params
from nmt.base.plans import require_current
from nmt.base.sets import all_sets
from nmt.pipeline.systems import DECODED, record_of, systems

# For each section of params.yaml, the folder that has an output for each of its entries, and the stage that makes it.
OUTPUTS_OF_ENTRIES = (
    ("data", layout.RAW_SETS, "download"),
    ("tests", layout.TEST_SETS, "testset"),
    ("models", layout.MODELS, "train"),
    ("synthetic", layout.UNCLEANED, "synthesize"),
    ("synthetic", layout.SYNTHETIC, "clean"),
    ("students", layout.STUDENTS, "train"),
    ("ensembles", layout.ENSEMBLES, "ensemble"),
    ("outside", layout.TRANSLATIONS, "outside"),
    ("metrics", layout.SCORES, "measure"),
)


def named_outputs() -> dict[Path, str]:
    """Returns the outputs that params.yaml asks for, but for translations, each with the command that makes it."""
    outputs = {layout.RAW: "download", layout.CLEAN: "clean", layout.TOKENS: "tokenize", layout.BATCHES: "batch"}
    for section, folder, stage in OUTPUTS_OF_ENTRIES:
        outputs |= {folder / name: f"{stage} {name}" for name in params.section(section)}
    return outputs


def require_current_results() -> None:
    """Stops, and names the stage to run again, unless every result was made from the files and code that are here."""
    outputs = named_outputs()
    scores = {output: outputs.pop(output) for output in list(outputs) if output.parent == layout.SCORES}
    require_current(outputs)
    require_current(_translations() | scores)


def _translations() -> dict[Path, str]:
    """Returns every seed's translation of each translated set, and its references' scores, each with its command."""
    translations, sets = {}, all_sets()
    for system in systems(DECODED):
        record = record_of(system)
        for held_out in sets:
            if held_out.read_by(record.directions) and layout.translation(system, held_out.name).exists():
                for run in layout.runs_of(system, record.seeds):
                    translations[layout.translation(run, held_out.name)] = f"decode {system}"
                if (scores := layout.reference_scores(system, held_out.name)).exists():
                    translations[scores] = f"decode {system}"
    return translations
