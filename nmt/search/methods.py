"""The table of search methods. The settings, the command line's choices and `BatchedSearch` all follow from it.

To add a method:

1. Write a function `(decoder, batch, ...) -> list[list[Hypothesis]]` in a file beside `greedy.py`.
2. Give it a line in `METHODS`.
3. If it has settings of its own, add them with defaults to `SearchSettings` in `settings.py`, and list them in that
   line. They are then keys of `decode` in params.yaml, and keywords of `Translator`. A flag is optional: it is one more
   parameter of that name in `cli/translate.py`.

The function has two duties, which `masks.py` explains:

- It searches with `MaskedDecoder(decoder, batch)`. Otherwise its outputs may be empty, broken or too long.
- It lets constraints steer its choice. If it picks one token for each output, it does so inside
  `with state.nudging(log_probs)`, like `greedy.py`. If outputs compete for places, it calls `state.guidance.allocate`
  whenever there is a `state.guidance`, like `beam.py`. Otherwise required strings may be put off to the length limit.

The table names its functions and does not import them, so reading it needs no torch.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class SearchMethod:
    """Says where a search method is, and what it needs."""

    function: str  # as "module:name"
    # The function's arguments after `decoder` and `batch`. Each is a setting of `SearchOptions`, or one of `rule` (the
    # length rule), `sampler` and `vocab`. A method that does not take `n_best` gives one output.
    arguments: tuple[str, ...] = ()
    # The setting that says how many outputs of a sentence it follows at once. None means one.
    width: str | None = None
    # Only for a method that scores by neither the length rule nor the log-probability: the function that gives its
    # scores to outputs which a translation memory steered. It takes `decoder`, `batch`, each sentence's outputs and the
    # `arguments`, and returns one list of all their scores.
    scorer: str | None = None


METHODS = {
    "greedy": SearchMethod("nmt.search.greedy:greedy_search"),
    "beam": SearchMethod("nmt.search.beam:beam_search", ("rule", "beam", "n_best"), width="beam"),
    "sample": SearchMethod("nmt.search.sampling:sample", ("sampler", "n_best"), width="n_best"),
    "exact": SearchMethod("nmt.search.exact:exact_search", ("rule", "beam", "budget"), width="beam"),
    "mbr": SearchMethod(
        "nmt.search.mbr:mbr_search",
        ("sampler", "vocab", "samples", "n_best"),
        width="samples",
        scorer="nmt.search.mbr:mbr_scores",
    ),
}
