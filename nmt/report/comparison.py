"""Comparing the reports of DVC experiments or git revisions with a baseline's."""

from collections.abc import Iterator, Sequence
from textwrap import fill

from tabulate import tabulate

from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.report.revisions import WORKSPACE, Revision, Unavailable, same_set
from nmt.scoring.scores import Scorer
from nmt.scoring.significance import compare, mean_bleu

WIDTH = 100


def compare_revisions(base: Revision, others: Sequence[Revision], only: str | None) -> Iterator[str]:
    """For each of the others: the parameters and data that differ, then each system's change in BLEU on each set."""
    names = chosen_sets([base, *others], only)
    refusals = []
    for other in others:
        yield _parameters(base, other)
        if base.has_report and other.has_report:
            yield from changed_data(base, other)
        untested: dict[str, None] = {}
        for name in names:
            if base.bleus(name) and other.bleus(name) and not same_set(base, other, name):
                kind = "validation sets" if name == "val" else "test sets"
                refusal = (
                    f"The data of the set {name} changed: {base.name} and {other.name} were scored on different "
                    f"{kind}, so these scores cannot be compared."
                )
                if name == names[0]:
                    refusals.append(refusal)
                else:
                    yield fill(refusal, WIDTH)
            elif base.bleus(name) or other.bleus(name):
                yield _scores(base, other, name, untested)
        yield from (fill(reason, WIDTH) for reason in untested)
    yield from (fill(_no_report(each), WIDTH) for each in (base, *others) if not each.has_report)
    if refusals:
        raise NmtError(" ".join(refusals))


def chosen_sets(revisions: Sequence[Revision], only: str | None) -> list[str]:
    names = list(dict.fromkeys(name for each in revisions if each.has_report for name in each.run.sets))
    if not names:
        raise NmtError("There is no report to compare yet. `dvc repro` makes one, and `git commit` keeps it.")
    if only is not None and only not in names:
        raise NmtError(f"There is no set named {only}. There is: {', '.join(names)}.")
    return [only] if only else names


def label(revision: Revision, system: str, set_name: str) -> str:
    """The system's name, with what a reader must know of its score."""
    languages, seeds = revision.languages(system), revision.seeds(system, set_name)
    notes = [str(languages)] * (languages != revision.run.languages) + [f"mean of {seeds} seeds"] * (seeds > 1)
    return f"{system} ({', '.join(notes)})" if notes else system


def _no_report(revision: Revision) -> str:
    if revision.name == WORKSPACE:
        return "The workspace has no report, so it has no scores here. `dvc repro` makes one."
    return (
        f"{revision.name} has no report, so it has no scores here. To keep a run as the baseline for later ones, "
        "commit it: `git add --all && git commit -m baseline`."
    )


def _parameters(base: Revision, other: Revision) -> str:
    before, after = base.params, other.params
    rows = [
        (key, before.get(key, "-"), after.get(key, "-")) for key in before | after if before.get(key) != after.get(key)
    ]
    if not rows:
        return f"{base.name} and {other.name} have the same parameters."
    return tabulate(rows, ["Parameter", base.name, other.name], disable_numparse=True)


def changed_data(base: Revision, other: Revision) -> Iterator[str]:
    """Text that only one of them has is left out, as it shows among the parameters."""
    before, after = ({"the corpus": each.run.corpus_checksum} | each.run.data_checksums for each in (base, other))
    if changed := [name for name, checksum in before.items() if after.get(name, checksum) != checksum]:
        yield fill(f"The data changed between {base.name} and {other.name}: {', '.join(changed)}.", WIDTH)


def _scores(base: Revision, other: Revision, set_name: str, untested: dict[str, None]) -> str:
    """One set's table. Why a difference could not be tested is added to `untested`."""
    before, after = base.bleus(set_name), other.bleus(set_name)
    scorers: dict[Languages, Scorer] = {}

    def difference(system: str) -> str:
        if (languages := base.languages(system)) != other.languages(system):
            return "not the same languages"
        try:
            if languages not in scorers:
                scorers[languages] = _scorer(base, other, set_name, languages)
            pair = [list(map(scorers[languages].count, each.outputs(system, set_name))) for each in (base, other)]
            stale = [
                each.name
                for each, counts in zip((base, other), pair, strict=True)
                if abs(mean_bleu(counts) - each.bleus(set_name)[system]) > 0.011
            ]
            if not stale:
                return str(compare(*pair))
            reason = f"the translations of {stale[0]} no longer give the scores in its report. `dvc repro` renews it."
        except Unavailable as error:
            reason = (
                f"the translations of {error} are not on this machine, so the scores are those of its report. "
                "If there is a DVC remote, `dvc pull --all-commits` brings them. "
                "Otherwise run `dvc repro` and commit, for a baseline of your own."
            )
        untested[f"Not tested for significance: {reason}"] = None
        return f"{after[system] - before[system]:+.2f}, not tested"

    rows = [
        (
            label(other if system in after else base, system, set_name),
            *(f"{each[system]:.2f}" if system in each else "-" for each in (before, after)),
            difference(system) if system in before and system in after else "",
        )
        for system in before | after
    ]
    title = {"test": "Test", "val": "Validation"}.get(set_name, set_name)
    return tabulate(rows, [f"{title} BLEU", base.name, other.name, "Difference"], disable_numparse=True)


def _scorer(base: Revision, other: Revision, set_name: str, languages: Languages) -> Scorer:
    """Both have the same set, so either may give its text."""
    try:
        sources, *references = base.held_out(set_name)
    except Unavailable as error:
        try:
            sources, *references = other.held_out(set_name)
        except Unavailable:
            raise error from None
    return Scorer(references if languages == base.run.languages else [sources], languages)
