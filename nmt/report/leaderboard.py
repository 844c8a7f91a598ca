"""All experiments in one narrow table, best first."""

from collections.abc import Iterator, Sequence
from textwrap import fill

from tabulate import tabulate

from nmt.report.comparison import WIDTH, changed_data, chosen_sets, label
from nmt.report.revisions import Revision, same_set

NAME_WIDTH = 24


def rank_experiments(experiments: Sequence[Revision], set_name: str) -> Iterator[str]:
    """A table for each version of the set, since scores on different sentences do not compare."""
    chosen_sets(experiments, set_name)
    groups: list[list[Revision]] = []
    for each in experiments:
        if not each.bleus(set_name):
            continue
        if group := next((group for group in groups if same_set(group[0], each, set_name)), None):
            group.append(each)
        else:
            groups.append([each])
    for number, group in enumerate(groups):
        if number:
            yield f"The data changed: these were scored on another {set_name} set, so they are ranked apart."
        yield _table(group, set_name)
        if notes := [note for each in group[1:] for note in changed_data(group[0], each)]:
            yield "\n".join(notes)
    if lacking := [each.name for each in experiments if not each.bleus(set_name)]:
        yield fill(f"Not scored on {set_name}: {', '.join(lacking)}.", WIDTH)


def _best_system(experiment: Revision, group: Sequence[Revision], set_name: str) -> str:
    """A system that scores the same in every experiment would hide what they changed, so it comes last."""
    bleus, forward = experiment.bleus(set_name), experiment.run.languages

    def varies(system: str) -> bool:
        return any(each.bleus(set_name).get(system) != bleus[system] for each in group)

    return max(bleus, key=lambda system: (varies(system), experiment.languages(system) == forward, bleus[system]))


def _table(group: Sequence[Revision], set_name: str) -> str:
    best = {each: _best_system(each, group, set_name) for each in group}
    ranked = sorted(group, key=lambda each: -each.bleus(set_name)[best[each]])
    keys = dict.fromkeys(key for each in group for key in each.params)
    differing = [key for key in keys if len({each.params.get(key) for each in group}) > 1]
    head = ["Experiment", fill(f"{'Val' if set_name == 'val' else set_name} BLEU", NAME_WIDTH), "Best system"]
    scores = [
        [
            fill(each.name, NAME_WIDTH),
            f"{each.bleus(set_name)[best[each]]:.2f}",
            fill(label(each, best[each], set_name), NAME_WIDTH),
        ]
        for each in ranked
    ]

    def drawn(titles: list[str], cells: list[list[str]]) -> str:
        rows = [one + other for one, other in zip(scores, cells, strict=True)]
        return tabulate(rows, head + titles, disable_numparse=True)

    table = drawn(differing, [[each.params.get(key, "-") for key in differing] for each in ranked])
    if _width(table) <= WIDTH:
        return table
    # With too many parameters for a column each, an experiment lists those that it has.
    room = WIDTH - _width(drawn([], [[] for _ in ranked])) - 2
    listed = ([f"{key}={each.params[key]}" for key in differing if key in each.params] for each in ranked)
    return drawn(["Parameters"], [[fill("  ".join(each), room, break_on_hyphens=False)] for each in listed])


def _width(table: str) -> int:
    return max(map(len, table.splitlines()))
