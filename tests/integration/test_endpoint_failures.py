"""What is asked for again, what is paid only once, and how a wait for a language model ends."""

import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event, Lock

import pytest

from nmt import NmtError, Translator
from nmt.backends.endpoint import chat
from nmt.base.cache import cache_folder, data_folder
from nmt.base.old_cache import move_to_data_folder
from tests.chat_server import Raw, chat_server, completion, in_turn
from tests.endpoints import GOOD, SOURCE, folder, site, translated
from tests.support import ROOT

__all__ = ["folder", "site"]  # fixtures

FAILURES = {
    "aborted": completion("Der Zug hat", "abort"),
    "error": completion("", "error"),
    "unknown ending": completion("Der Zug hat", "network_error"),
    "cut off": completion("Der Zug hat", "length"),
    "empty": completion(""),
    "filtered": completion("Der", "content_filter"),
    "flagged": Raw(400, '{"error": {"code": "invalid_prompt"}}'),
    "error within a reply": Raw(200, '{"error": {"message": "Provider down"}}'),
}


def asked(site):
    """Returns the texts that were sent since the last call."""
    texts = [request.text for request in site.requests]
    site.requests.clear()
    return sorted(texts)


@pytest.mark.parametrize("failure", FAILURES)
def test_a_failed_reply_stops_nothing_and_is_asked_for_again_in_the_next_run(site, folder, failure):
    site.answer = lambda text: FAILURES[failure] if text == SOURCE else "Gut."
    for requests in (["Good.", SOURCE, SOURCE, SOURCE], [SOURCE] * 3):
        with pytest.warns(UserWarning, match="Line [13] has no translation"):
            assert translated(model := folder(), SOURCE, "Good.", SOURCE) == ["", "Gut.", ""]
        assert asked(site) == requests
    site.answer = in_turn(GOOD)
    for requests in ([SOURCE], []):
        assert translated(model, SOURCE, "Good.", SOURCE) == [GOOD, "Gut.", GOOD]
        assert asked(site) == requests


@pytest.mark.parametrize("line", [SOURCE, "The train %s is 5 minutes late."])
def test_each_call_of_one_translator_is_a_run(site, folder, line):
    translator, site.answer = Translator.load(folder()), in_turn(FAILURES["aborted"])
    with pytest.warns(UserWarning, match="no translation"):
        translator.translate([line])
    asked(site)
    site.answer = lambda text: text.replace("train", "Zug")
    assert (translator.translate([line]), len(site.requests)) == ([line.replace("train", "Zug")], 1)


def test_a_failure_that_a_later_try_mended_is_not_paid_for_again(site, folder):
    site.answer = in_turn(FAILURES["cut off"], GOOD)
    assert translated(model := folder()) == translated(model) == [GOOD]
    assert len(site.requests) == 2


def test_stored_failures_serve_if_the_server_cannot_be_asked(site, folder, monkeypatch):
    site.answer = lambda text: FAILURES["flagged"] if text == SOURCE else "Gut."
    with pytest.warns(UserWarning, match="no translation"):
        translated(model := folder(key_variable="MY_KEY"), SOURCE, "Good.")
    monkeypatch.delenv("MY_KEY")
    with pytest.warns(UserWarning, match="no translation"), pytest.warns(match="could not be asked for again.*MY_KEY"):
        assert translated(model, SOURCE, "Good.") == ["", "Gut."]


@pytest.mark.parametrize("ending", ["stop", "STOP", "eos", "end_turn", None])
def test_servers_name_a_normal_ending_in_several_ways(site, folder, ending):
    site.answer = in_turn(completion(GOOD, ending))
    assert translated(folder()) == [GOOD]


def test_a_server_that_refuses_everything_for_no_known_reason_stops_the_run(site, folder):
    site.answer = in_turn(Raw(400, '{"error": "The account is closed"}'))
    with pytest.raises(NmtError, match="400: The account is closed"):
        translated(folder(parallel=1), *(f"word {'a' * size}" for size in range(1, 20)))
    assert len(site.requests) == chat.MOST_UNEXPLAINED + 2


def test_a_model_with_a_small_context_gets_all_of_it_to_reason_in(site, folder):
    def answer(_):
        if (room := site.requests[-1].body.get("max_tokens")) is None:
            return GOOD
        return Raw(400, "The maximum context length is 8192") if room > 8192 else completion("<think>So", "length")

    site.answer = answer
    assert translated(folder()) == [GOOD]


def test_max_completion_tokens_also_limits_a_server_that_knows_only_max_tokens(site, folder):
    site.answer = in_turn(GOOD)
    translated(model := folder(request={"max_completion_tokens": 500}, parallel=1))
    assert site.requests.pop().body["max_tokens"] == 500
    refusal = Raw(400, "Unsupported parameter: 'max_tokens'")
    site.answer = lambda text: refusal if "max_tokens" in site.requests[-1].body else text.upper()
    assert translated(model, *"ab") == ["A", "B"]
    assert asked(site) == list("aab")


def test_a_queue_at_the_server_is_no_timeout(site, folder):
    one_at_a_time = Lock()

    def answer(text):
        with one_at_a_time:
            time.sleep(0.7)
        return text.upper()

    site.answer = answer
    assert translated(folder(timeout=5), *"abcdefgh") == list("ABCDEFGH")
    assert asked(site) == list("abcdefgh")


@pytest.fixture
def hanging(site):
    """Makes the server answer nothing but `a`. It returns an event that is set once a request hangs."""
    hangs, over = Event(), Event()
    site.answer = lambda text: "A" if text == "a" else (hangs.set(), over.wait(60), "")[-1]
    yield hangs
    over.set()


def test_a_silent_server_is_named_as_such_and_asked_once(site, folder, hanging):
    with pytest.raises(NmtError, match=r"no reply for 0\.5 seconds.*`timeout`"):
        translated(folder(timeout=0.5))
    assert len(site.requests) <= 1


def test_a_server_that_is_not_running_is_named_as_such(site, folder):
    with chat_server() as stopped:
        pass
    with pytest.raises(NmtError, match="Is its server running"):
        translated(folder(endpoint=stopped.url))


def test_one_ctrl_c_ends_the_wait_and_keeps_the_replies_so_far(site, folder, hanging, tmp_path):
    (lines := tmp_path / "lines").write_text("a\nb\nc\n")
    command = [sys.executable, "-m", "nmt", "translate", model := folder(parallel=1)]
    # A shell starts a background job with Ctrl-C ignored, and its children would inherit that.
    heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with (
        lines.open() as stdin,
        subprocess.Popen(command, cwd=ROOT, stdin=stdin, stderr=subprocess.PIPE, preexec_fn=heeding) as process,
    ):
        try:
            assert hanging.wait(60)
            process.send_signal(signal.SIGINT)
            said = process.communicate(timeout=30)[1].decode()
        finally:
            process.kill()
    assert process.returncode > 0 and "replies so far are kept" in said and "Traceback" not in said
    site.answer = str.upper
    assert translated(model, *"abc") == list("ABC")
    assert asked(site) == list("abbc")


def test_two_commands_at_once_pay_once(site, folder):
    """Each has its own engine, and they share nothing but files, as two processes would."""

    def answer(text):
        time.sleep(0.1)
        is_first_try = [request.text for request in site.requests].count(text) == 1
        return completion("", "abort") if text == "a" and is_first_try else text.upper()

    site.answer, model, lines = answer, folder(parallel=3), list("abcdefghi")
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda _: translated(model, *lines), range(2)))
    assert results == [list("ABCDEFGHI")] * 2
    assert asked(site) == ["a", *lines]


@pytest.mark.skipif(bool(os.environ.get("NMT_WITHOUT_RELEASES")), reason="NMT_WITHOUT_RELEASES is set")
def test_the_replies_that_version_0_3_stored_leave_the_cache_at_any_command(site, folder, tmp_path):
    archive = subprocess.run(["git", "archive", "18058d7", "nmt"], cwd=ROOT, capture_output=True, check=True)
    (release := tmp_path / "release").mkdir()
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=release, check=True)
    model = tmp_path / "old"
    program = f"""
from pathlib import Path
from nmt import Translator
from nmt.base.files import write_json
from nmt.base.text import Languages
from nmt.models import consent, endpoint
settings = endpoint.EndpointSettings(endpoint={site.url!r}, model="m", key_variable="MY_KEY")
record = endpoint.EndpointRecord(settings=settings, directions=[Languages("en", "de")], sha256={{}})
write_json(Path({str(model)!r}, "endpoint.json"), record.model_dump(mode="json"))
consent.remember(settings)
print(Translator.load({str(model)!r}).translate(list("abcde")))
"""

    def run_release():
        command = [sys.executable, "-c", program]
        return subprocess.run(command, cwd=release, capture_output=True, text=True, check=True).stdout.strip()

    scripts = {
        "a": in_turn("A"),
        "b": in_turn(completion("", "length"), "B"),
        "c": in_turn(completion("", "abort")),
        "d": in_turn(""),
        "e": in_turn(completion("half", "network_error")),
    }
    site.answer = lambda text: scripts[text](text)
    assert run_release() == str(["A", "B", "", "", "half"])
    asked(site)
    subprocess.run([sys.executable, "-m", "nmt", "--help"], cwd=ROOT, capture_output=True, check=True)
    assert not [path for path in cache_folder().glob("replies/*") if not path.is_symlink()]
    assert (run_release(), asked(site)) == (str(["A", "B", "", "", "half"]), [])  # a folder that is not yet upgraded

    shutil.rmtree(cache_folder())
    site.answer = str.upper
    assert translated(model, *"abcde") == list("ABCDE")
    assert asked(site) == list("cde")


def test_old_replies_join_the_new_ones_and_a_damaged_file_is_left(site, folder, monkeypatch):
    site.answer, model = str.upper, folder()
    with monkeypatch.context() as patch:
        patch.setenv("NMT_DATA", str(cache_folder()))  # the files have the same form in both places
        translated(model, "a")
        move_to_data_folder()
    shutil.move(cache_folder() / "replies", aside := cache_folder() / "aside")
    translated(model, "b")
    shutil.move(aside, cache_folder() / "replies")
    (damaged := cache_folder() / "replies/0.sqlite").write_text("no database" * 20)
    with pytest.warns(UserWarning, match="0.sqlite cannot be moved"):
        assert translated(model, *"ab") == ["A", "B"]
    assert asked(site) == list("ab") and damaged.exists()
    assert data_folder().joinpath("replies").stat().st_mode & 0o077 == 0
