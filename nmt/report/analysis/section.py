"""Gathers the analysis of each set, in the form that the templates `analysis.html` and `analysis.md` show."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from math import nan

from nmt.base.layout import COPY_SOURCE
from nmt.base.text import normalize
from nmt.report.analysis import word_errors
from nmt.report.analysis.frequencies import TargetText, target_texts
from nmt.report.analysis.phrases import Lead, PhraseMatches
from nmt.report.analysis.search_errors import KIND_TITLES, SearchErrors, advice
from nmt.report.analysis.word_errors import BAND_LABELS, Accuracy, WordErrors
from nmt.report.analysis.words import Splitter, occurrences
from nmt.report.charts import Chart, line_chart
from nmt.report.inputs import Experiment
from nmt.report.links import sentences_link
from nmt.report.ranking import Ranking
from nmt.report.results import Results
from nmt.report.sentence_browser import writing_direction

MOST_WORDS, MOST_PHRASES = 10, 8  # in one list
MOST_LINKED = 30  # sentences behind one link, as the page must hold them all


@dataclass(frozen=True)
class SystemWords:
    """What one system does with the words of one set."""

    accuracies: list[Accuracy]  # in each band of frequency, over all its seeds
    rows_by_band: list[list[int]]  # this and the next are of its first seed, whose sentences the page shows
    errors: WordErrors

    @property
    def dropped(self) -> list[str]:
        return word_errors.most_frequent(self.errors.dropped, MOST_WORDS)

    @property
    def added(self) -> list[str]:
        return word_errors.most_frequent(self.errors.added, MOST_WORDS)


class SetAnalysis:
    """What goes wrong on one set, in the sentences that are scored. Its systems are in the order of the ranking."""

    band_labels, kind_titles, most_linked = BAND_LABELS, KIND_TITLES, MOST_LINKED

    def __init__(self, ranking: Ranking, experiment: Experiment) -> None:
        task = ranking.task
        self.ranking, self._experiment, self._splitter = ranking, experiment, Splitter(task.languages)
        self.systems = [name for name in ranking.counts if name != COPY_SOURCE and name not in task.faults]
        self.writing_direction = writing_direction(task.references[0])
        self._references = {
            row: [normalize(lines[row]) for lines in task.references if lines[row]] for row in ranking.rows
        }
        self._runs = {
            name: [{row: normalize(lines[row]) for row in ranking.rows} for lines in task.outputs[name]]
            for name in self.systems
        }
        self.words = self._analyse_words()
        self.phrases = self._compare_phrases()
        self.search_errors = {
            name: errors for name in self.systems if (errors := SearchErrors.read(name, task.name, self._references))
        }
        self.advice = advice(self.search_errors)

    def link(self, systems: Sequence[str], rows: Iterable[int], words: str = "") -> str:
        """Returns the address of some sentences. If there are too many, it takes those that `rows` has most often."""
        chosen = [row for row, _ in Counter(sorted(rows)).most_common(MOST_LINKED)]
        return sentences_link(self.ranking.slug, systems, sorted(row + 1 for row in chosen), words)

    @property
    def trained_elsewhere(self) -> list[str]:
        """The systems that learned from text which is unknown here."""
        return [name for name in self.systems if self._experiment.systems[name].trained_elsewhere]

    @property
    def trained_on_a_sample(self) -> list[str]:
        """The systems that `train.pairs` keeps from reading all of their training sets."""
        return [name for name in self.systems if self._experiment.systems[name].record.settings.get("pairs")]

    def charts(self) -> dict[str, Chart]:
        """Returns, by caption, a chart of each measure of accuracy by a word's frequency."""
        return {
            "F-measure": self._chart(lambda accuracy: accuracy.f_measure if accuracy.expected else nan),
            "Recall": self._chart(lambda accuracy: accuracy.recall if accuracy.expected else nan),
            "Precision": self._chart(lambda accuracy: accuracy.precision if accuracy.written else nan),
        }

    def _chart(self, measure: Callable[[Accuracy], float]) -> Chart:
        series = {name: list(enumerate(map(measure, words.accuracies))) for name, words in self.words.items()}
        labels = [label.replace("–", "–\n") for label in BAND_LABELS]
        return line_chart(series, "Times that training had the word", "Percent", categories=labels)

    def _analyse_words(self) -> dict[str, SystemWords]:
        @cache  # systems often give the same translation
        def words_of(line: str) -> set[str]:
            return occurrences(self._splitter.words(line))

        errors = {
            name: [WordErrors.find(lines, self._references, words_of) for lines in runs]
            for name, runs in self._runs.items()
        }
        vocabulary = set[str]().union(
            *(words for runs in errors.values() for run in runs for words in (run.expected, run.written))
        )

        @cache  # and most have the same training text
        def bands_in(texts: tuple[TargetText, ...]) -> Mapping[str, int]:
            return word_errors.bands_of(sum((text.count(vocabulary) for text in texts), Counter()), vocabulary)

        found = {}
        for name, runs in errors.items():
            bands = bands_in(target_texts(self._experiment, name, self.ranking.task.languages))
            accuracies = word_errors.accuracy_by_band(runs, bands)
            found[name] = SystemWords(accuracies, word_errors.rows_by_band(runs[0], bands), runs[0])
        return found

    def _compare_phrases(self) -> dict[tuple[str, str], tuple[list[Lead], list[Lead]]]:
        """Returns where each of two systems is ahead. The best meets every other, and each its baselines."""
        pairs = [(self.systems[0], name) for name in self.systems[1:]]
        for name in self.systems[1:]:
            baselines = self._experiment.systems[name].baselines
            pairs += [(name, other) for other in self.systems[1:] if other in baselines and other != name]
        if not pairs:
            return {}
        matches = PhraseMatches({name: runs[0] for name, runs in self._runs.items()}, self._references, self._splitter)
        return {
            (one, other): (matches.leads(one, other, MOST_PHRASES), matches.leads(other, one, MOST_PHRASES))
            for one, other in pairs
        }


def analyse(results: Results) -> list[SetAnalysis]:
    """Returns an analysis for each of the report's rankings."""
    return [SetAnalysis(ranking, results.experiment) for ranking in results.rankings]
