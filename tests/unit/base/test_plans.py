"""A plan tells equal jobs from different ones, and a current output from a stale one."""

import hashlib
import os
import shutil
from pathlib import Path

import pytest

from nmt import NmtError
from nmt.base import checksums, layout
from nmt.base.checksums import checksum_on_first_use, content_checksum
from nmt.base.files import atomic_entries, remove, write_text
from nmt.base.plans import Plan, plan_file, require_current
from tests.support import contents

TEXT, TOKENS, MODEL = Path("text"), Path("tokens"), Path("models/a")


@pytest.fixture(autouse=True)
def chain(tmp_path, monkeypatch):
    """A folder of the user's, tokens that were made from it, and a model that was made from one file of those."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(layout, "PACKAGE", tmp_path / "nmt")
    write_text(Path("nmt/training/loop.py"), "pass")
    write_text(TEXT / "train.en", "a dog")
    make_tokens("1 2")
    write_text(MODEL / "weights", "0.5")
    model_plan().write_beside(MODEL, command="train a")


def make_tokens(ids):
    write_text(TOKENS / "ids", ids)
    Plan.of({}, [TEXT]).write_beside(TOKENS, command="tokenize")


def model_plan(**settings):
    return Plan.of({"epochs": 3} | settings, [TOKENS / "ids"], ["nmt/training"])


def edit_code():
    write_text(Path("nmt/training/loop.py"), "pass  # edited")
    checksum_on_first_use.cache_clear()


def test_a_key_follows_settings_contents_and_code_but_no_path():
    key = model_plan().key
    shutil.copytree(TOKENS, "others")
    assert Plan.of({"epochs": 3}, [Path("others/ids")], ["nmt/training"]).key == Plan.beside(MODEL).key == key
    keys = {key, model_plan(epochs=4).key}
    make_tokens("2 1")
    keys.add(model_plan().key)
    edit_code()
    assert len(keys | {model_plan().key}) == 4


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda: write_text(TEXT / "train.en", "a cat"), "tokens is out of date: its input text has .*`nmt tokenize`"),
        (lambda: (TEXT / "train.en").rename(TEXT / "test.en"), "`nmt tokenize`"),
        (lambda: make_tokens("2 1"), "models/a is out of date: its input tokens/ids has changed. Run `nmt train a`"),
        (lambda: write_text(MODEL / "weights", "0.6"), "models/a was changed.*`nmt train a`"),
        (lambda: remove(MODEL), "models/a is missing.*`nmt train a`"),
        (lambda: remove(plan_file(MODEL)), "no plan beside it.*`nmt train a`"),
        (edit_code, "its code in nmt/training has changed.*`nmt train a`"),
    ],
)
def test_a_stale_output_names_the_earliest_stage_to_run_again(change, message):
    require_current({MODEL: "train a"})
    change()
    with pytest.raises(NmtError, match=message):
        require_current({MODEL: "train a"})


@pytest.mark.parametrize(
    "change",
    [
        lambda: remove(TEXT),  # a colleague lacks the private corpus
        lambda: write_text(TEXT / ".DS_Store", ""),
        lambda: write_text(Path("nmt/training/__pycache__/loop.pyc"), ""),
        lambda: os.utime(TEXT / "train.en", (0, 0)),
        lambda: make_tokens("1 2"),
    ],
)
def test_what_changes_no_result_leaves_an_output_current(change):
    change()
    checksum_on_first_use.cache_clear()
    require_current({MODEL: "train a"})
    assert model_plan().is_done(MODEL)


def test_work_is_not_done_with_other_settings_or_a_damaged_output_or_plan():
    assert not model_plan(epochs=4).is_done(MODEL)
    write_text(MODEL / "weights", "")
    assert not model_plan().is_done(MODEL)
    write_text(plan_file(MODEL), "{")
    assert not model_plan().is_done(MODEL)


def test_a_stage_refuses_an_input_that_is_stale_but_takes_one_with_no_plan():
    decoding = Plan.of({}, [MODEL / "weights"])
    decoding.require_current_inputs()
    make_tokens("2 1")
    with pytest.raises(NmtError, match="`nmt train a`"):
        decoding.require_current_inputs()
    remove(plan_file(MODEL))  # as of an earlier release
    decoding.require_current_inputs()


def test_a_plan_does_not_vouch_for_a_copy_under_another_name():
    copy = Path(shutil.copytree(MODEL, "models/b"))
    shutil.copy(plan_file(MODEL), plan_file(copy))
    assert not model_plan().is_done(copy)
    with pytest.raises(NmtError, match="`nmt train b`"):
        require_current({copy: "train b"})


def test_a_large_file_is_read_once_and_an_edit_that_keeps_its_size_and_date_is_seen(monkeypatch):
    monkeypatch.setattr(checksums, "LARGE_BYTES", 1)
    monkeypatch.setattr(checksums, "SETTLED_SECONDS", -1)
    path = TEXT / "train.en"
    assert content_checksum(path) == hashlib.sha256(b"a dog").hexdigest()
    with monkeypatch.context() as patch:
        patch.delattr(hashlib, "file_digest")
        checksums._remembered.cache_clear()  # as in a later command
        assert content_checksum(path) == hashlib.sha256(b"a dog").hexdigest()
    before = path.stat()
    write_text(path, "a cat")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert content_checksum(path) == hashlib.sha256(b"a cat").hexdigest()


def test_entries_are_replaced_all_or_none_and_their_neighbours_stay():
    folder = Path("reports")
    for name in ("run.json", "figures/old.png", "tuning/a.json"):
        write_text(folder / name, "old")
    before = contents(folder)
    with pytest.raises(KeyboardInterrupt), atomic_entries(folder, last="run.json") as scratch:
        write_text(scratch / "run.json", "new")
        raise KeyboardInterrupt
    assert contents(folder) == before
    with atomic_entries(folder, last="run.json") as scratch:
        for name in ("run.json", "figures/new.png"):
            write_text(scratch / name, "new")
    assert contents(folder) == {
        Path("run.json"): b"new",
        Path("figures/new.png"): b"new",
        Path("tuning/a.json"): b"old",
    }
