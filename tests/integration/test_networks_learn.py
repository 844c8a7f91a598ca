"""Each architecture learns the toy language through the stage `train`."""

import pytest

from nmt.base.files import read_json
from stages import train
from tests.support import (
    ARCHITECTURES,
    set_params,
)

every_architecture = pytest.mark.parametrize("name", ARCHITECTURES)


@every_architecture
def test_it_learns_the_toy_language(name, experiment):
    epochs = 20 if name in ("elman", "stacked") else 8
    settings = {"width": 48, "epochs": epochs, "learning_rate": 0.02, "validate_every": float(epochs)}
    if name == "elman":  # its state alone cannot carry a whole sentence
        settings |= {"attention": "dot", "learning_rate": 0.01}
    set_params({"models.learner": ARCHITECTURES[name].model_dump() | settings})
    train.main("learner")
    assert read_json(experiment / "logs/train/learner/run.json")["points"][-1]["val_bleu"] > 80
