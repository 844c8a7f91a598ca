"""The files that the pipeline would leave for the report, made up, so that tests know every sentence."""

import random
from dataclasses import asdict
from itertools import product
from pathlib import Path

from ruamel.yaml import YAML

from nmt.base import layout
from nmt.base.files import write_json, write_lines
from nmt.base.plans import Plan, plan_file
from nmt.base.records import (
    AttentionMap,
    DecodingLog,
    Origin,
    SeedLogs,
    SourceFile,
    SystemRecord,
    TrainingLog,
    point_key,
)
from nmt.base.text import Languages, ParallelText
from nmt.data.cleaning.tally import Tally
from nmt.pipeline.current import named_outputs
from nmt.pipeline.decoding import read_decoding
from nmt.pipeline.measuring import all_outputs, plan_metric
from nmt.pipeline.models import read_model
from nmt.pipeline.systems import record_file
from nmt.translation.plan import TranslationOutcome

GERMAN = Languages("en", "de")
USUAL = {"seed": 1, "beam": 5, "batch": {}, "train": {}, "decode": {}}
ENGLISH_WORDS = "gate pump hen light door valve opens closes waits runs the a slowly now again never".split()  # noqa: SIM905
GERMAN_WORDS = "Tor Pumpe Henne Licht Tür Ventil öffnet schließt wartet läuft das ein sacht jetzt wieder nie".split()  # noqa: SIM905


def pairs(count, seed):
    draw = random.Random(seed)
    rows = [draw.choices(range(len(ENGLISH_WORDS)), k=draw.randint(5, 14)) for _ in range(count)]
    return [tuple(" ".join(words[at] for at in row) for words in (ENGLISH_WORDS, GERMAN_WORDS)) for row in rows]


def spoiled(lines, share, seed=0):
    """With this share of the words wrong."""
    draw = random.Random(seed)
    return [" ".join("falsch" if draw.random() < share else word for word in line.split()) for line in lines]


def write_translation(run, set_name, lines, system=""):
    """Write a run's translation of a set, as if `decode` had made it with the settings of `system`."""
    write_lines(path := layout.translation(run, set_name), lines)
    TranslationOutcome(engine="torch").write(layout.translation_outcome(run, set_name))
    DecodingLog().write(layout.decoding_log(run, set_name))
    Plan.of({"decoding": read_decoding(system)}).write_beside(path, command=f"decode {run}")


class MadeUp:
    """An experiment in the current folder. `sets` has the rows of each set."""

    def __init__(self, test=None, languages=GERMAN, **params):
        corpus = {"name": "own", "source": languages.source, "target": languages.target}
        self.languages, self.params = languages, USUAL | {"corpus": corpus, "models": {}} | params
        self.train, self.sets = pairs(50, "train"), {"test": test or pairs(60, "test"), "val": pairs(40, "val")}
        self.written = dict.fromkeys(self.sets, languages)
        self._cleaned(layout.CLEAN, layout.CLEANING, {"train": self.train} | self.sets)
        self._origin(layout.RAW, "data/own/my_pairs.tsv", "train", 150, drawn=["val", "test"])
        write_json(layout.BATCHES / "padding.json", {"sorted": 0.05, "unsorted": 0.5})
        self.save()

    def save(self):
        YAML().dump(self.params, Path("params.yaml"))
        for output in named_outputs():  # a blank plan is never out of date
            if not plan_file(output).exists():
                Plan.of({}).write(plan_file(output))

    def test_set(self, name, rows, languages=None):
        self.sets[name], self.written[name] = rows, languages or self.languages
        ParallelText.create(layout.TEST_SETS / name, self.written[name]).write("test", rows)
        self._origin(layout.TEST_SETS / name, f"data/tests/{name}/all.csv", "test", len(rows))
        self._enter("tests", name, {"path": f"data/tests/{name}"})

    def data(self, name, key="data", languages=None):
        splits = {split: pairs(20, name + split) for split in (layout.SPLITS if key == "data" else ["train"])}
        folder = (layout.CLEAN_SETS if key == "data" else layout.SYNTHETIC) / name
        self._cleaned(folder, folder / layout.TALLIES, splits, languages)
        if key == "data":
            self.sets |= {f"{name}-{split}": splits[split] for split in layout.HELD_OUT}
            self.written |= {f"{name}-{split}": languages or self.languages for split in layout.HELD_OUT}
            self._origin(layout.RAW_SETS / name, f"data/{name}/de.po", "train", 60)
        else:
            Origin().write(layout.UNCLEANED / name / layout.ORIGIN)
        self._enter(key, name, {"name": "own"})
        return splits["train"]

    def system(self, name, wrong, key="models", lacks=(), reverse=False, steps=3, directions=None, **record):
        """`wrong` is the share of wrong words, or a list of one for each seed."""
        shares = wrong if isinstance(wrong, list) else [wrong]
        seeds, trained = list(range(1, len(shares) + 1)), key in ("models", "students")
        entry = {
            "ensembles": {"method": "linear", "members": record.get("members")},
            "outside": {},
        }.get(key, {"arch": "rnn", "width": 78, "seeds": seeds})
        self._enter(key, name, entry)
        defaults = {"kind": {"outside": "outside", "ensembles": "linear"}.get(key, "model")}
        if trained:
            defaults |= {"seeds": seeds, "trained_on": ["train"], "settings": read_model(name).settings()}
            defaults["weights"] = [[f"{name} {seed} {share}"] for seed, share in enumerate(shares, 1)]
        elif key == "outside":
            defaults["seeds"] = seeds
        if key == "ensembles":
            record["settings"] = entry | {"weights": None, "last": None} | record.get("settings", {})
        directions = directions or [self.languages.reversed() if reverse else self.languages]
        SystemRecord.of(directions=directions, **defaults | record).write(record_file(name))
        for set_name, rows in self.sets.items():
            if (direction := self.written[set_name].among(directions)) and set_name not in lacks:
                references = [row[direction == self.written[set_name]] for row in rows]
                for seed, (run, share) in enumerate(zip(layout.runs_of(name, seeds), shares, strict=True), 1):
                    write_translation(run, set_name, spoiled(references, share, f"{name}{seed}"))
        if trained:
            points = [
                {
                    "step": 100 * at,
                    "seconds": 30.0 * at,
                    "val_loss": 5 / (1 + at) + shares[0],
                    "val_bleu": 20 * at * (1 - shares[0]),
                }
                for at in range(1, steps + 1)
            ]
            for point, (place, direction) in product(points, enumerate(directions if directions[1:] else [], 1)):
                point |= {point_key(key, direction): point[key] / place for key in ("val_loss", "val_bleu")}
            log = TrainingLog(hardware="a CPU", seconds=30 * steps, padding=0.1, points=points)
            SeedLogs(logs=dict.fromkeys(seeds, log)).write(layout.seed_logs(name))
        if key != "outside":
            maps = [AttentionMap(source=[name, "gate"], target=["Tor"], weights=[[0.25, 0.75]])]
            log = DecodingLog(
                parameters=10**6, sentences_per_second=50 + 300 * shares[0], hardware="a CPU", attention=maps
            )
            for set_name in self.sets:
                log.write(layout.decoding_log(name, set_name))

    def measure(self, metric, score):
        """Give each line the number `score(system, seed, row)`, with seeds from 1."""
        outputs = all_outputs()
        for (system, name), seeds in outputs.items():
            numbers = [[score(system, seed, row) for row in range(len(each))] for seed, each in enumerate(seeds, 1)]
            write_json(layout.sentence_scores(metric, system, name), numbers)
        plan = plan_metric(metric, outputs).with_settings(signature=metric)
        plan.write_beside(layout.SCORES / metric, command=f"measure {metric}")

    def _enter(self, key, name, entry):
        self.params.setdefault(key, {})[name] = entry
        self.save()

    def _cleaned(self, folder, tallies, splits, languages=None):
        text = ParallelText.create(folder, languages or self.languages)
        kept = {split: text.write(split, rows) for split, rows in splits.items()}
        lengths = {"source_words": {5: 3, 9: 1}, "target_words": {4: 4}}
        write_json(tallies, {split: asdict(Tally(kept=count, **lengths)) for split, count in kept.items()})

    def _origin(self, folder, path, split, count, drawn=()):
        file = SourceFile(path=path, split=split, columns="English, German", pairs=count)
        Origin(files=[file], drawn=list(drawn)).write(folder / layout.ORIGIN)


def crowded(test=None):
    """Twelve systems of every sort, on six sets. Ten sentences of `shop` are in training, and four more in `django`."""
    made = MadeUp(test)
    django = made.data("django")
    made.data("back", "synthetic")
    (source, _), (_, target) = made.train[8:10]
    twins = [*made.train[:8], (f"{source.upper()}, 2!", "nur die Quelle ist alt"), ("only the target is old", target)]
    made.test_set("shop", twins + django[:4] + pairs(26, "shop"))
    made.test_set("news_2", [(*pair, f"{pair[1]} falsch" * (row % 2)) for row, pair in enumerate(pairs(30, "news"))])
    made.system("attention", [0.1, 0.4, 0.43])
    made.system("transformer", 0.2)
    made.system("plain", 0.8)
    made.system("mixed", 0.22, trained_on=["train", "django"])
    made.system("t5", 0.35, steps=0, trained_on=[])
    made.system("backward", 0.05, reverse=True)
    made.system("a-student-with-a-long-name", 0.3, "students")
    made.system("linear", 0.19, "ensembles", members=["attention", "transformer"], settings={"weights": [0.31, 0.69]})
    made.system("averaged", 0.21, "ensembles", members=["transformer"], kind="average")
    made.system("vendor_a", 0.5, "outside", lacks=["val", "news_2"])
    made.system("vendor_b", 0.01, "outside", lacks=["test", "val"])
    return made
