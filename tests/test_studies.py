"""The studies' own params.yaml and code, with every model shrunk to a few updates."""

import re
import shutil
from pathlib import Path

from ruamel.yaml import YAML

from nmt.studies import decoding
from stages import share, study, train
from tests.support import ROOT


def test_each_study_gives_a_figure_and_findings(experiment, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "studies", "studies", ignore=shutil.ignore_patterns("[!p]*")))
    params = YAML().load(Path("params.yaml"))
    for entry in params["models"].values():
        entry.update(width=16, max_steps=3, pairs=200, validate_every=100.0)
    params["models"]["attention"].update(max_steps=60, pairs=2000, learning_rate=0.03, batch={"tokens": 512})
    for entry in params["tuned"].values():
        entry.update(max_steps=1)
    YAML().dump(params, Path("params.yaml"))
    monkeypatch.setattr(decoding, "EXACT_SENTENCES", 3)

    share.main()
    for group in ("models", "tuned"):
        for name in params[group]:
            train.main(name, group)
    study.main()

    report = (experiment / "reports/studies/README.md").read_text(encoding="utf-8")
    figures = re.findall(r"\]\((\w+\.png)\)\n\n- \*\*(?:Held|Failed|Not shown)", report)
    assert sorted(figures) == sorted(path.name for path in (experiment / "reports/studies").glob("*.png"))
    assert len(figures) == 8
    assert re.search(r"\*\*Held.\*\* Padding is", report)
