"""The studies' pipeline, with every model shrunk to a few updates. tests/unit/report has their verdicts."""

import re
from pathlib import Path

from ruamel.yaml import YAML

from nmt.cli.init import init
from tests.support import run, shrink


def test_the_studies_train_their_seeds_and_answer_each_question(tmp_path):
    init(folder := tmp_path / "experiment")
    shrink(folder)
    params = YAML(typ="safe").load(path := Path(folder, "studies/params.yaml"))
    for name, entry in params["models"].items():
        entry.update(width=16, max_steps=2, pairs=100, seeds=[1, 2] if name in ("attention", "minibatch") else [1])
    YAML().dump(params, path)

    log = run("nmt", "studies", cwd=folder).stdout
    assert re.findall(r"Running stage '(.*)'", log)[-4:] == ["data", "batch", "train", "study"]
    assert (folder / "studies/models/attention/seed-2").is_dir()

    report = (folder / "reports/studies/README.md").read_text(encoding="utf-8")
    figures = re.findall(r"\]\((\w+\.png)\)\n\n- \*\*(?:Held|Failed|Not shown|Unsettled)", report)
    assert sorted(figures) == sorted(path.name for path in (folder / "reports/studies").glob("*.png"))
    assert len(figures) == 9
    sorted_padding, unsorted_padding = re.search(r"Padding is (\d+)% .* and (\d+)%", report).groups()
    assert int(sorted_padding) < int(unsorted_padding)
    assert "Running stage" not in run("nmt", "studies", cwd=folder).stdout
