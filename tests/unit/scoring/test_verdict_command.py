"""`nmt verdict` on files of translations."""

import json
import unicodedata

import numpy as np
import pytest
import sacrebleu

from nmt.base.files import write_lines
from tests.made_up import pairs, spoiled

REFERENCES = [target for _, target in pairs(100, 0)]


@pytest.fixture
def verdict(nmt, tmp_path):
    def call(baseline, system, *flags):
        write_lines(tmp_path / "reference", REFERENCES)
        arguments = []
        for option, runs in (("--baseline", baseline), ("--system", system)):
            for seed, lines in enumerate(runs):
                write_lines(path := tmp_path / f"{option[2:]}{seed}", lines)
                arguments += [option, path]
        return nmt("verdict", tmp_path / "reference", *arguments, *flags)

    return call


def test_the_command_judges_anybodys_files(verdict):
    bad, good = ([spoiled(REFERENCES, share, seed) for seed in range(3)] for share in (0.4, 0.2))
    found = json.loads(verdict(bad, good, "--json", "--metric", "chrfpp").out)
    scores = [[sacrebleu.corpus_chrf(run, [REFERENCES], word_order=2).score for run in runs] for runs in (bad, good)]
    assert (found["metric"], found["verdict"]) == ("chrfpp", "better")
    assert found["difference"] == pytest.approx(np.mean(scores[1]) - np.mean(scores[0]), abs=1e-4)
    assert "behind" in (single := verdict(good[:1], bad).out) and "three seeds" in single
    assert json.loads(verdict(good[:1], bad[:1], "--json", "--same-weights").out)["verdict"] == "worse"
    assert json.loads(verdict(bad[:1] * 3, good, "--json").out)["verdict"] == "ahead"


def test_the_command_refuses_what_it_cannot_judge(verdict):
    for system, flags, message in (
        (REFERENCES[:-1], [], "has 99 lines"),
        (sorted(REFERENCES, key=len), [], "out of order"),
        (REFERENCES, ["--metric", "ter"], "--metric must be"),
    ):
        result = verdict([REFERENCES], [system], *flags)
        assert (result.code, result.out) == (1, "") and message in result.err


def test_a_copy_in_another_unicode_form_is_no_second_seed(verdict):
    bad, good = spoiled(REFERENCES, 0.4), [spoiled(REFERENCES, 0.2, seed) for seed in range(3)]
    copies = [[unicodedata.normalize("NFD", line) for line in bad], [line.replace("e", "e\u200b") for line in bad]]
    assert bad not in copies
    found = json.loads(verdict([bad, *copies], good, "--json").out)
    assert (found["verdict"], found["baseline_runs"], found["system_runs"]) == ("ahead", 1, 3)


def test_a_flag_takes_all_the_files_that_a_shell_pattern_gives(verdict, nmt, tmp_path, monkeypatch):
    expected = verdict(*([spoiled(REFERENCES, share, seed) for seed in range(2)] for share in (0.4, 0.2)), "--json").out
    monkeypatch.chdir(tmp_path)
    sides = "--baseline baseline0 baseline1 --system system0 system1"
    for line in (
        f"reference {sides} --json",
        f"--metric auto reference --json {sides}",
        f"{sides} --json reference",
        "--json --baseline baseline0 --baseline baseline1 --system system0 --system=system1 reference",
    ):
        assert nmt("verdict", *line.split()).out == expected
    printed = nmt("verdict", "reference", *sides.split()).out
    assert "2 runs of the baseline and 2 of the system against 1 reference" in printed
    assert "Name the references first" in nmt("verdict", *sides.split(), "reference").err
    assert "both as a reference" in nmt("verdict", "reference", *sides.split(), "reference").err
