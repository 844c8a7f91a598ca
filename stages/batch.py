"""The `batch` stage: groups the encoded training pairs into minibatches."""

from nmt.base import layout, params
from nmt.base.data_stages import make_outputs
from nmt.base.files import atomic_folder, write_json
from nmt.base.plans import Plan
from nmt.base.settings import Seed
from nmt.console.progress import say
from nmt.data.preparation.batching import BatchSettings, TokenPairs, plan_batches
from nmt.data.preparation.vocab import Vocabulary
from stages.command import SEED, run_stage

CODE = ("stages/batch.py", "nmt/base", "nmt/data/preparation")


def main() -> None:
    """Group the training pairs into minibatches of at most `batch.tokens` positions, in data/batches.

    Reads the keys `batch` and `seed`, and data/tokens.

    Writes data/batches.
    """
    settings: BatchSettings = params.read("batch", BatchSettings)
    seed: int = params.read("seed", Seed)
    plan = Plan.of(settings.model_dump() | {"seed": seed}, [layout.TOKENS], CODE).from_keys("seed", "batch")
    make_outputs("batch", plan, [layout.BATCHES], lambda: _group(settings, seed))


def _group(settings: BatchSettings, seed: int) -> None:
    pairs = TokenPairs.open(layout.TOKENS, Vocabulary.special)

    # Both groupings are made, so that the report can show how much padding is saved by sorting.
    sorted_batches = plan_batches(pairs, BatchSettings(tokens=settings.tokens, sort=True), seed)
    unsorted_batches = plan_batches(pairs, BatchSettings(tokens=settings.tokens, sort=False), seed)
    padding = {"sorted": sorted_batches.padding_share(pairs), "unsorted": unsorted_batches.padding_share(pairs)}
    batches = sorted_batches if settings.sort else unsorted_batches

    with atomic_folder(layout.BATCHES) as folder:
        batches.save(folder)
        write_json(folder / "padding.json", padding)
    say(
        f"{len(batches):,} batches of {settings.tokens_for(pairs.count_tokens()):,} tokens; "
        f"padding is {padding['sorted']:.1%} sorted, {padding['unsorted']:.1%} unsorted"
    )


if __name__ == "__main__":
    run_stage(main, SEED)
