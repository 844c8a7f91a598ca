"""One whole search, from a model's name to its result, and writing that into params.yaml."""

from collections import Counter
from statistics import fmean

from pydantic_core import to_jsonable_python

from nmt.base import params, store
from nmt.console.errors import NmtError
from nmt.pipeline.checks import check_systems
from nmt.pipeline.jobs.executor import Executor
from nmt.pipeline.runs.seeds import keep_trained_seeds
from nmt.pipeline.tuning.applying import write_params
from nmt.pipeline.tuning.budget import Budget, Limits
from nmt.pipeline.tuning.confirming import Confirmation, confirm, seconds_to_confirm
from nmt.pipeline.tuning.result import (
    Chosen,
    TrialResult,
    TuningResult,
    VerdictResult,
    comparable_settings,
    result_file,
    trials_that_chose,
)
from nmt.pipeline.tuning.runner import Runner
from nmt.pipeline.tuning.runs import Run
from nmt.pipeline.tuning.sampling import importances
from nmt.pipeline.tuning.search import Search, Trial
from nmt.pipeline.tuning.settings import params_with, plan_with, read_space
from nmt.scoring.metrics import title_of
from nmt.scoring.verdicts import METRICS_DISAGREE, WITHIN_NOISE


def tune(name: str, trials: int | None, minutes: float | None, started: float, to_apply: bool = False) -> TuningResult:
    """Searches for a model's settings, and writes the result's record. The `minutes` count from `started`.

    If the result is wanted `to_apply`, a finished search gives the one that the user has seen. Going through it again
    could end elsewhere, as the store has no failed trial, and may have dropped others.
    """
    # A search is long, and the user may well edit params.yaml meanwhile.
    with params.replaced_by(params.load_all()), Executor[Run | None](f"Tuning {name}", "runs") as executor:
        plan, given = plan_with(name, {}).pinned(), read_space(name)
        keep_trained_seeds(plan)
        identity = plan.in_full.with_settings(space=given).key
        budget = Budget(name, Limits(search=identity, trials=trials, minutes=minutes), started)
        if to_apply and budget.is_finished and result_file(name).exists():
            result = TuningResult.read(result_file(name))
            if result.search == identity:
                return result
        search = Search(plan, given, Runner(executor, budget))
        try:
            search.run(seconds_to_confirm)
            confirmation = confirm(search)
        finally:
            budget.save()
        if not any(trial.run.is_complete for trial in search.trials):
            raise NmtError(
                f"No trial of {name} came to its end, so there is nothing to choose. Try a lower learning_rate."
            )
        result = _result(search, confirmation)
    result.write(result_file(name))
    budget.finish()
    store.trim()
    return result


def apply(result: TuningResult) -> None:
    """Writes the chosen settings into the model's entry in params.yaml, unless that would break another entry."""
    wanted = params_with(result.name, result.changes)
    try:
        with params.replaced_by(wanted):
            check_systems()
    except NmtError as error:
        raise NmtError(
            f"params.yaml is left as it was, as the new settings do not fit it: {error}. "
            f"Mend that and run `nmt tune {result.name} --apply` again; the search is kept."
        ) from None
    write_params(wanted)


def _result(search: Search, confirmation: Confirmation) -> TuningResult:
    name, metric, best = search.plan.name, search.metrics.ranking, confirmation.choice(search)
    further_runs = [*confirmation.second_runs.values(), *(run for pair in confirmation.pairs.values() for run in pair)]
    identity = search.runner.budget.limits.search
    earlier = trials_that_chose(name, other_than=identity)
    return TuningResult(
        name=name,
        search=identity,
        metric=metric,
        conclusion=_conclusion(search, confirmation),
        best=best.values,
        best_trial=best.number,
        changes=best.changes,
        winner=confirmation.winner.number if confirmation.winner else None,
        verdict=_verdict_result(confirmation, metric),
        trials=[_trial_result(trial, confirmation.second_runs.get(trial.number), metric) for trial in search.trials],
        ranking=[trial.number for trial in search.ranked],
        space=to_jsonable_python(search.space),
        importances=importances(search.space, [trial.values for trial in search.ranked]),
        confirming_cpu_seconds=round(sum(run.cpu_seconds for run in further_runs), 1),
        chosen=Chosen(trials=earlier + len(search.trials), settings=comparable_settings(plan_with(name, best.changes))),
        start=Chosen(trials=earlier, settings=comparable_settings(plan_with(name, {}))),
    )


def _trial_result(trial: Trial, second_run: Run | None, metric: str) -> TrialResult:
    run = trial.run
    return TrialResult(
        number=trial.number,
        settings=trial.values,
        score=run.score(metric),
        seconds=round(run.seconds, 1),
        cpu_seconds=round(run.cpu_seconds, 1),
        state=run.state,
        error=run.error,
        curve=[(round(share, 3), round(score, 2)) for share, score in run.curve(metric)],
        second_score=second_run.score(metric) if second_run else None,
    )


def _verdict_result(confirmation: Confirmation, metric: str) -> VerdictResult | None:
    if confirmation.verdict is None:
        return None
    main, pairs = confirmation.verdict.main, confirmation.complete_pairs
    return VerdictResult(
        word=confirmation.verdict.word,
        difference=main.difference,
        interval=main.interval,
        p=main.p,
        seeds=list(pairs),
        start_scores=[start.kept[f"val_{metric}"] for start, _ in pairs.values()],
        winner_scores=[winner.kept[f"val_{metric}"] for _, winner in pairs.values()],
    )


def _conclusion(search: Search, confirmation: Confirmation) -> str:
    """Says in plain words whether the search has found anything."""
    winner, verdict, title = confirmation.winner, confirmation.verdict, title_of(search.metrics.ranking)
    keep = "Keep the present settings."
    if winner is None:
        states = Counter(trial.run.state for trial in search.trials[1:])
        if states["complete"]:
            return f"The best trials did not come to their end with a second seed. {keep}"
        others = ", ".join(f"{number} {state}" for state, number in states.items())
        return f"No other trial came to its end ({others}). {keep}" if others else f"Nothing else was tried. {keep}"
    advice = f"Use the settings of trial {winner.number}." if confirmation.choice(search) is winner else keep
    if not search.start.run.is_complete:
        return f"The present settings diverge, so there is nothing to test the best trial against. {advice}"
    if not all(run.is_complete for _, run in confirmation.pairs.values()):
        return f"Trial {winner.number} did not come to its end with every further seed. {advice}"
    found = _verdict_result(confirmation, search.metrics.ranking)
    if verdict is None or found is None:
        cause = "the present settings did not come to their end" if confirmation.pairs else "the time ran out"
        return f"There is no verdict on further seeds, as {cause}. Any gap may be luck. {advice}"
    relation = {
        "better": "is better than",
        "worse": "is worse than",
        "ahead": "is ahead of",
        "behind": "is behind",
        WITHIN_NOISE: "is within noise of",
        METRICS_DISAGREE: "wins by one metric and loses by another against",
    }[verdict.word]
    seeds = f"{len(found.seeds)} further seeds" if len(found.seeds) > 1 else "one further seed"
    sentences = [
        f"Trial {winner.number} {relation} the present settings: {fmean(found.winner_scores):.2f} against "
        f"{fmean(found.start_scores):.2f} validation {title} with {seeds} ({verdict.main.p_text})."
    ]
    if verdict.word == WITHIN_NOISE:
        sentences.append(f"This test would detect only a gap above {found.interval:.2f}.")
        if confirmation.choice(search) is winner:
            sentences.append("Its lead may be luck, but it is the better bet.")
    return " ".join([*sentences, advice])
