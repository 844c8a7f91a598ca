"""Trains models by making a job of each seed that has no finished run. It needs no torch.

A job leaves its run in the store, and a model's folder is put together as soon as all its seeds are there. What a job
does is in nmt/pipeline/runs. Nothing here changes a result, so an edit trains nothing again.
"""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial

from nmt.base import layout, params, store
from nmt.base.plans import require_current
from nmt.base.processes import Processes, join_processes
from nmt.base.sets import training_text
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.pipeline.jobs.executor import run_jobs
from nmt.pipeline.jobs.job import Job
from nmt.pipeline.launching import launch
from nmt.pipeline.models import read_model
from nmt.pipeline.runs.plan import ModelPlan
from nmt.pipeline.runs.seeds import assemble, seeds_to_train
from nmt.pipeline.runs.trained_plan import TrainedPlan
from nmt.training import auto

# These give rough estimates, which only decide which jobs start first and how many fit into memory.
TEXT_BYTES_PER_TOKEN = 8  # of both sides of a pair, for each token of one side
PARAMETER_TOKENS_PER_SECOND = 6e10  # a core trains a model of 3 million parameters on 20,000 tokens a second
BYTES_PER_PARAMETER = 32  # itself, its gradients, the optimiser's state, the best weights, and a save of all these
BYTES_PER_ACTIVATION = 200  # for each token of a minibatch, layer and unit of width: what backpropagation keeps
BYTES_OF_ANY_RUN = 300 * 2**20  # compiled kernels, and freed memory that is kept for reuse


def train_all() -> None:
    """Trains all that is left of `models`, and then of `students`, which may start from them."""
    train_models([read_model(name).pinned() for name in params.section("models")])
    students = [read_model(name).pinned() for name in params.section("students")]
    train_models([plan for plan in students if _has_its_synthetic_sets(plan)])


def train_models(plans: Sequence[ModelPlan]) -> None:
    """Trains these models side by side, and writes their folders."""
    plan_of: dict[Job[None], ModelPlan] = {}
    for plan in plans:
        for seed in _seeds_left(plan):
            if isinstance(plan, TrainedPlan) and plan.train.epochs:
                plan_of[seed_job(plan, seed)] = plan
            else:  # it only writes down what it starts from
                plan.make_run(seed, Processes())
        if plan not in plan_of.values():
            assemble(plan)
    for job, _ in run_jobs(list(plan_of), "Training", "runs"):
        plan = plan_of.pop(job)
        if plan not in plan_of.values():
            assemble(plan)
    store.trim()  # only now, as it could drop a finished seed whose model still waits for another


def train_as_one_of_several(plan: ModelPlan) -> None:
    """Does this process's part in training a model under `torchrun`. The processes take the seeds in turn."""
    with _joined(plan) as processes:
        for seed in processes.from_leader(lambda: _seeds_left(plan)):
            plan.make_run(seed, processes)
        if processes.leads:
            assemble(plan)
            store.trim()


def seed_job(plan: TrainedPlan, seed: int) -> Job[None]:
    """Returns the job that leaves one seed's finished run in the store."""
    work = partial(plan.make_run, seed, Processes())
    has_several_processes = plan.train.processes > 1
    if has_several_processes:
        work = partial(launch, plan.train.processes, plan.train.device, partial(_make_run_together, plan, seed))
    seconds, memory = _estimate(plan)
    return Job(plan.label(seed), work, seconds, memory, plan.train.device, training=True, alone=has_several_processes)


def _make_run_together(plan: ModelPlan, seed: int) -> None:
    """Does this process's part in training one seed, for `train.processes`."""
    with _joined(plan) as processes:
        plan.make_run(seed, processes)


def _joined(plan: ModelPlan) -> AbstractContextManager[Processes]:
    from nmt.models.hardware import choose_device

    return join_processes(choose_device(plan.train.device))


def _seeds_left(plan: ModelPlan) -> list[int]:
    """Returns the seeds that need a run, and tells the user of the others."""
    plan.prepare()
    left = seeds_to_train(plan)
    for seed in plan.seeds:
        if seed not in left and plan.train.epochs:
            say(f"{plan.label(seed)}: already trained")
    return left


def _has_its_synthetic_sets(student: ModelPlan) -> bool:
    """Tells whether a student's synthetic sets are there and up to date. If not, it says what must come first."""
    names = [name for name in student.data if name in params.section("synthetic")]
    try:
        require_current({layout.SYNTHETIC / name: f"synthesize {name}" for name in names})
    except NmtError as error:
        say(f"{student.name} is not trained yet, as {error}")
        return False
    return True


def _estimate(plan: TrainedPlan) -> tuple[float, int]:
    """Returns roughly the seconds that a run takes on one core, and the bytes of memory that it needs."""
    sizes = {name: sum(path.stat().st_size for path in training_text(name).paths("train")) for name in plan.data}
    tokens_per_epoch = max(1, sum(sizes[name] * weight for name, weight in plan.data.items()) / TEXT_BYTES_PER_TOKEN)
    budget = auto.LEARNING if plan.from_scratch else auto.FINE_TUNING
    epochs = budget.epochs(tokens_per_epoch, plan.train.effort) if "epochs" in plan.auto else plan.train.epochs
    batch_tokens = plan.batch.tokens_for(tokens_per_epoch)
    tokens = min(tokens_per_epoch * epochs, (plan.train.max_steps or math.inf) * batch_tokens * plan.train.accumulate)

    width, layers, vocab_size = plan.rough_shape()
    parameters = vocab_size * width + 28 * layers * width**2  # as in a Transformer's encoder and decoder
    activations = batch_tokens * layers * width
    # Of the pairs, only their lengths and their places in the minibatches are in memory.
    memory = BYTES_PER_PARAMETER * parameters + BYTES_PER_ACTIVATION * activations + tokens_per_epoch * 4
    return tokens * parameters / PARAMETER_TOKENS_PER_SECOND, BYTES_OF_ANY_RUN + int(memory)
