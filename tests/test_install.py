"""The built package, outside the checkout."""

import shutil
import site
import venv

import pytest

from tests.support import ROOT, run, set_params, shrink


def environment_with(package, folder):
    """A new environment that borrows the dependencies, to spare a download, but cannot see the checkout."""
    venv.create(folder)
    [packages] = folder.glob("lib/*/site-packages")
    # A folder named in a .pth file is searched, but its own .pth files, such as the checkout's, are not read.
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    run("python", "-m", "pip", "--python", folder / "bin/python", "install", "--no-deps", "--ignore-installed", package)
    return {"PATH": f"{folder / 'bin'}:{shutil.which('git').removesuffix('/git')}:/bin", "PYTHONPATH": ""}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The checkout's files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("source")
    run("nmt", "init", folder)
    return folder


def test_the_wheel_runs_an_experiment(tmp_path):
    run("python", "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    env = environment_with(next(tmp_path.glob("nmt-*.whl")), tmp_path / "environment")
    package = run("python", "-c", "import nmt; print(nmt.__path__[0])", cwd=tmp_path, env=env).stdout.strip()
    assert (tmp_path / package).is_relative_to(tmp_path / "environment")
    assert (tmp_path / package / "py.typed").exists()

    # An empty home, so git has no identity.
    run("nmt", "init", folder := tmp_path / "experiment", env=env | {"HOME": str(tmp_path)})
    shrink(folder)
    set_params({"models": {"small": {"arch": "rnn", "width": 16, "epochs": 1}}, "ensembles": {}}, folder)
    unactivated = env | {"PATH": env["PATH"].partition(":")[2]}
    run(tmp_path / "environment/bin/python", "-m", "dvc", "exp", "run", "-S", "beam=2", cwd=folder, env=unactivated)
    source = (folder / "data/clean/test.en").read_text()
    output = run(
        "nmt", "translate", folder / "models/small", "--beam", "2", "--no-split", input=source, cwd=tmp_path, env=env
    ).stdout
    assert output == (folder / "translations/small/test.txt").read_text()


def test_a_git_url_gives_the_same_experiment_folder(repository, tmp_path):
    env = environment_with(f"git+{repository.as_uri()}", tmp_path / "environment")
    run("nmt", "init", tmp_path / "experiment", cwd=tmp_path, env=env)
    trees = [run("git", "ls-tree", "-r", "HEAD", cwd=folder).stdout for folder in (repository, tmp_path / "experiment")]
    assert trees[0] == trees[1]
    assert "nmt/report/templates/index.html" in trees[0]
