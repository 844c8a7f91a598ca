"""COMET as an entry of `metrics`: prints a score for each line of three aligned files.

COMET needs older libraries than nmt, so give it an environment of its own:

    python3 -m venv .venv-comet
    .venv-comet/bin/pip install unbabel-comet "setuptools<81"
    cp docs/examples/comet.py .

and add to params.yaml:

    metrics:
      comet: {command: [.venv-comet/bin/python, comet.py, "{source}", "{output}", "{reference}"], files: [comet.py]}
"""

import argparse
import sys
from contextlib import redirect_stdout
from pathlib import Path

# Python looks in this folder first, where `comet` is this very file.
sys.path = [folder for folder in sys.path if Path(folder).resolve() != Path(__file__).resolve().parent]


def read_lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").split("\n")[:-1]


def main() -> None:
    parser = argparse.ArgumentParser(description="Print COMET's score for each line.")
    for name in ("source", "output", "reference"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--model", default="Unbabel/wmt22-comet-da", help="a name on the Hub, or a .ckpt file")
    parser.add_argument("--batch-size", type=int, default=16)
    given = parser.parse_args()
    rows = zip(*map(read_lines, (given.source, given.output, given.reference)), strict=True)
    samples = [{"src": source, "mt": output, "ref": reference} for source, output, reference in rows]

    with redirect_stdout(sys.stderr):  # standard output is for the scores alone
        import torch
        from comet import download_model, load_from_checkpoint

        model = load_from_checkpoint(given.model if Path(given.model).is_file() else download_model(given.model))
        scores = model.predict(samples, batch_size=given.batch_size, gpus=int(torch.cuda.is_available())).scores
    print(*scores, sep="\n")


if __name__ == "__main__":
    main()
