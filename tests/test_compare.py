"""`nmt compare`, on made-up runs in a real git and DVC repository."""

import re
import shutil
import subprocess
from contextlib import chdir
from pathlib import Path

import pytest
from dvc.repo import Repo

from nmt.base import layout
from nmt.base.files import read_json, read_lines, write_json, write_lines
from nmt.base.text import ParallelText
from nmt.report.loading import load_experiment
from nmt.report.results import Results
from tests.conftest import built_once
from tests.made_up import MadeUp, pairs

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
        repo.add([each for each in ("data", "translations") if Path(each).exists()])
        git("add", "--all")
        if experiment:
            repo.experiments.save(name=experiment)
        else:
            git("commit", "--message", "A run")


def run(wrong, **params):
    made = MadeUp(**params)
    made.test_set("shop", pairs(30, "shop"))
    made.system("model", wrong)
    made.system("seeded", [0.7, wrong + 0.4])
    made.system("backward", 0.02, reverse=True)
    made.system("vendor", 0.01, "outside", lacks=["shop"])
    record()
    return made


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    """A first commit with no report, HEAD with one, and two experiments. The workspace is the last of them."""

    def build(_):
        start()
        Path("params.yaml").write_text("beam: 4\n")
        git("add", "--all")
        git("commit", "--message", "Start")
        run(0.3)
        commit()
        for name, wrong, beam in (("narrow", 0.5, 1), ("wide", 0.1, 10)):
            run(wrong, beam=beam)
            commit(name)

    return built_once(tmp_path_factory, "swept", build)


@pytest.fixture
def here(swept, tmp_path):
    with chdir(shutil.copytree(swept, tmp_path / "a copy")):
        yield


def row(output, title, system):
    """The cells of a system's row, in the table of that title."""
    return re.split("  +", re.search(rf"^{title} BLEU(?:.+\n)+?{system}\b(.*)", output, re.MULTILINE)[1].strip())[-3:]


def test_every_set_is_compared(here, nmt):
    result, scores = nmt("compare", "HEAD", "wide"), read_json(METRICS)
    assert re.search(r"^beam +5 +10$", result.out, re.MULTILINE)
    for title, key in (("Test", "bleu"), ("Validation", "val_bleu"), ("shop", "shop_bleu")):
        before, after, difference = row(result.out, title, "model")
        assert float(after) == scores["model"][key]
        assert float(difference.split(",")[0]) == pytest.approx(float(after) - float(before), abs=0.02)
        assert "better (p = 0.001)" in difference
        assert float(row(result.out, title, "seeded")[1]) == scores["seeded"][f"{key}_mean"]
        assert row(result.out, title, "backward")[2] == "+0.00, within noise (p = 1.000)"
    assert "seeded (mean of 2 seeds)" in result.out and "backward (de → en)" in result.out
    assert "data changed" not in result.out and "not tested" not in result.out


def test_one_set_can_be_chosen(here, nmt):
    assert re.findall(r"^(\w+) BLEU", nmt("compare", "HEAD", "--set", "shop").out, re.MULTILINE) == ["shop"]
    assert "There is: test, shop, val" in nmt("compare", "HEAD", "--set", "shoe").err


def test_changed_data_is_told_and_a_changed_set_is_not_compared(here, nmt):
    ParallelText.open(layout.CLEAN).write("train", pairs(5, "other"))
    ParallelText.open(layout.TEST_SETS / "shop").write("test", pairs(30, "other"))
    record()
    result = nmt("compare", "HEAD")
    assert result.code == 0
    assert "The data changed between HEAD and workspace: the corpus." in result.out
    assert "The data of the set shop changed" in result.out and "shop BLEU" not in result.out
    assert nmt("compare", "HEAD", "--set", "shop").code == 1
    ParallelText.open(layout.CLEAN).write("test", pairs(60, "other"))
    record()
    result = nmt("compare", "HEAD")
    assert (result.code, "different test sets" in result.err, "Validation BLEU" in result.out) == (1, True, True)


def test_translations_newer_than_the_report_are_not_passed_off_as_its(here, nmt):
    write_lines(layout.translation("model", "test"), ["nichts"] * 60)
    output = nmt("compare", "HEAD").out
    assert row(output, "Test", "model")[2].endswith("not tested")
    assert "workspace no longer give" in output


def test_a_fresh_clone_compares_what_the_reports_recorded(swept, tmp_path, nmt):
    git("clone", swept, tmp_path / "clone")
    with chdir(tmp_path / "clone"):
        result = nmt("compare", "HEAD")
        assert (result.code, row(result.out, "Test", "model")[2]) == (0, "+0.00, not tested")
        run(0.1, beam=10)
        output = nmt("compare", "HEAD").out
        before, after, difference = row(output, "Test", "model")
        assert difference == f"{float(after) - float(before):+.2f}, not tested" != "+0.00, not tested"
        assert "translations of HEAD are not on this machine" in output


def test_a_revision_with_no_report_shows_its_parameters_and_what_to_do(here, nmt):
    result = nmt("compare", "HEAD~1")
    assert result.code == 0
    assert re.search(r"^beam +4 +10$", result.out, re.MULTILINE)
    assert re.search(rf"^model +- +{read_json(METRICS)['model']['bleu']:.2f}", result.out, re.MULTILINE)
    assert "HEAD~1 has no report" in result.out and "git commit" in result.out.replace("\n", " ")
    shutil.rmtree("reports")
    assert "`dvc repro` makes one" in nmt("compare", "HEAD~1").err


def test_mistakes_are_named(here, nmt, tmp_path):
    assert "params.yaml is a file, not a revision" in nmt("compare", "HEAD", "params.yaml").err
    for name in ("nothing", "HEAD~9", "a b:c^{"):
        assert "no git revision or DVC experiment" in nmt("compare", name).err
    RUN.write_text("{")
    assert "Cannot read run.json in workspace" in nmt("compare", "HEAD").err
    with chdir(tmp_path):
        assert "Run this in an experiment folder" in nmt("compare").err


def test_a_revision_of_the_first_release_is_read(tmp_path, nmt):
    """It knew only test and val, gave each seed a folder, and had no no-break spaces."""
    rows = pairs(60, "test")
    with chdir(tmp_path):
        start()
        made = MadeUp(rows)
        made.system("model", [0.3, 0.5])
        record()
        further = read_json(layout.further_seeds("model", "test"))["2"]
        shutil.rmtree("translations/model/seeds")
        write_lines(Path("translations/model/seed-2/test.txt"), further)
        old = {
            key: each
            for key, each in read_json(RUN).items()
            if key not in ("code", "sets", "data_checksums", "systems")
        }
        old["test_checksum"] = read_json(RUN)["sets"]["test"]["checksum"]
        write_json(RUN, old)
        scores = {key: read_json(METRICS)["model"][key] for key in ("bleu", "chrf", "val_bleu", "bleu_mean", "bleu_sd")}
        write_json(METRICS, {"model": scores})
        commit()

        made = MadeUp([(source, target.replace(" ", "\u00a0", 1)) for source, target in rows])
        made.system("model", 0.1)
        record()
        assert "\u00a0" in next(read_lines(layout.CLEAN / "test.de"))
        output = nmt("compare", "HEAD").out
        for title, key in (("Test", "bleu_mean"), ("Validation", "val_bleu")):
            before, _, difference = row(output, title, "model")
            assert (float(before), "better" in difference) == (scores[key], True)
        assert [line.split()[0] for line in nmt("compare").out.splitlines()[2:4]] == ["workspace", "HEAD"]


def test_experiments_are_ranked_by_the_systems_that_they_change(here, nmt):
    head, _, *lines = nmt("compare").out.splitlines()
    assert re.split("  +", head.strip()) == ["Experiment", "Val BLEU", "Best system", "beam"]
    names, bleus, systems, beams = zip(*map(str.split, lines), strict=True)
    assert (names, set(systems), beams) == (("wide", "HEAD", "narrow"), {"model"}, ("10", "5", "1"))
    assert float(bleus[0]) == read_json(METRICS)["model"]["val_bleu"]
    assert f"wide          {read_json(METRICS)['model']['shop_bleu']:.2f}" in nmt("compare", "--set", "shop").out


def test_the_ranking_fits_100_columns_and_keeps_other_data_apart(here, nmt):
    run(0.2, train={f"a_long_setting_{number}": "x" * 30 * number for number in range(6)})
    output = nmt("compare").out
    assert max(map(len, output.splitlines())) <= 100
    assert "train.a_long_setting_1=" in output and "corpus.name" not in output
    ParallelText.open(layout.CLEAN).write("train", pairs(40, "other"))
    record()
    assert nmt("compare").out.endswith("\n\nThe data changed between HEAD and workspace: the corpus.\n")
    ParallelText.open(layout.CLEAN).write("val", pairs(40, "other"))
    record()
    first, second = nmt("compare").out.split("ranked apart")
    assert ("workspace" in first, "workspace" in second) == (False, True)
