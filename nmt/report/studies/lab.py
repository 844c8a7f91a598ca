"""Gives the studies what they share: the trained models, the test set, and the wording of a finding."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure

from nmt.base import layout, params
from nmt.base.files import read_json
from nmt.base.text import ParallelText
from nmt.pipeline.systems import folder_of
from nmt.report.figures import score_bars
from nmt.scoring.scores import Counts, Scorer
from nmt.scoring.verdicts import Side, compare
from nmt.translation.translator import Translator

Outputs = Mapping[str, list[str]]  # by a name for the figure, translations of the test set
# What each verdict means for a claim.
CLAIM_WORDS = {"better": "Held", "worse": "Failed", "ahead": "Ahead", "behind": "Behind", "within noise": "Not shown"}


@dataclass(frozen=True)
class Outcome:
    """The result of a study: the claim that it tested, a figure, and its findings in Markdown."""

    claim: str
    figure: Figure
    findings: list[str]


def finding(held: bool, sentence: str) -> str:
    """Words a finding that is a plain observation, with no test of significance."""
    return f"**{'Held' if held else 'Failed'}.** {sentence}"


class Lab:
    """Translates the test set with the studies' models, and scores and compares the translations."""

    def __init__(self) -> None:
        text = ParallelText.open(layout.CLEAN)
        self.sources, self.references, self.languages = text.sources("test"), text.references("test"), text.languages
        self.models: dict[str, dict[str, Any]] = params.read("models", dict[str, dict[str, Any]])
        self.further: dict[str, list[list[str]]] = {}  # by model, the translations of its seeds after the first

    def log(self, model: str) -> dict[str, Any]:
        """Returns a model's training log: its time, its padding, and the `points` of its learning curve."""
        return read_json(layout.TRAIN_LOGS / model / "run.json")

    def translator(self, *models: str, **options: Any) -> Translator:
        return Translator.load([folder_of(model) for model in models], **options)

    def translate(self, translator: Translator, **options: Any) -> list[str]:
        """Translates the test set without protection, as the claims are about the models themselves."""
        return [found[0].text for found, _ in translator.search_quietly(self.sources, protect=False, **options)]

    def translations(self, *models: str) -> dict[str, list[str]]:
        """Returns each model's translation of the test set, by default search. It keeps further seeds' for `side`."""
        for model in models:
            seeds = sorted(folder_of(model).glob("seed-*"))
            self.further[model] = [self.translate(Translator.load(seed)) for seed in seeds]
        return {model: self.translate(self.translator(model)) for model in models}

    def count(self, lines: list[str]) -> Counts:
        return Scorer([self.references], self.languages).count(lines)

    def side(self, outputs: Outputs, name: str, has_training_luck: bool = True) -> Side:
        """Returns an output's BLEU as one side of a comparison.

        With `has_training_luck=False`, the claim is about what given weights can do, so it needs no further seeds.
        """
        runs = [outputs[name], *(self.further.get(name, []) if has_training_luck else [])]
        return Side([self.count(lines).by["bleu"] for lines in runs], has_training_luck)

    def beats(self, outputs: Outputs, *claims: tuple[str, str], has_training_luck: bool = True) -> list[str]:
        """Tests claims that one output scores higher than another, correcting for their number, and words each."""
        findings = []
        for name, baseline in claims:
            before = self.side(outputs, baseline, has_training_luck)
            after = self.side(outputs, name, has_training_luck)
            result = compare(before, after, among=len(claims))
            scores = f"`{name}` scores {after.score:.2f} against {before.score:.2f} for `{baseline}`"
            findings.append(f"**{CLAIM_WORDS[result.verdict]}.** {scores}: {result}.")
        return findings

    def bars(self, outputs: Outputs, has_training_luck: bool = True) -> Figure:
        """Returns a bar chart of the outputs' BLEU."""
        return score_bars({name: self.side(outputs, name, has_training_luck) for name in outputs}, "Test BLEU")
