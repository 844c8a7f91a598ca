"""The built package, outside the checkout."""

import shutil
import site
import venv

from nmt.cli.init import init
from nmt.console.version import VERSION
from tests.support import ROOT, commit, run, set_params, shrink


def environment_with(package, folder):
    """A new environment that borrows the dependencies, to spare a download, but cannot see the checkout."""
    venv.create(folder)
    [packages] = folder.glob("lib/*/site-packages")
    # A folder named in a .pth file is searched, but its own .pth files, such as the checkout's, are not read.
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    run("python", "-m", "pip", "--python", folder / "bin/python", "install", "--no-deps", "--ignore-installed", package)
    return {"PATH": f"{folder / 'bin'}:{shutil.which('git').removesuffix('/git')}:/bin", "PYTHONPATH": ""}


def tree(folder):
    return run("git", "ls-tree", "-r", "HEAD", cwd=folder).stdout


def test_the_wheel_runs_an_experiment(tmp_path):
    run("python", "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    env = environment_with(next(tmp_path.glob(f"nmt-{VERSION}-*.whl")), tmp_path / "environment")
    package = run("python", "-c", "import nmt; print(nmt.__path__[0])", cwd=tmp_path, env=env).stdout.strip()
    assert (tmp_path / package).is_relative_to(tmp_path / "environment")
    assert (tmp_path / package / "py.typed").exists()

    # An empty home, so git has no identity.
    run("nmt", "init", folder := tmp_path / "experiment", env=env | {"HOME": str(tmp_path)})
    init(tmp_path / "from the checkout")
    assert tree(folder) == tree(tmp_path / "from the checkout")
    shrink(folder)
    set_params({"models": {"small": {"arch": "rnn", "width": 16, "epochs": 1}}, "ensembles": {}}, folder)
    run(tmp_path / "environment/bin/python", "-m", "dvc", "exp", "run", "-S", "beam=2", cwd=folder, env=env)
    source = (folder / "data/clean/test.en").read_text()
    translate = ["nmt", "translate", folder / "models/small", "--beam", "2", "--no-split"]
    output = run(*translate, input=source, cwd=tmp_path, env=env, check=False).stdout  # some lines may be cut off
    assert output == (folder / "translations/small/test.txt").read_text()


def test_a_used_folder_and_its_git_url_give_fresh_folders(tmp_path):
    init(used := tmp_path / "used")
    fresh = tree(used)
    assert {"CHANGELOG.md", "nmt/report/templates/index.html", "data/own-files.json"} <= set(fresh.split())
    run("dvc", "remote", "add", "private", tmp_path / "remote", cwd=used)
    for name in ("params.yaml", "studies/params.yaml", "data/glossary.csv", ".gitignore", "architectures/mine.py"):
        with (used / name).open("a") as file:
            file.write("# private\n")
    commit(used)
    run("python", "-m", "nmt", "init", tmp_path / "one", cwd=used)
    env = environment_with(f"git+{used.as_uri()}", tmp_path / "environment")
    run("nmt", "init", tmp_path / "other", cwd=tmp_path, env=env)
    assert tree(tmp_path / "one") == tree(tmp_path / "other") == fresh
