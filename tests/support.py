"""Small networks, a decoder that can be enumerated, and experiment folders."""

import os
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import torch
from ruamel.yaml import YAML

from nmt.base import layout
from nmt.base.files import stable_hash
from nmt.base.plans import Plan, plan_file
from nmt.data.preparation.batching import TokenPairs
from nmt.data.preparation.vocab import Vocabulary
from nmt.models.folder import build_network
from nmt.models.settings import RnnSettings, TransformerSettings
from nmt.pipeline.folders.template import apply_recipe
from nmt.search.lexicon import Lexicon
from nmt.search.source_batch import Rules, SourceBatch
from nmt.training.noise import Batch

SPECIAL = Vocabulary.special
PAD, UNK, BOS, EOS = range(4)
ROOT = Path(__file__).parents[1]
CPU = torch.device("cpu")

ARCHITECTURES = {
    "elman": RnnSettings(cell="elman", bidirectional=False, attention="none", width=32, dropout=0.0),
    "gru": RnnSettings(cell="gru", attention="additive", width=32, dropout=0.0),
    "stacked": RnnSettings(layers=2, attention="none", width=32, dropout=0.0),
    "summary": RnnSettings(cell="gru", attention="none", summary=True, width=32, dropout=0.0),
    "lstm": RnnSettings(attention="dot", readout=True, width=32, dropout=0.0),
    "transformer": TransformerSettings(width=32, feedforward=64, dropout=0.0),
    "rotary": TransformerSettings(width=32, feedforward=48, gated=True, positions="rotary", dropout=0.0),
}

# The toy vocabulary: four control tokens, a bare space and two words.
SPACE, A, B = 4, 5, 6
TOY_SIZE = 7
TOY_PIECES = ["<pad>", "<unk>", "<s>", "</s>", "▁", "a", "b"]


def network(name, vocab_size=20, seed=0):
    torch.manual_seed(seed)
    return build_network(ARCHITECTURES[name], vocab_size).eval()


def batch_of(sources, targets):
    return Batch.of(TokenPairs.from_lists(sources, targets, SPECIAL), np.arange(len(sources)))


def gradient(module):
    """The accumulated gradient as one vector, which is then cleared."""
    flat = torch.cat([weight.grad.flatten() for weight in module.parameters()])
    module.zero_grad()
    return flat


def toy_problem(sources, max_length=4, allow_empty=False):
    return SourceBatch(sources, Rules(SPECIAL, Lexicon(TOY_PIECES, range(4)), allow_empty, max_length), CPU)


def allowed_outputs(max_length, allow_empty):
    """Every output that the masks permit, found without them."""
    for length in range(0 if allow_empty else 1, max_length + 1):
        for output in product((SPACE, A, B), repeat=length):
            if all(after in (A, B) for token, after in zip(output, (*output[1:], EOS), strict=False) if token == SPACE):
                yield output


class TableDecoder:
    """A `Decoder` whose next-token distribution is a plain function of the source and the prefix."""

    special = SPECIAL

    def __init__(self, seed=0, table=None):
        self.seed, self.table = seed, table

    def distribution(self, source, prefix):
        if self.table is not None:
            row = self.table.get(prefix, {EOS: 1.0})
            return np.array([row.get(token, 1e-9) for token in range(TOY_SIZE)])
        return np.random.default_rng(stable_hash(self.seed, source, prefix)).dirichlet([0.2] * 3 + [1.0] * 4) + 1e-12

    def log_probability(self, source, output):
        tokens = (*output, EOS)
        return sum(np.log(self.distribution(tuple(source), tokens[:n])[token]) for n, token in enumerate(tokens))

    def start(self, source):
        return [(tuple(row[: row.index(EOS)]), [()]) for row in source.tolist()]

    def step(self, tokens, state):
        state = [
            (source, [(*prefix, token) for prefix, token in zip(prefixes, row, strict=True)])
            for (source, prefixes), row in zip(state, tokens.tolist(), strict=True)
        ]
        rows = [[self.distribution(source, prefix[1:]) for prefix in prefixes] for source, prefixes in state]
        return torch.tensor(np.log(rows), dtype=torch.float32), state

    def reorder(self, state, origins, sentences=None):
        kept = state if sentences is None else [state[index] for index in sentences.tolist()]
        return [
            (source, [prefixes[origin] for origin in row])
            for (source, prefixes), row in zip(kept, origins.tolist(), strict=True)
        ]


def write_smoke_params(folder, whole=False):
    """The smoke recipe, for stages that run the checkout's code: whole, or just its corpus and forward models."""
    for name in ("data/own", "pretrained"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    (folder / "params.yaml").write_bytes((ROOT / "params.yaml").read_bytes())
    apply_recipe(folder / "params.yaml", ROOT / "recipes/smoke.yaml")
    if whole:
        shutil.copytree(ROOT / "recipes/smoke", folder, dirs_exist_ok=True)
    else:
        params = YAML().load(folder / "params.yaml")
        del params["models"]["backward"]
        for key in ("data", "tests", "outside", "synthetic", "students"):
            del params[key]
        YAML().dump(params, folder / "params.yaml")


def shrink(folder):
    """Make a folder from `nmt init` a committed experiment with two tiny models, whose every stage can be a process."""
    write_smoke_params(folder := Path(folder))
    models = {
        "attention": {"arch": "rnn", "width": 32, "epochs": 2},
        "transformer": {"arch": "transformer", "layers": 1, "width": 32, "feedforward": 64, "epochs": 2},
    }
    set_params({"models": models, "ensembles": {"linear": {"method": "linear", "members": list(models)}}}, folder)
    commit(folder)


def commit(folder):
    run("git", "add", "--all", cwd=folder)
    run("git", "commit", "--no-gpg-sign", "--message", "Results", cwd=folder)


def accept_edited_data():
    """Give the data stages' outputs blank plans, which are never out of date, after a test has edited their files."""
    for output in (layout.CLEAN, layout.CLEAN_SETS, layout.TOKENS, layout.BATCHES):
        Plan.of({}).write(plan_file(output))


def set_params(changes, folder=Path()):
    """Set dotted keys in params.yaml."""
    yaml = YAML()
    params = yaml.load(folder / "params.yaml")
    for key, value in changes.items():
        *parents, last = key.split(".")
        node = params
        for parent in parents:
            node = node.setdefault(parent, {})
        node[last] = value
    yaml.dump(params, folder / "params.yaml")


def run(*command, cwd=None, check=True, **options):
    """Run a program, such as nmt or dvc, from the tests' own environment unless `env` names another."""
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": search_path} | options.pop("env", {})
    result = subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True, **options
    )
    assert not (check and result.returncode), result.stdout + result.stderr
    return result


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}
