"""The lab as a student meets it: a folder from `nmt lab`, and its notebook in a real kernel."""

import nbformat
import pytest
from nbclient import NotebookClient

from nmt import Experiment
from nmt.cli.init import init
from nmt.lab.checking import CHECKS
from nmt.pipeline.folders.lab import EXERCISES, NOTEBOOKS, SOLUTIONS, prepare_lab
from tests.support import run


def test_the_solutions_run_from_top_to_bottom(tmp_path, monkeypatch):
    prepare_lab(folder := tmp_path / "my lab")
    experiment = Experiment(folder)
    for key, value in {"corpus.name": "toy", "tokenize.vocab_size": 400, "batch.tokens": 256, "models": {}}.items():
        experiment.set(key, value)
    experiment.set("train.epochs", 1)
    monkeypatch.delenv("PYTHONPATH", raising=False)  # as in an editor, which starts the kernel without `nmt lab`
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setenv("OMP_NUM_THREADS", "2")  # with one core, the stages would start no worker processes

    notebook = nbformat.read(folder / SOLUTIONS, as_version=4)
    notebook.cells.append(
        nbformat.v4.new_code_cell("experiment.curve('yours')", metadata={"tags": ["raises-exception"]})
    )
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": folder}}).execute()

    *outputs, error = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    printed = "".join(output.get("text", "") for output in outputs)
    assert [name for name in CHECKS if f"✓ {name} is right." in printed] == list(CHECKS)
    assert "It is all your own code." in printed
    assert "mine: epoch 1.0" in printed
    assert "lock file" not in printed
    assert "\x1b" not in printed
    assert not any(output.get("name") == "stderr" for output in outputs)  # a notebook shows that in red
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2
    assert error.traceback == [f"NmtError: No model named 'yours' has been trained in {folder}."]

    assert experiment.scores().loc["mine", "bleu"] > 50
    assert "mine" in (folder / "reports/index.html").read_text(encoding="utf-8")


def test_the_lab_leaves_the_enclosing_experiment_and_earlier_work_alone(nmt, tmp_path, monkeypatch):
    init(experiment := tmp_path / "experiment")
    monkeypatch.chdir(experiment)
    assert nmt("lab", "--no-jupyter").code == 0
    assert run("git", "status", "--porcelain").stdout == ""
    folder = experiment / "my-lab"
    assert (folder / EXERCISES).read_bytes() == (NOTEBOOKS / EXERCISES).read_bytes()

    (folder / EXERCISES).write_text("my answers")
    (folder / SOLUTIONS).unlink()
    for place in (experiment, folder):
        monkeypatch.chdir(place)
        assert nmt("lab", "--no-jupyter").code == 0
    assert (folder / EXERCISES).read_text() == "my answers"
    assert (folder / SOLUTIONS).read_bytes() == (NOTEBOOKS / SOLUTIONS).read_bytes()
    assert not (folder / "my-lab").exists()

    refused = nmt("lab", experiment, "--no-jupyter")
    assert refused.code == 1
    assert "not empty" in refused.err


@pytest.mark.parametrize("trusted", [True, False])
def test_jupyter_starts_with_the_folders_own_code_if_that_is_trusted(tmp_path, trusted):
    prepare_lab(folder := tmp_path / "my-lab")
    stand_in = "import nmt, os, sys; print(nmt.__path__[0], os.getcwd(), *sys.argv[1:], sep='\\n')"
    (folder / "jupyterlab.py").write_text(stand_in)
    if not trusted:
        (folder / ".nmt-trust/token").unlink()
    result = run("nmt", "lab", cwd=tmp_path, check=trusted)
    assert result.stdout.splitlines() == ([str(folder / "nmt"), str(folder), EXERCISES] if trusted else [])
    assert ("nmt trust" in result.stderr) != trusted
