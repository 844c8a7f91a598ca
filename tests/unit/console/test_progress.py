"""Progress in a log and on a terminal."""

import sys
from types import SimpleNamespace

from nmt.console import progress


def test_a_log_gets_an_occasional_line_with_the_unit_and_the_time_left(monkeypatch, capsys):
    clock = SimpleNamespace(now=1000)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    for _ in progress.track(range(1000), "Cleaning", unit="pairs"):
        clock.now += 10
    lines = capsys.readouterr().err.splitlines()
    assert len(lines) == 500
    assert lines[0] == "Cleaning: 2 of 1,000 pairs"
    assert lines[3] == "Cleaning: 8 of 1,000 pairs, about 2.8 h left"
    assert lines[469] == "Cleaning: 940 of 1,000 pairs, about 10 min left"
    assert lines[-2] == "Cleaning: 998 of 1,000 pairs, about 20 s left"


def test_a_terminal_gets_a_bar_that_takes_labels_as_they_are(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with progress.Meter("[/bold] set") as meter:
        meter.update("1 of 4 runs", 0.25)
        progress.say("a message")
    shown = capsys.readouterr().err
    assert all(text in shown for text in ("[/bold] set", "1 of 4 runs", "━", "a message"))
