from pathlib import Path

from nmt.base import layout, params
from nmt.base.files import checksum, write_json, write_lines, write_text
from nmt.console.entry import run_command
from nmt.experiment.checks import check_params
from nmt.experiment.options import read_decoding
from nmt.experiment.resume import discard_all_but
from nmt.experiment.revisions import record_revisions

# DVC cannot depend on a folder that is missing, nor on a key that may be. So each of these gets a list of its entries.
TIERS = {
    layout.RAW_SETS: "data",
    layout.CLEAN_SETS: "data",
    layout.TEST_SETS: "tests",
    layout.SYNTHETIC: "synthetic",
    layout.STUDENTS: "students",
}


def main() -> None:
    """Check every key of params.yaml, before anything is downloaded or trained."""
    record_revisions(check_params().values())
    glossary = read_decoding()[1]["glossary"]
    write_lines(layout.CHECKSUMS / "glossary.txt", [checksum(Path(glossary)) if glossary else "none"])
    discard_all_but([name for key in ("models", "students", "synthetic") for name in params.section(key)])
    for folder, key in TIERS.items():
        write_json(folder / layout.NAMES, list(params.section(key)))
    # Always the same, so later stages wait for it but do not rerun.
    write_text(layout.CHECKED, "params.yaml is valid\n")


if __name__ == "__main__":
    run_command(main)
