from nmt.base import layout
from nmt.base.errors import run_command
from nmt.base.files import write_text
from nmt.experiment.checks import check_params


def main() -> None:
    """Check every key of params.yaml, before anything is downloaded or trained."""
    check_params()
    # Always the same, so later stages wait for it but do not rerun.
    write_text(layout.CHECKED, "params.yaml is valid\n")


if __name__ == "__main__":
    run_command(main)
