from nmt.base import layout
from nmt.base.errors import run_command
from nmt.base.files import atomic_folder, checksum, write_lines
from nmt.ensembles.settings import EnsembleSettings
from nmt.experiment import params


def main() -> None:
    """Record the checksums of each ensemble's members, so DVC redoes it only when one of those changes."""
    with atomic_folder(layout.MEMBERS) as folder:
        for name, ensemble in params.read("ensembles", dict[str, EnsembleSettings]).items():
            sums = (checksum(layout.MODELS / member, layout.SNAPSHOTS / member) for member in ensemble.members)
            write_lines(folder / f"{name}.txt", sums)


if __name__ == "__main__":
    run_command(main)
