"""Protection and the memory wrap the core translator, and are not even imported when they are off."""

import json
import subprocess
import sys

import pytest

PROGRAM = """
import json, sys
from nmt import Translator

[output] = Translator.load(sys.argv[1]).translate(["the red cat sees a dog ."], **json.loads(sys.argv[2]))
print(json.dumps({"output": output, "modules": list(sys.modules)}))
"""
LAYERS = ["nmt.translation.protection", "nmt.translation.memory", "tantivy"]


@pytest.mark.parametrize(
    ("options", "imported"),
    [({"protect": False}, []), ({}, LAYERS[:1]), ({"memory": [["a fish", "un piscis"]]}, LAYERS)],
    ids=["neither", "protection", "both"],
)
def test_a_fresh_process_imports_only_the_layers_that_are_on(trained, options, imported):
    command = [sys.executable, "-c", PROGRAM, str(trained / "models/attention"), json.dumps(options)]
    run = json.loads(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
    assert run["output"] == "la miu rubo un vau vidat ."
    assert [layer for layer in LAYERS if layer in run["modules"]] == imported
