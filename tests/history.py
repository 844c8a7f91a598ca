"""Recording made-up results in a git repository, as the revisions that `nmt compare` reads."""

import subprocess
from pathlib import Path

from dvc.repo import Repo

from nmt.base.files import write_json
from nmt.report.loading import load_experiment
from nmt.report.results import Results

RUN, METRICS = Path("reports/run.json"), Path("reports/metrics.json")


def git(*arguments):
    subprocess.run(["git", *arguments], check=True, capture_output=True)


def start():
    git("init")
    git("config", "user.name", "nmt")
    git("config", "user.email", "nmt@localhost")
    Repo.init().close()


def record():
    results = Results(load_experiment())
    results.provenance().write(RUN)
    write_json(METRICS, results.metrics())


def commit(experiment=None):
    with Repo() as repo:
        repo.add([each for each in ("data", "translations", "scores") if Path(each).exists()])
        git("add", "--all")
        if experiment:
            repo.experiments.save(name=experiment)
        else:
            git("commit", "--message", "A run")
