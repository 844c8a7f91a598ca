"""The store gives back whole work only, lets one process do each job, and keeps within its size."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path
from threading import Barrier

import pytest

from nmt import NmtError
from nmt.base import store
from nmt.base.data_stages import make_outputs
from nmt.base.files import remove, write_text
from nmt.base.plans import Plan, plan_file, require_current

DAY = 86_400


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def job(number):
    return Plan.of({"number": number})


def keep(plan, days_ago=0):
    with store.keeping(plan) as result:
        write_text(result / "inner/result", "x" * 1000)
    os.utime(store.finished(plan), (time.time() - days_ago * DAY,) * 2)


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: write_text(folder / "inner/result", "y" * 1000),
        lambda folder: remove(folder / "inner/result"),
        lambda folder: write_text(folder / "more", ""),
        lambda folder: remove(folder / store.SEAL),
    ],
)
def test_damaged_work_is_not_given_back_and_can_be_done_again(damage):
    keep(job(1))
    damage(store.finished(job(1)))
    assert store.finished(job(1)) is None
    keep(job(1))
    assert (store.finished(job(1)) / "inner/result").read_text() == "x" * 1000


def test_a_failed_job_leaves_its_checkpoint_and_no_result():
    with pytest.raises(KeyboardInterrupt), store.working_on(job(1)) as work, store.keeping(job(1)) as result:
        write_text(work / "checkpoint", "half")
        write_text(result / "result", "half")
        raise KeyboardInterrupt
    assert store.finished(job(1)) is None
    with store.working_on(job(1)) as work:
        assert (work / "checkpoint").read_text() == "half"
    assert not work.exists()


def test_two_commands_that_need_one_job_do_it_once():
    together = Barrier(2)

    def needs_it(_):
        together.wait()
        with store.working_on(job(1)):
            if store.finished(job(1)):
                return "found"
            keep(job(1))
            return "did"

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(needs_it, range(2))) == ["did", "found"]


def test_a_queued_experiment_shares_the_store_of_its_folder(tmp_path, monkeypatch):
    (tmp_path / "copy").mkdir()
    with monkeypatch.context() as patch, chdir("copy"):
        patch.setenv("DVC_ROOT", str(tmp_path))
        keep(job(1))
    assert store.finished(job(1))


def test_a_job_does_not_start_on_other_files_than_it_was_planned_for():
    write_text(Path("text"), "old")
    plan = Plan.of({}, [Path("text")])
    write_text(Path("text"), "new")
    with pytest.raises(NmtError, match="text has changed"), store.working_on(plan):
        pass


def test_the_least_recently_used_work_goes_first(monkeypatch):
    for number in (1, 2, 3, 4):
        keep(job(number), days_ago=number)
    store.finished(job(4))
    monkeypatch.setenv(store.LIMIT_VARIABLE, "2.5e-6")  # room for two
    store.trim()
    assert [number for number in (1, 2, 3, 4) if store.finished(job(number))] == [1, 4]


def test_work_that_is_in_use_is_never_dropped(monkeypatch):
    monkeypatch.setenv(store.LIMIT_VARIABLE, "0")
    keep(job(1))
    abandoned = store.work_folder(job(3))
    with store.working_on(job(2)) as work:
        for folder in (work, abandoned):
            write_text(folder / "checkpoint", "half")
            os.utime(folder, (0, 0))
        store.trim()
        assert store.finished(job(1)) and work.exists() and not abandoned.exists()


def test_a_checkpoint_larger_than_the_limit_waits_for_its_job_and_displaces_nothing(monkeypatch):
    monkeypatch.setenv(store.LIMIT_VARIABLE, "2.5e-6")
    keep(job(1), days_ago=9)
    stopped = store.work_folder(job(2))
    write_text(stopped / "checkpoint", "x" * 10_000)
    os.utime(stopped, (time.time() - 7 * DAY,) * 2)
    store.trim()
    assert stopped.exists() and store.finished(job(1))


def test_dvc_takes_over_what_was_made_by_hand_even_if_the_output_was_edited(monkeypatch):
    outputs, runs = [Path("clean"), Path("dropped.tsv")], []

    def work():
        runs.append(1)
        write_text(Path("clean/train.en"), "a dog")
        write_text(Path("dropped.tsv"), "a cat")

    make_outputs("clean", job(1), outputs, work)
    with Path("clean/train.en").open("a") as file:
        file.write(" barks")
    monkeypatch.setenv("DVC_STAGE", "clean")
    for deleted in ([], [*outputs, plan_file(outputs[0])]):
        for path in deleted:
            remove(path)
        make_outputs("clean", job(1), outputs, work)
        assert (Path("clean/train.en").read_text(), Path("dropped.tsv").read_text(), runs) == ("a dog", "a cat", [1])
        require_current({outputs[0]: "clean"})
    make_outputs("clean", job(2), outputs, work)
    assert runs == [1, 1]
