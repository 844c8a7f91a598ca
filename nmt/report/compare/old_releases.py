"""Converts the reports of releases 0.1 and 0.2 on reading, so that the rest of `nmt compare` knows only today's.

- Release 0.1 knew only the sets `test` and `val`, and recorded neither its code nor its systems. It scored the
  further seeds on `test` alone.
- Both releases reported the first seed's score as `bleu`, and the mean of the seeds as `bleu_mean`. They scored every
  row, with its accents as they were spelled, and did not look for faults in outside translations.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from pydantic import TypeAdapter

from nmt.base import layout
from nmt.base.bleu import bleu_metric
from nmt.base.records import SystemRecord
from nmt.base.text import Languages, ParallelText
from nmt.report.records import Code, RunRecord
from nmt.scoring.output_faults import output_fault

FIRST_RELEASE = Code(version="0.1", checksum="")

Lines = Sequence[str]


def parse_run(content: bytes) -> RunRecord:
    """Reads a run.json of any release."""
    fields = json.loads(content)
    if "sets" not in fields:
        fields |= _missing_from_first_release(fields)
    for set_fields in fields["sets"].values():  # in both releases, every set had the corpus's languages
        set_fields.setdefault("languages", fields["languages"])
    return RunRecord.model_validate(fields)


def parse_metrics(content: bytes, run: RunRecord) -> dict[str, dict[str, float]]:
    """Reads a metrics.json of any release. Each score in the result is the mean of a system's seeds."""
    metrics = TypeAdapter(dict[str, dict[str, Any]]).validate_python(json.loads(content))
    if not _is_old(run):
        return metrics
    for system, scores in metrics.items():
        means = {key.removesuffix("_mean"): score for key, score in scores.items() if key.endswith("_mean")}
        if run.code == FIRST_RELEASE and system in run.systems and len(run.systems[system].seeds) > 1:
            # Its other test scores are only the first seed's, so they are dropped.
            scores = {key: score for key, score in scores.items() if key.startswith("val_")}
        metrics[system] = scores | means
    return metrics


def scored_first_seed_only(run: RunRecord, set_name: str) -> bool:
    return run.code == FIRST_RELEASE and set_name != "test"


def further_seeds_file(run: RunRecord, system: str, set_name: str) -> Path | None:
    """Returns the JSON file in which releases 0.2 and 0.3 kept the lines of all further seeds, or else None."""
    if run.code.version.startswith(("0.2.", "0.3.")):
        return layout.TRANSLATIONS / system / "seeds" / f"{set_name}.json"
    return None


def bleu_as_released(
    run: RunRecord, outputs: Sequence[Lines], references: Sequence[Lines], languages: Languages
) -> float | None:
    """Returns the mean BLEU of the seeds' outputs as an old release computed it, or None if the report is not old."""
    if not _is_old(run):
        return None
    # sacreBLEU takes None for a reference that a sentence lacks.
    rows = ([text or None for text in row] if any(row) else row for row in zip(*references, strict=True))
    columns, bleu = list(zip(*rows, strict=True)), bleu_metric(languages)
    return fmean(bleu.corpus_score(lines, columns).score for lines in outputs)


def unrecorded_fault(
    run: RunRecord, system: SystemRecord, output: Lines, references: Sequence[Lines], languages: Languages
) -> str | None:
    """Returns the fault in an outside system's output that an old release did not look for, if there is one."""
    return output_fault(output, references, languages) if _is_old(run) and system.kind == "outside" else None


def _is_old(run: RunRecord) -> bool:
    return not run.chrfpp_signature  # chrF++ came with release 0.3


def _missing_from_first_release(fields: dict[str, Any]) -> dict[str, Any]:
    """Works out the fields of run.json that release 0.1 did not write."""
    languages, params = Languages(**fields["languages"]), fields["params"]
    sets = {
        split: {
            "files": [path.as_posix() for path in ParallelText(layout.CLEAN, languages).paths(split)],
            "checksum": fields["test_checksum"] if split == "test" else None,
            "sentences": 0,
            "bleu_signature": fields["bleu_signature"],
        }
        for split in ("test", "val")
    }
    systems = {
        name: SystemRecord(kind="model", languages=languages, seeds=entry.get("seeds") or [params["seed"]])
        for name, entry in params["models"].items()
    }
    return {"code": FIRST_RELEASE, "sets": sets, "systems": systems}
