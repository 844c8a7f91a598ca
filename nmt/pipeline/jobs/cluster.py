"""The key `cluster` of params.yaml, which says how the library submitit is to submit jobs to Slurm."""

import io
import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from nmt.base import params
from nmt.base.settings import Settings, validate
from nmt.console.errors import NmtError
from nmt.pipeline.jobs.variables import variables_set

if TYPE_CHECKING:
    from submitit import SlurmExecutor


class ClusterSettings(Settings):
    """What each job asks of Slurm, under submitit's names. What is left out is up to the cluster."""

    name: str = "nmt"  # starts the name of each job in the queue
    partition: str | None = None
    account: str | int | None = None
    qos: str | None = None
    timeout_min: PositiveInt = 60
    max_num_timeout: NonNegativeInt = 10  # how often a job that ran out of time is submitted again
    signal_delay_s: NonNegativeInt = 10  # how long before its time is up a job is told to stop
    array_parallelism: PositiveInt = 16  # the most jobs that run at once
    cpus_per_task: PositiveInt | None = None
    gpus_per_node: NonNegativeInt | str | None = None
    gres: str | None = None
    mem_gb: PositiveFloat | None = None
    mem_per_cpu: str | None = None
    mem_per_gpu: str | None = None
    constraint: str | None = None
    nodelist: str | None = None
    exclude: str | None = None
    exclusive: Literal[True] | str | None = None
    comment: str | None = None
    mail_type: str | None = None
    mail_user: str | None = None
    wckey: str | None = None
    nodes: Literal[1] = 1  # a job is one process
    tasks_per_node: Literal[1] = 1
    setup: list[str] = Field(default_factory=list)  # shell commands that come before a job, such as `module load cuda`
    srun_args: list[str] = Field(default_factory=list)
    additional_parameters: dict[str, str | int | bool] = Field(default_factory=dict)  # any further option of sbatch

    @model_validator(mode="before")
    @classmethod
    def _drop_prefixes(cls, values: Any) -> Any:
        """Takes `slurm_partition`, as submitit's manual spells it, for `partition`."""
        if not isinstance(values, dict):
            return values
        return {str(key).removeprefix("slurm_"): value for key, value in values.items()}

    def submitter(self, folder: Path) -> "SlurmExecutor":
        """Returns what submits jobs. They are named after `folder`, in which their files and logs are kept."""
        if not find_spec("submitit"):
            raise NmtError("cluster: this needs the extra cluster. In nmt's folder, run: pip install -e '.[cluster]'")
        if not all(map(shutil.which, ("sbatch", "srun", "squeue", "scancel"))):
            raise NmtError("cluster: this machine has no Slurm. To work here, take `cluster` out of params.yaml.")
        from submitit import SlurmExecutor

        # The jobs import the code that this process runs, whatever lies in the working directory.
        submitter = SlurmExecutor(folder, python=shlex.join([sys.executable, "-P"]))
        same_code = f"export PYTHONPATH={shlex.quote(os.pathsep.join(sys.path))}"
        # In some versions of Slurm, srun does not take over the number of cores from sbatch.
        cores = [f"--cpus-per-task={self.cpus_per_task}"] if self.cpus_per_task else []
        renamed = {"name", "timeout_min", "mem_gb", "tasks_per_node"}
        submitter.update_parameters(
            **self.model_dump(exclude={*renamed, "max_num_timeout", "setup", "srun_args"}),
            job_name=folder.name,
            time=self.timeout_min,
            mem=self.mem_gb and f"{round(self.mem_gb * 1024)}M",
            ntasks_per_node=self.tasks_per_node,
            setup=[*self.setup, same_code],
            srun_args=[*cores, *self.srun_args],
            stderr_to_stdout=True,
        )
        return submitter


def read_cluster() -> ClusterSettings | None:
    """Returns the settings of the cluster, or None if jobs are to run on this machine."""
    values = params.load_all().get("cluster") if params.PARAMS.exists() else None
    return None if values is None else validate(ClusterSettings, values, "cluster")


def check_cluster() -> None:
    """Stops if `cluster` is misspelt, or if Slurm would refuse a job that asks for it. Nothing is submitted."""
    if cluster := read_cluster():
        trial = {"additional_parameters": cluster.additional_parameters | {"test-only": True}}
        with TemporaryDirectory(prefix="nmt-") as folder:
            submitter = cluster.model_copy(update=trial).submitter(Path(folder))
            from submitit.core.utils import FailedSubmissionError

            with suppress(FailedSubmissionError), submitting():  # a trial that passes gives submitit no job's number
                submitter.submit(print)


@contextmanager
def submitting() -> Iterator[None]:
    """A context in which to submit jobs. It turns Slurm's refusal into a message."""
    from submitit.core.utils import FailedJobError

    # If this process is a job of Slurm's itself, the new jobs must not inherit its cores, its memory and its node.
    is_a_job = "SLURM_JOB_ID" in os.environ
    inherited = [name for name in os.environ if name.startswith("SLURM_") and not name.startswith("SLURM_CONF")]
    try:
        with variables_set(dict.fromkeys(inherited if is_a_job else [])), redirect_stderr(io.StringIO()):
            yield
    except FailedJobError as error:
        raise NmtError(f"cluster: Slurm does not take the job.\n{error}") from None
