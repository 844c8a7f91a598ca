"""The stage `synthesize` has trained models translate text into training pairs, for back-translation or distillation.

nmt/pipeline/translating/synthesis.py does the work.
"""

from typing import Annotated

import typer

from nmt.pipeline.synthetic import read_synthesis
from nmt.pipeline.translating.synthesis import synthesize
from stages.command import BEAM, SEED, run_stage


def main(
    name: Annotated[str, typer.Argument(help="A key of `synthetic` in params.yaml.")],
    clean: Annotated[bool, typer.Option(help="Clean and tag the pairs, into data/synthetic/NAME.")] = True,
) -> None:
    """Translate text into training pairs. A run that was cut short goes on with the parts that are left.

    Reads that entry of `synthetic`, the key `seed`, the entry's text, and its teachers in models/.

    Writes data/sets/synthetic/NAME, and the cleaned pairs in data/synthetic/NAME.
    """
    synthesize(read_synthesis(name))
    if clean:
        from stages.clean import main as clean_set

        clean_set(name)


if __name__ == "__main__":
    run_stage(main, BEAM, SEED)
