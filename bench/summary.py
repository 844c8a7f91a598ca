"""Prints the tables of bench/README.md from the files that `bench.joey` and `bench.ours` wrote."""

from itertools import pairwise
from statistics import median
from typing import Any

from tabulate import tabulate

from bench.harness import GOAL_BLEU, MULTI30K, TRANSFORMER, WORK, spread
from nmt.base import layout
from nmt.base.files import read_json
from nmt.console.entry import run_command
from nmt.console.errors import NmtError
from nmt.data.preparation.batching import TokenPairs
from nmt.data.preparation.vocab import Vocabulary

Curve = list[dict[str, float]]


def token_rates(curve: Curve) -> list[float]:
    """Returns the target tokens a second between each validation and the next."""
    return [
        (after["tokens"] - before["tokens"]) / (after["seconds"] - before["seconds"])
        for before, after in pairwise([{"tokens": 0.0, "seconds": 0.0}, *curve])
        if after["tokens"] - before["tokens"] > 10_000  # a run may end just after a validation
    ]


def seconds_to_goal(curve: Curve, key: str) -> float:
    """Returns when a run reached the goal. The time is interpolated, so that validating seldom is no handicap."""
    for before, after in pairwise([{key: 0.0, "seconds": 0.0}, *curve]):
        if after[key] >= GOAL_BLEU:
            share = (GOAL_BLEU - before[key]) / (after[key] - before[key])
            return before["seconds"] + share * (after["seconds"] - before["seconds"])
    raise NmtError(f"A run ended at {curve[-1][key]:.1f} validation BLEU, short of {GOAL_BLEU}.")


def flops_per_target_token() -> float:
    """Returns the floating-point operations that training the Transformer's linear layers takes for a target token.

    The forward and backward passes together take six for each weight that the token meets.
    """
    pairs, vocab = (
        TokenPairs.open(MULTI30K / layout.TOKENS, Vocabulary.special),
        Vocabulary.load(MULTI30K / layout.TOKENS),
    )
    width, layers = TRANSFORMER["width"], TRANSFORMER["layers"]
    layer = 6 * width**2 + 2 * width * TRANSFORMER["feedforward"]  # each side does half of the cross-attention
    source_share = pairs.source.lengths.sum() / pairs.target.lengths.sum()
    return 6 * (layers * layer * (1 + source_share) + width * len(vocab))


def print_table(headers: list[str], rows: list[list[Any]]) -> None:
    print(tabulate(rows, headers, "github", disable_numparse=True), end="\n\n")


def main() -> None:
    """Print the benchmark's results as Markdown."""
    joey, ours = read_json(WORK / "joey.json"), read_json(WORK / "ours.json")
    transformer = ours["training"].pop("transformer")
    print(f"{ours['hardware']}; matrix products reach {ours['flops'] / 1e9:.0f} GFLOP/s.\n")

    rates = {"Joey NMT": token_rates(joey["curve"]), "nmt": token_rates(transformer["curve"])}
    megabytes = {"Joey NMT": joey["curve"][-1]["megabytes"], "nmt": transformer["megabytes"]}
    peak_token_rate = ours["flops"] / flops_per_target_token()
    print_table(
        ["Training the Transformer", "Target tokens/s", "Times Joey", "Share of the matrix-product rate", "Peak MB"],
        [
            [
                name,
                spread(own_rates),
                f"{median(own_rates) / median(rates['Joey NMT']):.1f}",
                f"{median(own_rates) / peak_token_rate:.0%}",
                f"{megabytes[name]:,.0f}",
            ]
            for name, own_rates in rates.items()
        ],
    )

    slow = seconds_to_goal(joey["curve"], "bleu")
    quick = [seconds_to_goal(run["curve"], "val_bleu") for name, run in ours["training"].items() if "quick" in name]
    alike = seconds_to_goal(transformer["curve"], "val_bleu")
    print_table(
        [f"To {GOAL_BLEU:.0f} validation BLEU", "Seconds", "Times sooner"],
        [
            ["Joey NMT, Transformer", spread([slow]), "1.0"],
            ["nmt, the same Transformer", spread([alike]), f"{slow / alike:.1f}"],
            ["nmt, quick LSTM", spread(quick), f"{slow / median(quick):.1f}"],
        ],
    )

    [slowest] = joey["decoding"]["speeds"]
    print_table(
        ["Beam 5", "Sentences/s", "Times Joey", "Test BLEU", "Peak MB"],
        [
            [
                name,
                spread(result["speeds"]),
                f"{median(result['speeds']) / slowest:.1f}",
                f"{result['bleu']:.2f}",
                f"{result['megabytes']:,.0f}",
            ]
            for name, result in ({"Joey NMT, Transformer": joey["decoding"]} | ours["decoding"]).items()
        ],
    )


if __name__ == "__main__":
    run_command(main)
