"""Makes the next run ask a language model again if its server failed on some lines.

Such a run leaves a note in a folder that DVC watches, so that the next `dvc repro` reaches the stage again. The stage
then asks the server only for what failed, as the other replies are stored. The note stays on this machine. So a
colleague who pulls the results, and has neither the note nor the replies, pays for nothing.
"""

from uuid import uuid4

from nmt.base import layout
from nmt.base.files import write_text
from nmt.base.plans import Plan
from nmt.translation.plan import TranslationOutcome

NOTES = layout.OWN_PLANS / "retries"


def note_failures(plan: Plan, outcome: TranslationOutcome) -> None:
    """Leaves the note if some lines are worth asking for again. Its text is always new, so DVC sees a change."""
    if outcome.is_worth_repeating:
        write_text(NOTES / plan.key, uuid4().hex)


def is_to_be_repeated(plan: Plan, outcome: TranslationOutcome) -> bool:
    """Tells whether the last run of this plan had failures, and was on this machine."""
    return outcome.is_worth_repeating and (NOTES / plan.key).exists()
