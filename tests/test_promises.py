"""What the first release wrote, and what was written against it, still works. Its own code is taken from git."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from nmt.base.files import read_json
from nmt.cli.template import code_files
from stages import batch, check, clean, decode, download, ensemble, report, tokenize, train
from tests.conftest import built_once
from tests.support import ROOT, contents, run

RELEASE = "7e40187"
MODELS, ENSEMBLES = ["plain", "stacked", "attention", "transformer"], ["linear", "loglinear", "averaged"]
PIPELINE = f"""
from stages import batch, clean, decode, download, ensemble, report, tokenize, train
for stage in (download, clean, tokenize, batch):
    stage.main()
for name in {MODELS}:
    train.main(name), decode.main(name)
for name in {ENSEMBLES}:
    ensemble.main(name)
report.main()
"""
# Every name that the release's docs/reference.md lists.
SCRIPT = """
import json
from nmt import NmtError, Translation, Translator

lines, found = ["the red cat sees a dog .", "", "a\\u00a0fish likes the old horse ."], []
for folders in (["models/attention"], ["ensembles/averaged"], [["models/attention", "models/transformer"]]):
    translator = Translator.load(*folders, method="log-linear", weights=None, device="cpu", precision="fp32")
    for search in ("greedy", "beam", "sample", "exact", "mbr"):
        found += translator.translate(lines, search=search, beam=3, length="prior", alpha=1.0, max_length=20,
            temperature=0.5, top_k=9, top_p=0.9, samples=4, budget=50, seed=2, batch_size=2)
    for each in next(translator.search(lines, n_best=2)):
        assert isinstance(each, Translation)
        found += [each.text, each.score, each.log_probability, each.finished]
    for each in translator.score(lines, ["la miu", "un", "kvak ."], batch_size=2):
        found += [each.log_probability, *each.tokens, *each.token_log_probabilities]
    attention = translator.attention(lines[0], target=None)
    found += [*attention.source, *attention.target, *attention.weights[1]]
try:
    Translator.load("nowhere")
except NmtError:
    found.append(Translation("text", 0.0, 0.0).finished)
print(json.dumps(found))
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """A folder that the release's `nmt init` made, and in which its code ran the smoke recipe."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("this copy of the project lacks the release's commit")

    def build(folder):
        source = tmp_path_factory.mktemp("release")
        subprocess.run(["tar", "-x"], input=archive.stdout, cwd=source, check=True)
        run("python", "-m", "nmt", "init", folder, "--recipe", "smoke", cwd=source)
        params = folder / "params.yaml"
        params.write_text(params.read_text().replace("precision: auto", "precision: fp32"))
        run("python", "-c", PIPELINE, cwd=folder)

    return built_once(tmp_path_factory, "released", build)


@pytest.fixture
def folder(released, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(released, tmp_path / "folder"))
    return tmp_path / "folder"


def test_a_script_gets_the_same_answers_from_the_same_model_folders(released):
    assert read_json(released / "models/attention/config.json")["format_version"] == 1
    then = json.loads(run("python", "-c", SCRIPT, cwd=released).stdout)
    now = json.loads(run("python", "-P", "-c", SCRIPT, cwd=released, env={"PYTHONPATH": str(ROOT)}).stdout)
    assert now == pytest.approx(then, abs=1e-4)
    assert len(now) > 100


def test_its_params_give_the_same_text_and_its_weights_the_same_scores(folder, released):
    for stage in (check, download, clean, tokenize, batch):
        stage.main()
    for name in ("data/clean", "data/tokens", "data/batches"):
        assert contents(folder / name) == contents(released / name)
    for name in MODELS:
        train.main(name)
        for stored in ("models", "snapshots"):
            shutil.rmtree(folder / stored / name)
            shutil.copytree(released / stored / name, folder / stored / name)
        decode.main(name)
    for name in ENSEMBLES:
        ensemble.main(name)
    report.main()
    then, now = (read_json(each / "reports/metrics.json") for each in (released, folder))
    assert {name: {key: now[name][key] for key in scores} for name, scores in then.items()} == then


def test_an_upgrade_replaces_the_code_and_nothing_else(folder, released, nmt):
    Path("notes.txt").write_text("mine")
    result = nmt("upgrade")
    assert result.code == 0
    assert "will rerun" in result.err
    assert "train@attention" in result.err
    assert all(Path(name).read_bytes() == path.read_bytes() for name, path in code_files().items())
    assert not Path("nmt/systems.py").exists()
    for name in ("models", "translations", "reports", "data/clean"):
        assert contents(folder / name) == contents(released / name)
    assert (Path("params.yaml").read_bytes(), Path("notes.txt").read_text()) == (
        (released / "params.yaml").read_bytes(),
        "mine",
    )
    assert "up to date" in nmt("upgrade", folder).err
    run("dvc", "repro", "decode@plain", cwd=folder, env={"PYTHONPATH": ""})


@pytest.mark.parametrize("edited", ["nmt/search/beam.py", "nmt/systems.py", "dvc.yaml"])
def test_an_upgrade_overwrites_no_edit_even_a_committed_one(folder, nmt, edited):
    Path(edited).write_text(Path(edited).read_text() + "# mine\n")
    run("git", "commit", "--all", "--no-gpg-sign", "--message", "My idea")
    before = contents(folder / "nmt")
    result = nmt("upgrade")
    assert result.code == 1
    assert f"You edited {edited}," in result.err
    assert contents(folder / "nmt") == before


def test_an_upgrade_keeps_an_edit_to_a_file_that_it_does_not_change(nmt, tmp_path):
    nmt("init", tmp_path)
    (tmp_path / "nmt/search/beam.py").write_text("mine")
    assert "up to date" in nmt("upgrade", tmp_path).err
    assert (tmp_path / "nmt/search/beam.py").read_text() == "mine"
    assert "not a folder that `nmt init` made" in nmt("upgrade", tmp_path / "data").err
