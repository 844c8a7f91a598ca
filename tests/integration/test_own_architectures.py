"""A user's own architecture: the primer, and copies of it with one thing changed."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from nmt import NmtError, Translator
from nmt.base import layout
from nmt.base.files import read_json, write_json
from nmt.models import architectures
from nmt.models.architectures import source_files
from nmt.models.folder import Model, build_network, count_parameters
from nmt.models.settings import Architecture, parse_architecture
from nmt.models.trial import try_architecture
from stages import train
from tests.support import ARCHITECTURES, ROOT, set_params

PRIMER = (ROOT / "architectures/primer.py").read_text()
BUILT = "self.out = nn.Linear(self.width, self.width)"
OUTPUT = "self.out(states)"
EMBEDDED = "embedded = self.embed(tokens)"
DROPOUT = " Dropout(settings.dropout)"
FORWARD_ONLY = """
from torch import nn
from nmt.models.settings import Architecture
from nmt.models.tied import TiedNetwork

class Settings(Architecture):
    width: int = 256
    heads: int = 8
    sizes: tuple[int, ...] = (2, 3)

class Stock(TiedNetwork):
    def __init__(self, settings, vocab_size):
        super().__init__(vocab_size, settings.width)
        self.layer = nn.TransformerDecoderLayer(settings.width, settings.heads, 32, batch_first=True)

    def forward(self, source, previous):
        causal = nn.Transformer.generate_square_subsequent_mask(previous.shape[1]).isinf()
        return self.layer(self.embed(previous), self.embed(source), causal, memory_key_padding_mask=source == 0)
"""
VARIANT = """
from nmt.models.settings import TransformerSettings
from nmt.models.transformer import Transformer

class Settings(TransformerSettings):
    gain: float = 2.0

class Louder(Transformer):
    def embed(self, tokens):
        return super().embed(tokens) * self.settings.gain
"""


def edited(*changes, text=PRIMER):
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert text.count(old) == 1
        text = text.replace(old, new)
    return text


def built_with(*lines):
    return BUILT, "\n        ".join([BUILT, *lines])


@pytest.fixture
def write(tmp_path_factory, monkeypatch):
    """Puts files in a fresh architectures/, as a new process would find them, and returns the folder."""

    def write(**files):
        folder = tmp_path_factory.mktemp("architectures")
        monkeypatch.setattr(architectures, "FOLDER", folder)
        for name, text in files.items():
            (folder / f"{name}.py").parent.mkdir(exist_ok=True)
            (folder / f"{name}.py").write_text(text)
        return folder

    return write


def mine(**keys):
    return parse_architecture({"arch": "mine"} | keys, "models.x")


def test_the_primer_learns_the_toy_language(experiment):
    keys = {"width": 48, "layers": 2, "epochs": 8, "learning_rate": 0.02, "validate_every": 8.0}
    set_params({"models.learner": {"arch": "primer"} | keys})
    train.main("learner")
    assert read_json(experiment / "logs/train/learner/run.json")["points"][-1]["val_bleu"] > 80


@pytest.mark.parametrize("name", ["mine", "my-net", "os"])
def test_a_copy_takes_its_files_name(write, name):
    write(**{name: PRIMER})
    architecture = parse_architecture({"arch": name, "width": 8}, "models.x")
    assert isinstance(architecture, Architecture)
    assert architecture.model_dump() == {"arch": name, "width": 8, "layers": 3, "dropout": 0.1}


def test_built_in_architectures_need_no_torch():
    code = """
import sys
from nmt.models.architectures import source_files
from nmt.models.settings import parse_architecture
assert source_files(parse_architecture({"arch": "rnn"}, "x").arch) == [] and "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)


def line_of(text, part):
    return text[: text.index(part)].count("\n") + 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (edited(BUILT, BUILT + ")"), f", line {line_of(PRIMER, BUILT)}: SyntaxError: unmatched"),
        ("\nimport no_such_thing", ", line 2: ModuleNotFoundError"),
        (edited("(Architecture)", ""), " must define one subclass of .*Architecture, but has none"),
        (edited("(TiedNetwork)", "(nn.Module)"), " must define one subclass of .*Network, but has none"),
        (PRIMER + "class Other(TiedNetwork): ...", " must define .* but has Other and Primer"),
        (edited(BUILT, "self.out = nn.Linear()"), f", line {line_of(PRIMER, BUILT)}: TypeError"),
        (edited(OUTPUT, "self.out(states.mT)"), f", line {line_of(PRIMER, OUTPUT)}: RuntimeError"),
        (edited("def forward(self, source", "def foward(self, source"), ": .* no method forward"),
        (edited("[0][:, 0]", "[0]"), r": forward must give the shape \(batch, tgt_len, width\)"),
        (edited("hidden[:, :, 0]", "hidden"), r": advance must give the shape \(sentences, beams, width\)"),
        (edited("states * real", "states"), ": padding leaks"),
        (edited(" + state.bias", ""), ": padding leaks"),
        (edited(" + state.bias", "", *built_with("nn.init.zeros_(self.out.weight)")), ": padding leaks"),
        (edited("[earlier, states]", "[states, earlier]"), ": the decoder sees the future"),
        (edited(OUTPUT, "self.out(states + states.mean(2, keepdim=True))"), ": the decoder sees the future"),
        (edited(OUTPUT, "self.out(states + states.mean(0))"), ": the sentences of a batch mix"),
        (edited("state.position + tokens.shape[2]", "0"), r": stepwise decoding differs from the full pass\."),
        (edited("seen[:, :, -2:]", "seen[:, :, :2]"), r": stepwise decoding differs from the full pass\."),
        (edited("recent, origins,", "recent, origins * 0,"), ": stepwise .* once beams are reordered"),
        (edited("memory[sentences]", "memory[: len(sentences)]"), ": stepwise .* once sentences are dropped"),
        (edited("origins, sentences))", "origins, None))"), ": stepwise .* once sentences are dropped"),
        (edited("recent=torch.stack(recent, 2)", "recent=state.recent.copy_(torch.stack(recent, 2))"), ": advance cha"),
        (edited(OUTPUT, "self.out(nn.functional.dropout(states))"), ": two runs on one input differ"),
        (edited(*built_with("self.p = [nn.Linear(1, 1)]"), OUTPUT, "self.out(states + self.p[0].bias)"), ": .* saved"),
        (edited(OUTPUT, "self.out(states.log())"), ": forward gives NaN"),
        (edited(OUTPUT, "self.out(states + (0 * states).sqrt())"), ": the gradient of embedding is NaN"),
        ("import random\n" + edited(EMBEDDED, EMBEDDED + "; random.random()"), ": it draws on `random`"),
        (edited(".to(embedded.dtype)", ""), r", line \d+: .* This happens in bf16"),
        (
            edited(
                *built_with("self.norm = nn.BatchNorm1d(self.width)"),
                OUTPUT,
                "self.out(self.norm(states.flatten(0, 2)).view_as(states))",
            ),
            r": training changes the buffer norm\.running_mean",
        ),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_a_mistake_is_named(write, text, message):
    path = write(mine=text) / "mine.py"
    with pytest.raises(NmtError, match=re.escape(str(path)) + message):
        try_architecture(mine(width=16), "models.x")


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        (PRIMER, {}),
        (PRIMER, {"width": 2, "layers": 1}),
        (PRIMER, {"width": 32, "layers": 24}),
        (edited(DROPOUT, " nn.Dropout(0.5)"), {}),
        (edited(*built_with("nn.init.zeros_(self.out.weight)", "nn.init.zeros_(self.out.bias)")), {}),
        (edited(*built_with("self.out.weight = self.queries[0].weight", "self.decoder[1] = self.decoder[0]")), {}),
        (edited(*built_with("self.rates = torch.linspace(0, 1, 3).tolist()")), {}),
        (edited(*built_with("self.register_buffer('b', torch.rand(1))"), OUTPUT, "self.out(states + self.b)"), {}),
        (FORWARD_ONLY, {"sizes": [4]}),
        (FORWARD_ONLY, {"width": 96, "heads": 32}),
        (VARIANT, {"positions": "rotary"}),
    ],
    ids=lambda value: "" if isinstance(value, str) else str(value),
)
def test_a_correct_network_passes(write, text, keys):
    write(mine=text)
    before = torch.get_rng_state()
    try_architecture(mine(**keys), "models.x")
    assert torch.get_rng_state().equal(before)
    assert count_parameters(mine(**keys), 30) == sum(map(torch.numel, build_network(mine(**keys), 30).parameters()))


def test_narrowing_hides_no_mistake(write):
    write(mine=FORWARD_ONLY)
    with pytest.raises(NmtError, match=r"^models\.x: .*line 14: .*divisible"):
        try_architecture(mine(width=260), "models.x")


def test_a_size_is_known_without_the_memory_for_it():
    huge = ARCHITECTURES["transformer"].model_copy(update={"width": 10**6, "layers": 1})
    assert count_parameters(huge, 10) == pytest.approx(3 * 4 * 10**12, rel=0.001)


def test_a_wrong_key_or_name_leads_to_the_file(write):
    write(mine=PRIMER, rnn=PRIMER)
    with pytest.raises(NmtError, match=r"models\.x\.heads: unknown key .*mine\.py"):
        mine(heads=2)
    with pytest.raises(NmtError, match=r"models\.x\.width: .*not '8' .*mine\.py"):
        mine(width="8")
    with pytest.raises(NmtError, match=r"rnn\.py .* built-in"):
        mine(arch="rnn")
    with pytest.raises(NmtError, match=r"models\.x\.arch: must be one of rnn, transformer, mine"):
        mine(arch="mien")


def test_source_files_follow_imports(write):
    imports = "from architectures.a import A\nfrom . import b\ndef late():\n    import architectures.parts.c\n"
    others = {"a": "from .d import *\nA = 1", "b": "import os", "d": "from architectures import a", "os": ""}
    folder = write(mine=PRIMER + imports, **others, **{"parts/c": "from .e import E", "parts/e": "E = 1"})
    found = [path.relative_to(folder).with_suffix("").as_posix() for path in source_files(mine().arch)]
    assert found == ["mine", "a", "b", "parts/c", "d", "parts/e"]


def train_mine(name="mine"):
    set_params({f"models.{name}": {"arch": "mine", "width": 16, "max_steps": 4, "layers": 1}})
    train.main(name)
    return Model.load(Path("models", name))


@pytest.mark.parametrize(
    ("text", "threads"),
    [
        (PRIMER, 2),
        (edited(DROPOUT, " nn.Dropout(0.3)"), 1),
        (edited(EMBEDDED, EMBEDDED + " * (torch.rand(*tokens.shape, 1) > 0.1 * self.training)"), 1),
    ],
    ids=["ours", "nn.Dropout", "torch.rand"],
)
def test_one_seed_gives_one_model_on_two_cores(write, experiment, monkeypatch, text, threads):
    monkeypatch.setattr("nmt.training.validation.MAX_PAIRS", 2)
    write(mine=text)
    torch.set_num_threads(2)
    try:
        one, other = (train_mine(name).network for name in ("one", "other"))
    finally:
        torch.set_num_threads(1)
    torch.testing.assert_close(one.state_dict(), other.state_dict(), atol=0, rtol=0)
    assert one.uses_global_generator() == (threads == 1)


def test_buffers_and_frozen_weights_are_saved(write, experiment):
    lines = "self.register_buffer('b', torch.randn(4, 2).T)", "self.out.requires_grad_(False)"
    write(mine=edited(*built_with(*lines)))
    loaded = train_mine()
    torch.manual_seed(read_json(layout.system_record("mine"))["seeds"][0])
    first = build_network(loaded.architecture, len(loaded.vocab))
    assert loaded.network.b.equal(first.b) and loaded.network.out.weight.equal(first.out.weight)


@pytest.fixture
def saved(write, experiment):
    """A briefly trained copy of the primer."""
    write(mine=PRIMER)
    train_mine()
    return experiment / "models/mine"


@pytest.mark.parametrize(
    ("files", "sign"),
    [
        ({"other": PRIMER}, "there is no architecture 'mine'"),
        ({"mine": edited("self.width**-0.5", "self.width**-0.45")}, "scores a test sentence otherwise"),
        ({"mine": edited("state.position + tokens.shape[2]", "0")}, "scores a test sentence otherwise"),
        ({"mine": PRIMER.replace("layers", "depth")}, "layers: unknown key"),
        ({"mine": PRIMER.replace("self.out ", "self.last ")}, "the weight last.bias is new"),
        ({"mine": edited(OUTPUT, "self.out(stats)")}, "NameError"),
        ({"mine": PRIMER + ")"}, "SyntaxError"),
    ],
)
def test_other_code_is_refused_by_its_cause(saved, write, files, sign):
    write(**files)
    with pytest.raises(NmtError, match=rf"differs from the code that trained .*{sign}.* restore .*mine\.py"):
        Translator.load(saved)


def test_an_edit_that_computes_the_same_opens_and_changes_the_next_folder(saved, write, tmp_path):
    expected, config = Translator.load(saved).score(["a b"], ["c"]), read_json(saved / "config.json")
    write(mine=PRIMER + "# a remark")
    assert Translator.load(saved).score(["a b"], ["c"]) == expected
    Model.load(saved).save(tmp_path)
    assert [key for key, value in read_json(tmp_path / "config.json").items() if value != config[key]] == [
        "code_sha256"
    ]


def test_loading_runs_no_code_from_a_model_folder(saved, write, monkeypatch):
    folder, config = write(), read_json(saved / "config.json")
    (saved / "architectures").mkdir()
    for path in (saved / "mine.py", saved / "architectures/mine.py", folder.parent / "x.py"):
        path.write_text("raise SystemExit('it ran')")
    monkeypatch.chdir(saved)
    monkeypatch.syspath_prepend(saved)
    for arch in ("mine", "../x", str(saved / "mine"), "this"):
        write_json(saved / "config.json", config | {"architecture": {"arch": arch}})
        with pytest.raises(NmtError, match="there is no architecture"):
            Translator.load(saved)
    assert "this" not in sys.modules
    write(mine=PRIMER)
    write_json(saved / "config.json", config)
    Translator.load(saved)
