"""The `nmt` program, which lists every command.

To add a command, write a function in a file of this folder, and add it to the loop below. A command imports torch and
other slow libraries inside its function, so that the others start quickly.
"""

import runpy
import sys
from pathlib import Path
from typing import Annotated

import typer

from nmt.base.old_cache import move_to_data_folder
from nmt.cli.bleu import bleu
from nmt.cli.compare import compare
from nmt.cli.explain import explain
from nmt.cli.export import export
from nmt.cli.handover import hand_over, stop_unless_trusted
from nmt.cli.init import init
from nmt.cli.inspect import attention, score
from nmt.cli.lab import lab
from nmt.cli.localize import localize
from nmt.cli.serve import serve
from nmt.cli.studies import studies
from nmt.cli.translate import translate
from nmt.cli.trust import trust
from nmt.cli.tune import tune
from nmt.cli.upgrade import upgrade
from nmt.cli.verdict import VerdictCommand, verdict
from nmt.console.entry import run_command
from nmt.console.progress import say
from nmt.console.version import VERSION

STAGES = {
    "check": "Check every key of params.yaml.",
    "download": "Fetch or read the corpus.",
    "testset": "Fetch or read one of `tests`.",
    "clean": "Drop empty, over-long, duplicate, leaked and noisy pairs.",
    "tokenize": "Learn the vocabulary and encode the training split.",
    "batch": "Group the training pairs into minibatches.",
    "plan": "Write what a costly stage will do, and the checksums of what it reads.",
    "train": "Train one model or student.",
    "synthesize": "Have models translate text into training pairs.",
    "decode": "Translate the validation and test sets with every system, or with one.",
    "ensemble": "Build every ensemble, or one, and translate with it.",
    "outside": "Take in translations that were made elsewhere.",
    "measure": "Score every translation's lines by one of `metrics`.",
    "report": "Score every system and write reports/.",
}
# These commands manage folders, so the installed code runs them.
NEVER_HANDED_OVER = ("init", "lab", "trust", "upgrade")
# These commands start whatever programs a file of the folder names.
PROGRAMS_NAMED_IN = {"measure": Path("params.yaml"), "studies": Path("studies/dvc.yaml")}

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:
    """Prints the version and a checksum of the running code, and exits, if `--version` was given."""
    if asked:
        from nmt.report.records import Code

        print(f"nmt {VERSION}")
        say(f"code checksum {Code.running().checksum[:12]}")
        raise typer.Exit


@app.callback()
def global_options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Machine-translation experiments: from a parallel corpus to models, ensembles and a BLEU report."""


TEXT_COMMANDS = translate, explain, localize, serve, score, bleu, verdict, attention
for command in (init, lab, trust, upgrade, *TEXT_COMMANDS, export, compare, tune, studies):
    app.command(cls=VerdictCommand if command is verdict else None)(command)
for name, summary in STAGES.items():  # for --help alone: each stage is a program of its own
    app.command(name, help=summary, rich_help_panel="Stages")(lambda: None)


def run_here() -> None:
    """Runs the command line with this copy of the code."""
    while sys.argv[1:2] == ["--"]:  # otherwise `nmt -- train` would reach the stage's stub, which does nothing
        del sys.argv[1]
    if sys.argv[1:] and sys.argv[1] in STAGES:
        stage = sys.argv.pop(1)
        runpy.run_module(f"stages.{stage}", run_name="__main__", alter_sys=True)
        return
    sys.stdout.reconfigure(encoding="utf-8", newline="\n")  # type: ignore[union-attr]
    run_command(app)  # Typer itself keeps a closed pipe quiet


def main() -> None:
    """Runs the `nmt` program, with the code of the experiment folder that we are in if there is one.

    Every version hands over to every other by calling this function, so it must keep its name and place.
    """
    move_to_data_folder()  # at the first chance, as the user may clear the cache before using a language model again
    # `run_here` takes `nmt -- studies` for `nmt studies`.
    command = next((argument for argument in sys.argv[1:] if argument != "--"), None)
    if command not in NEVER_HANDED_OVER:
        does_work = sys.argv[2:] != ["--help"]
        hand_over(writes_results=does_work and command in (*STAGES, "tune", "studies"))
        if does_work and command in PROGRAMS_NAMED_IN:
            stop_unless_trusted(PROGRAMS_NAMED_IN[command])
    run_here()
