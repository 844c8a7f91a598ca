"""The stage `check` stops the pipeline at a mistake in params.yaml, before any costly work.

It also writes the small files through which later stages depend on the optional parts of params.yaml.
"""

from nmt.base import layout, params
from nmt.base.files import write_json
from nmt.pipeline.checks import check_params
from nmt.pipeline.descent import check_directions
from nmt.pipeline.own_files import named_files, plan_files
from nmt.pipeline.revisions import record_revisions
from stages.command import run_stage


def main() -> None:
    """Check every key of params.yaml and try each architecture of your own, before any work.

    Reads all of params.yaml, the files that it names, and architectures/.

    Writes data/revisions.json, data/own-files.json, and a names.json in data/sets/* and data/plans/own.
    """
    plans = check_params().values()
    record_revisions(plans)
    check_directions(plans)

    # DVC cannot depend on a folder or a key that may be missing, so these folders always get a list of their entries.
    write_json(layout.TEST_SETS / layout.NAMES, list(params.section("tests")))
    own_cleaning = {name: entry.get("clean") for name, entry in params.section("data").items()}
    write_json(layout.RAW_SETS / layout.NAMES, own_cleaning)  # `clean` reruns when this changes
    write_json(layout.OWN_PLANS / layout.NAMES, {key: path.as_posix() for key, path in named_files().items()})
    write_json(layout.OWN_FILES, {"own_files": ["files"] if plan_files() else []})


if __name__ == "__main__":
    run_stage(main)
