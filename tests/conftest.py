import io
import os
import shutil
import sys
from contextlib import chdir
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread
from types import SimpleNamespace

# Test processes run side by side, so each keeps to one core. This must come before torch is imported.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ.pop("NMT_MIRROR", None)

import pytest
from filelock import FileLock
from hypothesis import settings

from nmt.cli.main import run_here
from stages import (
    batch,
    check,
    clean,
    decode,
    download,
    ensemble,
    report,
    synthesize,
    testset,
    tokenize,
    train,
)
from tests.slurm import hide_slurm
from tests.support import set_params, write_smoke_params

EXACT = {"train.device": "cpu", "train.precision": "fp32", "decode.device": "cpu", "decode.precision": "fp32"}
UNIT_TESTS = Path(__file__).parent / "unit"
LONGEST = [
    "test_dvc_pipeline",
    "test_manual_commands",
    "test_earlier_releases",
    "test_report_page",
    "test_studies",
    "test_lab",
]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The longest files start first, so that no core is left waiting for one at the end."""
    for item in items:
        if item.path.is_relative_to(UNIT_TESTS) and "trained" in item.fixturenames:
            raise pytest.UsageError(f"{item.nodeid} needs a trained experiment, so it belongs in tests/integration.")
    items.sort(key=lambda item: LONGEST.index(item.path.stem) if item.path.stem in LONGEST else len(LONGEST))


@pytest.fixture(autouse=True, scope="session")
def private_folders_of_shared_fixtures(tmp_path_factory):
    """Fixtures that outlast a test are built before `private_folders`, and must not reach the user's folders either."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NMT_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("NMT_DATA", str(tmp_path_factory.mktemp("user-data")))
        yield


@pytest.fixture(autouse=True, scope="session")
def no_cluster(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        hide_slurm(patch, tmp_path_factory.mktemp("programs"))
        yield


@pytest.fixture(autouse=True)
def private_folders(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("NMT_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("NMT_DATA", str(tmp_path_factory.mktemp("user-data")))
    monkeypatch.delenv("DVC_ROOT", raising=False)


def built_once(tmp_path_factory, name, build):
    """A folder that all test processes share, and none changes."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            scratch = tmp_path_factory.mktemp(name)
            with chdir(scratch):
                build(scratch)
            scratch.rename(folder)
    return folder


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    """The smoke recipe, up to its batches."""

    def build(folder):
        write_smoke_params(folder)
        set_params(EXACT)
        for stage in (download, clean, tokenize, batch):
            stage.main()

    return built_once(tmp_path_factory, "prepared", build)


@pytest.fixture(scope="session")
def barely_trained(tmp_path_factory, prepared):
    """`prepared`, with the model `attention` after one update: a cheap stand-in where any model folder will do."""

    def build(folder):
        shutil.copytree(prepared, folder, dirs_exist_ok=True)
        set_params({"models.attention.max_steps": 1})
        train.main("attention")

    return built_once(tmp_path_factory, "barely_trained", build)


@pytest.fixture(scope="session")
def trained(tmp_path_factory, prepared):
    """The smoke recipe, up to its report."""

    def build(folder):
        shutil.copytree(prepared, folder, dirs_exist_ok=True)
        for model in ("plain", "stacked", "attention", "transformer"):
            train.main(model)
        ensemble.main(decode=False)
        decode.main()
        report.main()

    return built_once(tmp_path_factory, "trained", build)


@pytest.fixture(scope="session")
def whole(tmp_path_factory, trained):
    """All of the smoke recipe, with its named sets, outside system and student, up to its report."""

    def build(folder):
        shutil.copytree(trained, folder, dirs_exist_ok=True)
        write_smoke_params(folder, whole=True)
        set_params(EXACT | {"synthetic.back.precision": "fp32"})
        check.main()
        download.main("farm")
        clean.main()
        testset.main("twice")
        train.main("backward")
        synthesize.main("back")
        train.main("tuned")
        ensemble.main(decode=False)
        decode.main()
        report.main()

    return built_once(tmp_path_factory, "whole", build)


@pytest.fixture
def whole_copy(whole, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(whole, tmp_path / "whole"))
    return tmp_path / "whole"


@pytest.fixture
def empty_experiment(tmp_path, monkeypatch):
    write_smoke_params(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def experiment(prepared, tmp_path, monkeypatch):
    """A copy of `prepared` to work in."""
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "experiment"))
    return tmp_path / "experiment"


@pytest.fixture
def finished(trained, tmp_path, monkeypatch):
    """A copy of `trained` to work in."""
    monkeypatch.chdir(shutil.copytree(trained, tmp_path / "finished"))
    return tmp_path / "finished"


@pytest.fixture
def nmt(monkeypatch, capsys):
    """The `nmt` program, run in this process to spare the import of torch."""

    def call(*arguments, stdin=b""):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["nmt", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        with pytest.raises(SystemExit) as ending:
            run_here()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=ending.value.code, out=out, err=err)

    return call


@pytest.fixture
def server(monkeypatch):
    """A web server on this machine. It sends `files` by path, or half of one while `cut_short` is set."""
    site = SimpleNamespace(files={}, requests=[], cut_short=False)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.requests.append(self.path)
            if (content := site.files.get(self.path)) is None:
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[: len(content) // 2] if site.cut_short else content)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as listener:
        site.url = f"http://127.0.0.1:{listener.server_port}"
        Thread(target=listener.serve_forever, args=[0.01], daemon=True).start()
        yield site
        listener.shutdown()


@pytest.fixture(scope="session")
def hub_folder(tmp_path_factory):
    """From a family of Hub models to a tiny one's folder."""
    from tests.hub_models import build

    root = tmp_path_factory.mktemp("hub")
    return lambda family: root / family if (root / family).exists() else build(family, root / family)
