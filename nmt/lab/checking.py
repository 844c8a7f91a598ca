"""Checks a student's answer to an exercise, and says in a line or two what is wrong with it."""

import linecache
import traceback
from collections.abc import Callable
from typing import Any

import torch

from nmt.console.errors import NmtError
from nmt.lab.checks import bleu, networks, search, training
from nmt.lab.checks.mistakes import Mistake
from nmt.lab.notebook_code import Namespace, borrow_solution, is_borrowed, namespace_of

# The name that each exercise defines, with its check.
CHECKS: dict[str, Callable[[Any], None]] = {
    "pad_batch": training.check_pad_batch,
    "shift_right": training.check_shift_right,
    "masked_loss": training.check_masked_loss,
    "read_both_ways": networks.check_read_both_ways,
    "Encoder": networks.check_encoder,
    "attend": networks.check_attend,
    "Decoder": networks.check_decoder,
    "train_epoch": training.check_train_epoch,
    "greedy_search": search.check_greedy_search,
    "beam_search": search.check_beam_search,
    "normalized_score": search.check_normalized_score,
    "mix_predictions": search.check_mix_predictions,
    "count_matches": bleu.check_count_matches,
    "corpus_bleu": bleu.check_corpus_bleu,
}


def check(piece: Callable[..., Any]) -> None:
    """Prints whether an exercise's function or class is right.

    If it is not, the solution takes its name in the notebook, so that the student can go on.
    """
    name = getattr(piece, "__name__", None)
    if name not in CHECKS:
        raise NmtError(f"Give check one of the exercises, by its name and without calling it: {', '.join(CHECKS)}.")
    if is_borrowed(piece):
        print(f"This {name} is the solution. To check yours, run the cell that defines it.")
        return
    namespace = namespace_of(piece)
    try:
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(0)
            CHECKS[name](piece)
    except NotImplementedError:
        print(f"○ {name} is not written yet. Put your code in place of `raise NotImplementedError`.")
    except Mistake as mistake:
        print(f"✗ {name}: {mistake}")
    except Exception as error:
        print(f"✗ {name}: {_describe(error, namespace)}")
    else:
        print(f"✓ {name} is right.")
        return
    borrow_solution(name, namespace)
    print("  You can go on: until yours passes, the later cells use the solution.")


def _describe(error: Exception, namespace: Namespace) -> str:
    """Returns an exception in brief, with the last of the student's lines that ran."""
    cause = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
    places = [(frame, line) for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_globals is namespace]
    lines = [linecache.getline(frame.f_code.co_filename, line).strip() for frame, line in places]
    if written := list(filter(None, lines)):  # a borrowed solution has no lines to show
        return f"This line raised {cause}\n      {written[-1]}"
    return f"It does not take or return what its cell says. The check met {cause}"
