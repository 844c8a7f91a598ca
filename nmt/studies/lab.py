"""What the studies share: the trained models, the test set, and the wording of a finding."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure

from nmt.base import layout, params
from nmt.base.files import read_json
from nmt.base.text import ParallelText
from nmt.experiment.systems import folder_of
from nmt.report.figures import bleu_bars
from nmt.scoring.scores import Counts, Scorer
from nmt.scoring.significance import Comparison, compare
from nmt.translation.translator import Translator

Outputs = Mapping[str, list[str]]


@dataclass(frozen=True)
class Outcome:
    claim: str
    figure: Figure
    findings: list[str]


def finding(held: bool, sentence: str) -> str:
    return f"**{'Held' if held else 'Failed'}.** {sentence}"


class Lab:
    def __init__(self) -> None:
        text = ParallelText.open(layout.CLEAN)
        self.sources, self.references, self.languages = text.sources("test"), text.references("test"), text.languages
        self.models: dict[str, dict[str, Any]] = params.read("models", dict[str, dict[str, Any]])

    def log(self, model: str) -> dict[str, Any]:
        return read_json(layout.TRAIN_LOGS / model / "run.json")

    def translator(self, *models: str, **options: Any) -> Translator:
        return Translator.load([folder_of(model) for model in models], **options)

    def translate(self, translator: Translator, **options: Any) -> list[str]:
        """The test set by the raw model, as the claims are about models and not about protection."""
        return [found[0].text for found, _ in translator.search_quietly(self.sources, protect=False, **options)]

    def translations(self, *models: str) -> dict[str, list[str]]:
        """Each model's test output, with beam 5 and length normalisation."""
        return {model: self.translate(self.translator(model)) for model in models}

    def count(self, lines: list[str]) -> Counts:
        return Scorer([self.references], self.languages).count(lines)

    def compare(self, outputs: Outputs, name: str, baseline: str) -> Comparison:
        return compare([self.count(outputs[baseline])], [self.count(outputs[name])])

    def beats(self, outputs: Outputs, name: str, baseline: str) -> str:
        """The finding for the claim that `name` scores higher than `baseline`."""
        result = self.compare(outputs, name, baseline)
        word = {"better": "Held", "worse": "Failed", "within noise": "Not shown"}[result.verdict]
        other = result.bleu - result.difference
        return f"**{word}.** `{name}` scores {result.bleu:.2f} against {other:.2f} for `{baseline}`: {result}."

    def bars(self, outputs: Outputs) -> Figure:
        return bleu_bars({name: self.compare(outputs, name, name) for name in outputs}, "Test BLEU")
