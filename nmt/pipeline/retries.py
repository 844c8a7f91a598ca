"""Makes the next `dvc repro` run a stage again if a language model's server failed on some of its lines.

The stage leaves a note with a new name for the attempt, in a folder that every plan depends on. The stage's plan takes
that name, so the stage reruns, and asks the server only for what failed. The note stays on this machine. A plan keeps
the name that it had, so a colleague who pulls the results, and has neither the note nor the replies, pays for nothing.
"""

from pathlib import Path
from uuid import uuid4

from nmt.base import layout
from nmt.base.files import write_text
from nmt.base.plans import Plan

NOTES = layout.OWN_PLANS / "retries"


def repeat_in_next_run(key: str) -> None:
    """Leaves the note for the stage whose plan has this key, such as `decode.llm`."""
    write_text(NOTES / key, uuid4().hex)


def with_attempt(plan: Plan, key: str, earlier: Path) -> Plan:
    """Returns the plan with the name of its latest attempt, if the stage was ever repeated.

    `earlier` is the file that the plan was last written to.
    """
    if (NOTES / key).exists():
        return plan.with_settings(attempt=(NOTES / key).read_text(encoding="utf-8"))
    if earlier.exists() and (attempt := Plan.read(earlier).settings.get("attempt")):
        return plan.with_settings(attempt=attempt)
    return plan
