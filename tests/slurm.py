"""A real Slurm of one node, which lives in a scratch folder and listens on free ports of this machine alone.

No test may reach any other Slurm: on a login node, that would be the user's cluster.
"""

import os
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.sample_jobs import wait_until

DAEMONS = ("munged", "slurmctld", "slurmd")
CLIENTS = ("sacct", "salloc", "sbatch", "scancel", "scontrol", "sinfo", "squeue", "srun")
STAND_INS = "stand-ins-for-slurm"
REFUSAL = "A test may call only the Slurm that running_slurm starts."
CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket={folder}/munge.socket
SlurmUser=root
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8
PartitionName=all Nodes=localhost Default=YES State=UP PriorityTier=1
PartitionName=urgent Nodes=localhost State=UP PriorityTier=2
"""


def ask(*command, check=True):
    return subprocess.run(command, capture_output=True, text=True, check=check).stdout.strip()


def free_ports(count):
    with ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]


def hide_slurm(patch, scratch):
    """Puts programs that only fail in front of Slurm's, for this process and all that it starts."""
    (folder := scratch / STAND_INS).mkdir()
    for name in CLIENTS:
        (folder / name).write_text(f"#!/bin/sh\necho '{REFUSAL}' >&2\nexit 1\n")
        (folder / name).chmod(0o755)
    patch.setenv("PATH", str(folder), prepend=os.pathsep)


@contextmanager
def running_slurm():
    """Starts Slurm, and points this process's commands at it."""
    real_path = os.pathsep.join(folder for folder in os.get_exec_path() if Path(folder).name != STAND_INS)
    is_installed = all(shutil.which(name, path=real_path) for name in (*DAEMONS, "sbatch"))
    if not (is_installed and find_spec("submitit") and os.geteuid() == 0):
        give_up = pytest.fail if os.environ.get("NMT_REQUIRE_SLURM") else pytest.skip
        give_up("needs root, submitit, and Debian's slurmctld, slurmd, slurm-client and munge")
    # pytest's own folders have names too long for a socket.
    with TemporaryDirectory(prefix="slurm-") as folder, pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        controller_port, node_port = free_ports(2)
        configuration = CONFIGURATION.format(folder=folder, controller_port=controller_port, node_port=node_port)
        Path(folder, "slurm.conf").write_text(configuration)
        Path(folder, "munge.key").touch(0o600)
        Path(folder, "munge.key").write_bytes(os.urandom(128))
        for name in [name for name in os.environ if name.startswith(("SLURM_", "SBATCH_"))]:
            patch.delenv(name)
        patch.setenv("SLURM_CONF", f"{folder}/slurm.conf")
        patch.setenv("PATH", real_path)
        log = stack.enter_context(Path(folder, "daemons.log").open("w"))

        def start(*command):
            daemon = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log, cwd=folder))
            stack.callback(daemon.kill)

        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        wait_until(Path(folder, "munge.socket").exists)
        start("slurmctld", "-D", "-i")
        start("slurmd", "-D", "-N", "localhost")
        wait_until(lambda: ask("sinfo", "--noheader", "--partition=all", "--format=%T", check=False) == "idle")
        try:
            yield
        finally:
            ask("scancel", "--me")
            wait_until(lambda: not ask("squeue", "--noheader"))
