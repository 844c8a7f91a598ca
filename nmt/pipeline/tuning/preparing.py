"""Has DVC make what a model is trained on, if that is missing or out of date.

Whether it is needed is told from the plans of the data, without opening the text: raw text holds the test set too.
"""

from pathlib import Path

from nmt.base import layout, params
from nmt.base.checksums import content_checksum
from nmt.base.plans import Plan, files_below, plan_file
from nmt.console.progress import say
from nmt.pipeline.checks import check_params
from nmt.pipeline.folders.experiment import Experiment
from nmt.pipeline.models import read_model
from nmt.pipeline.tuning.settings import read_tunable


def prepare(name: str) -> None:
    """Checks params.yaml, and brings up to date the corpus, and the model and synthetic sets that a student needs."""
    plan = read_tunable(name)
    check_params()
    synthetic = [set_name for set_name in plan.data if set_name in params.section("synthetic")]
    raw = [layout.RAW, *(layout.RAW_SETS / entry for entry in params.section("data"))]
    stages = [] if all(map(_is_current, [*raw, layout.CLEAN, layout.TOKENS, layout.BATCHES])) else ["batch"]
    if plan.parent and (stages or not read_model(plan.parent.name).pinned().in_full.is_done(plan.parent.folder)):
        stages.append(f"train@{plan.parent.name}")
    stages += [f"clean-synthetic@{set_name}" for set_name in synthetic]  # only DVC knows all that these depend on
    if stages and Path("dvc.yaml").exists():
        say(f"Preparing the data of {name}: dvc repro {' '.join(stages)}")
        Experiment().run(*stages)
    elif stages:  # its stages are run by hand, so this names the one that is needed
        plan.pinned().in_full.require_current_inputs()


def _is_current(output: Path) -> bool:
    """Tells whether a data stage made an output with the present settings and code, from the present files."""
    if not (output.exists() and plan_file(output).exists()):
        return False
    made = Plan.beside(output)
    if made.changed_code() or made.from_keys(*made.params).params != made.params:
        return False
    if made.command.startswith("download"):  # the user's own files, which may be gone in a colleague's clone
        read = (file for name in made.reads for file in files_below(Path(name)) if file.exists())
        return all(file.stat().st_ctime <= plan_file(output).stat().st_ctime for file in read)
    return all(_checksum_of(Path(name)) == checksum for name, checksum in made.reads.items())


def _checksum_of(path: Path) -> str | None:
    """Returns the checksum of a stage's whole output as its plan has it, or that of a file of training text."""
    if plan_file(path).exists():
        return Plan.beside(path).wrote.get(path.as_posix())
    return content_checksum(path) if path.exists() else None
