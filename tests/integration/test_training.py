"""Regimes, optimisers, early stopping, fine-tuning and minimum risk."""

import re
import shutil
import warnings
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from sacrebleu import BLEU, CHRF

from nmt import NmtError, Translator
from nmt.base.files import read_json, read_lines, write_json
from nmt.base.text import Languages, ParallelText
from nmt.data.preparation.batching import Batches, TokenPairs
from nmt.data.preparation.mixing import Mixture
from nmt.data.preparation.vocab_learning import TokenizeSettings, learn_vocabulary
from nmt.models.directions import Direction
from nmt.models.dropout import generator
from nmt.models.folder import Model
from nmt.models.padding import pad
from nmt.models.threads import Threads
from nmt.search.forced import token_log_probabilities
from nmt.training.fused_loss import fused_label_smoothed_loss
from nmt.training.likelihood import Likelihood, label_smoothed_loss, sample_vocabulary
from nmt.training.noise import MadeUpNames, drop_tokens
from nmt.training.optimizers import NEWTON_SCHULZ, Muon, SpelledAdam, orthogonalize, rate_factor
from nmt.training.risk import Risk
from nmt.training.settings import TrainSettings
from nmt.training.spelling import Spelling
from nmt.training.trainer import Trainer
from nmt.training.validation import Validation, sample_rows
from stages import batch, check, decode, report, tokenize, train
from tests.support import (
    ARCHITECTURES,
    BOS,
    CPU,
    SPECIAL,
    TOY_SIZE,
    A,
    B,
    allowed_outputs,
    batch_of,
    contents,
    gradient,
    network,
    set_params,
)

# With their end tokens, targets of 2, 40 and 4 tokens.
SOURCES, TARGETS = [[5], [6, 7, 8], [9, 10]], [[11], [12, 13, 14] * 13, [15, 16, 17]]

PIECES = ["<pad>", "<unk>", "<s>", "</s>", "▁Haus", "▁haus", "haus", "▁Maus", "▁Häuser", "▁", ",", ".", "7", "▁7"]
PIECES += ["▁in", "in", "▁ein", "kein", "<0x41>", "好"]


def scored(loss=1.0, bleu=1.0, chrfpp=1.0):
    return {"val_loss": loss, "val_bleu": bleu, "val_chrfpp": chrfpp}


def trainer_for(name, folder, validation=lambda *_: scored(), **settings):
    """Three batches of one pair each."""
    model = Model(
        network(name), ARCHITECTURES[name], SimpleNamespace(pieces=PIECES), [Direction(Languages("en", "de"))], ""
    )
    settings = TrainSettings(**{"device": "cpu", "precision": "fp32"} | settings)
    pairs, batches = TokenPairs.from_lists(SOURCES, TARGETS, SPECIAL), Batches(np.arange(3), np.arange(4))
    return Trainer(model, Mixture(pairs), batches, validation, settings, 1, folder)


def weights_of(net):
    return torch.nn.utils.parameters_to_vector(net.parameters()).detach()


def test_one_process_can_stand_in_for_two(tmp_path):
    trainers = [trainer_for("lstm", tmp_path / key, **{key: 2}) for key in ("processes", "accumulate")]
    assert [trainer.run("lstm").step for trainer in trainers] == [8, 8]  # four epochs of three batches, in twos
    assert weights_of(trainers[0].network).equal(weights_of(trainers[1].network))


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_the_batch_regime_steps_once_along_the_sum_over_its_pairs(name, tmp_path):
    net = network(name)
    for source, target in zip(SOURCES, TARGETS, strict=True):
        Likelihood(net, torch.float32, 0.1)(batch_of([source], [target])).backward()
    trainer = trainer_for(name, tmp_path, regime="batch", epochs=1, optimizer="sgd", learning_rate=0.5, clip=1e9)
    assert trainer.run("").step == 1
    torch.testing.assert_close(weights_of(trainer.network), weights_of(net) - 0.5 * gradient(net) / 46)


def test_accumulating_2_and_40_tokens_equals_one_batch(tmp_path):
    trainer = trainer_for("transformer", tmp_path)
    trainer.compute_gradient(trainer.data.pairs, [np.array([0]), np.array([1])], 0)
    apart = gradient(trainer.network)
    trainer.compute_gradient(trainer.data.pairs, [np.array([0, 1])], 0)
    torch.testing.assert_close(apart, gradient(trainer.network))


def test_the_online_regime_updates_after_each_pair(experiment):
    set_params({"models.plain.regime": "online", "models.plain.pairs": 17, "train.epochs": 2})
    train.main("plain")
    assert read_json(Path("logs/train/plain/run.json"))["points"][-1]["step"] == 34


@pytest.mark.parametrize(("optimizer", "rate"), [("sgd", 1.0), ("adam", 0.02), ("muon", 0.02)])
def test_each_optimiser_lowers_the_loss(optimizer, rate, tmp_path):
    points = trainer_for("lstm", tmp_path, optimizer=optimizer, learning_rate=rate, epochs=15).run("").points
    assert points[-1]["train_loss"] < points[0]["train_loss"] / 2


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_orthogonalising_approaches_the_polar_factor(dtype):
    matrices = torch.randn(2, 16, 48, generator=torch.Generator().manual_seed(0)) * torch.logspace(0, -1, 16)[:, None]
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    assert torch.linalg.matrix_norm(orthogonalize(matrices.to(dtype)).float() - left @ right, 2).max() < 0.4


@pytest.mark.parametrize("shape", [(16, 48), (48, 16)])
def test_muon_moves_like_torchs_own(shape, monkeypatch):
    """With torch's own coefficients, only its bf16 rounding is left as a difference."""
    monkeypatch.setattr("nmt.training.optimizers.NEWTON_SCHULZ", [(3.4445, -4.7750, 2.0315)] * 5)
    torch.manual_seed(0)
    start = torch.randn(shape) / 10
    ours, theirs = (torch.nn.Parameter(start.clone()) for _ in range(2))
    muon, torchs = Muon([ours], torch.float32), torch.optim.Muon([theirs], 0.1, 0, adjust_lr_fn="match_rms_adamw")
    for drawn in torch.randn(3, *shape):
        ours.grad, theirs.grad = drawn.clone(), drawn.clone()
        with torch.no_grad():
            muon.move(0.1)
        torchs.step()
    assert (ours - theirs).norm() < 0.02 * (theirs - start).norm()


def test_adam_with_decay_moves_like_torchs_adamw(tmp_path):
    trainer, twin = trainer_for("lstm", tmp_path, optimizer="adam", weight_decay=0.3, clip=1e9), network("lstm")
    groups = [{"params": [each], "weight_decay": 0.3 * (each.ndim > 1)} for each in twin.parameters()]
    theirs = torch.optim.AdamW(groups, trainer.settings.learning_rate, betas=(0.9, 0.98))
    for _ in range(3):
        for own, other in zip(trainer.network.parameters(), twin.parameters(), strict=True):
            own.grad = torch.randn_like(own)
            other.grad = own.grad.clone()
        trainer.optimizer.step(0, 1)
        theirs.step()
    torch.testing.assert_close(weights_of(trainer.network), weights_of(twin))


def test_shared_spelling_is_adam_on_a_sum_of_own_and_shared_vectors():
    torch.manual_seed(0)
    spelling, start, goal = Spelling(PIECES, CPU), torch.randn(len(PIECES), 4), torch.randn(len(PIECES), 4)
    matrix = spelling.to_tokens(torch.eye(spelling.features))
    ours, own, shared = map(torch.nn.Parameter, (start.clone(), start.clone(), torch.zeros(spelling.features, 4)))
    rule, theirs = SpelledAdam(ours, spelling), torch.optim.Adam([own, shared], 0.1, betas=(0.9, 0.98))
    for _ in range(4):
        theirs.zero_grad()
        ((own + matrix @ shared - goal) ** 2).sum().backward()
        theirs.step()
        with torch.no_grad():
            ours.grad = 2 * (ours - goal)
            rule.move(0.1)
    torch.testing.assert_close(ours, own + matrix @ shared)


def test_tokens_start_the_more_alike_the_more_spelling_they_share():
    torch.manual_seed(0)
    Spelling(PIECES, CPU).relate(embedding := torch.randn(len(PIECES), 5000))
    likeness = dict(
        zip(PIECES, torch.cosine_similarity(embedding[PIECES.index("▁Haus")], embedding).tolist(), strict=True)
    )
    assert likeness["▁haus"] > likeness["▁Maus"] > 0.2
    assert [likeness[each] for each in (",", "<0x41>", "</s>")] == pytest.approx([0] * 3, abs=0.05)
    assert embedding.std(1) == pytest.approx(1, abs=0.05)


def test_a_sample_of_the_vocabulary_holds_the_batch_and_counts_each_token_once_on_average():
    generator().manual_seed(0)
    counted, needed = torch.zeros(500), torch.tensor([7, 3, 499, 7])
    for _ in range(600):
        tokens, weights = sample_vocabulary(needed, 500, 0.2)
        assert len(tokens) == 128 and tokens.diff().min() > 0
        counted[tokens] += weights / 600
    assert counted[needed] == pytest.approx(1, abs=1e-4)
    assert counted == pytest.approx(1, abs=0.3) and counted.sum() == pytest.approx(500, abs=0.1)


def test_the_sampled_loss_estimates_the_whole_one():
    net, batch = network("transformer", 2000), batch_of(SOURCES, TARGETS)
    generator().manual_seed(0)
    whole, sampled = Likelihood(net, torch.float32), Likelihood(net, torch.float32, sampled=0.2)
    (loss := whole(batch)).backward()
    expected = gradient(net)
    (estimate := sum(sampled(batch) for _ in range(40)) / 40).backward()
    assert estimate.item() == pytest.approx(loss.item(), rel=0.005) and estimate != loss
    assert (gradient(net) - expected).norm() < 0.05 * expected.norm()


def test_a_new_transformer_favours_the_tokens_of_its_source():
    net = network("rotary", 200)
    net.prepare_to_learn()
    log_probs, _ = net.step(torch.full((100, 1), BOS), net.start(torch.arange(100, 200)[:, None]))
    assert (log_probs[:, 0].argmax(-1) == torch.arange(100, 200)).float().mean() > 0.3  # by chance, 0.005


def test_newton_schulz_is_its_polynomial_of_the_singular_values():
    matrix = torch.randn(16, 48, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    left, values, right = torch.linalg.svd(matrix / matrix.norm(), full_matrices=False)
    for a, b, c in NEWTON_SCHULZ:
        values = a * values + b * values**3 + c * values**5
    torch.testing.assert_close(orthogonalize(matrix[None])[0], left * values @ right)


@pytest.fixture
def cores():
    yield torch.set_num_threads
    torch.set_num_threads(1)


@pytest.mark.parametrize("name", ["lstm", "transformer"])
def test_threads_make_the_update_of_one(name, tmp_path, cores):
    def trained(count):
        cores(count)
        trainer = trainer_for(name, tmp_path / str(count), epochs=3)
        trainer.schedule.batches = Batches(np.tile(np.arange(3), 3), np.arange(0, 10, 3))
        trainer.run("")
        assert (trainer.threads.count, torch.get_num_threads()) == (count, count)
        return weights_of(trainer.network)

    torch.testing.assert_close(trained(2), trained(1), atol=1e-3, rtol=0)


def test_threads_give_one_result_for_one_seed(experiment, cores):
    cores(2)
    set_params({"train.max_steps": 20, "train.token_dropout": 0.1, "train.made_up_names": 0.5})
    results = []
    for _ in range(2):
        train.main("transformer")
        results.append(contents(Path("models/transformer")))
    assert results[0] == results[1]


@pytest.mark.parametrize("our_loss", [label_smoothed_loss, fused_label_smoothed_loss])
def test_the_plain_and_the_fused_loss_are_torchs_cross_entropy(our_loss):
    torch.manual_seed(0)
    hidden, table, bias = (torch.randn(shape, requires_grad=True) for shape in ((5, 4), (9, 4), (9,)))
    gold = torch.tensor([0, 3, 8, 3, 1])
    plain = torch.nn.functional.cross_entropy(hidden @ table.T + bias, gold, reduction="sum", label_smoothing=0.2)
    ours = our_loss(hidden, table, bias, gold, 0.2)
    torch.testing.assert_close(
        *((loss, torch.autograd.grad(3 * loss, [hidden, table, bias])) for loss in (ours, plain))
    )


@pytest.mark.parametrize("share", [0.3, 0.9])
def test_made_up_names_replace_shared_words_alike_on_both_sides(share):
    source, target = "Turn Zorblat 42 on in {room}, Zorblat .", "Schalte in {room} Zorblat 42 an ."
    vocab = learn_vocabulary([source, target, "Ab Cde Fg hi jk 7 19 305 in in in"], TokenizeSettings(vocab_size=330), 0)
    assert "▁in" in vocab.pieces
    batch = MadeUpNames(vocab, share)(batch_of(*(vocab.encode([side] * 400) for side in (source, target))))
    changed = 0
    for one, other in zip(batch.source.tolist(), batch.target.tolist(), strict=True):
        name, number, room = re.fullmatch(r"Turn ([A-Z]\w*) (\d+) on in \{(\w+)\}, \1 \.", vocab.decode(one)).groups()
        assert vocab.decode(other) == f"Schalte in {{{room}}} {name} {number} an ."
        changed += room != "room"
    assert changed / 400 == pytest.approx(share, abs=0.08)


def test_too_few_updates_get_a_warning(experiment):
    set_params({"models.plain.batch": {"tokens": 100_000}})
    with pytest.warns(UserWarning, match=r"plain gets only 4 updates.*batch\.tokens"):
        train.main("plain")


def test_the_rate_rises_then_falls_and_is_never_zero():
    factors = [rate_factor(step, 100) for step in range(100)]
    assert factors[:8] == pytest.approx(np.arange(1, 9) / 8)
    assert factors[7:] == pytest.approx(np.arange(93, 0, -1) / 93)
    assert rate_factor(0, 1) == 1


@pytest.mark.parametrize(
    ("select", "patience", "kept", "end"),
    [("chrfpp", 2, 2, 4), ("bleu", 2, 1, 3), ("loss", 2, 3, 5), ("last", 0, 6, 6)],
)
def test_select_chooses_the_weights_and_patience_follows_it(tmp_path, select, patience, kept, end):
    seen, scores = [], iter([(5, 9, 1), (4, 1, 9), (1, 2, 2), (2, 3, 3), (3, 4, 4), (6, 0, 0)])

    def validation(net, _):
        seen.append(net.copy_weights())
        return scored(*next(scores))

    trainer = trainer_for("lstm", tmp_path, validation, epochs=6, patience=patience, select=select)
    assert trainer.run("").step == 3 * end
    torch.testing.assert_close(trainer.network.state_dict(), seen[kept - 1], atol=0, rtol=0)
    assert (trainer.log().kept_step, trainer.log().kept_by) == (3 * kept, select)
    assert len(trainer.snapshots()) == 5


def test_validation_draws_from_the_whole_set(tmp_path):
    text = ParallelText.create(tmp_path, Languages("en", "de"))
    text.write("val", ((str(number), f"{number}.") for number in range(8000)))
    rows = sample_rows(text)
    assert len(set(rows)) == 2000 and all(target == f"{source}." for source, target in rows)
    assert np.bincount([int(source) // 2000 for source, _ in rows]) == pytest.approx([500] * 4, abs=70)


@pytest.fixture(scope="module")
def base(prepared, tmp_path_factory):
    """A model's folder."""
    with chdir(shutil.copytree(prepared, tmp_path_factory.mktemp("base") / "experiment")):
        train.main("attention")
        return Path("models/attention").resolve()


@pytest.fixture
def tuning(experiment, base):
    shutil.copytree(base, "pretrained/base")
    set_params({"models": {"tuned": {"init": "pretrained/base"}}, "ensembles": {}})


def test_validation_gives_sacrebleus_scores(base, tmp_path):
    sources = list(read_lines(base.parents[1] / "data/clean/val.en"))[:30]
    outputs = Translator.load(base, precision="fp32").translate(sources, search="greedy", protect=False, split=False)
    first = [" ".join(line.split()[::-1]) for line in outputs]
    second = [line[3:] if number % 2 else None for number, line in enumerate(outputs)]
    text = ParallelText.create(tmp_path, Languages("en", "de"))
    text.write("val", zip(sources, first, (line or "" for line in second), strict=True))
    model = Model.load(base)
    with Threads(CPU, 1) as threads:
        found = Validation([text], model)(model.network, threads)
    for key, metric in (("val_bleu", BLEU()), ("val_chrfpp", CHRF(word_order=2))):
        assert 10 < found[key] == metric.corpus_score(outputs, [first, second]).score < 90


def test_a_start_that_training_does_not_beat_is_kept_with_a_warning(tuning):
    set_params({"models.tuned.learning_rate": 0.5, "models.tuned.max_steps": 4})
    with pytest.warns(UserWarning, match="kept the starting weights") as given:
        train.main("tuned")
    log, [message] = read_json(Path("logs/train/tuned/run.json")), [str(each.message) for each in given]
    assert (log["kept_step"], log["kept_by"], [point["step"] for point in log["points"]]) == (0, "chrfpp", [0, 4])
    assert re.findall(r"val chrF\+\+ (\d+\.\d)", message) == [f"{point['val_chrfpp']:.1f}" for point in log["points"]]
    assert read_json(Path("logs/systems/tuned.json"))["warnings"] == [message]
    weights = (Path(folder, "model.safetensors").read_bytes() for folder in ("models/tuned", "pretrained/base"))
    assert next(weights) == next(weights)
    assert list(read_lines(Path("logs/train/tuned/loss.csv")))[1].startswith("0,,")


def test_a_short_tuning_is_not_told_to_raise_its_epochs(tuning, capsys):
    set_params({"models.tuned.pairs": 20, "models.tuned.select": "last"})
    with warnings.catch_warnings(action="error"):
        train.main("tuned")
    assert "tuned: kept the weights of step 4, as the last" in capsys.readouterr().err


def relabel(source, target):
    config = read_json(path := Path("pretrained/base/config.json"))
    write_json(path, config | {"languages": {"source": source, "target": target}})


@pytest.mark.parametrize(
    ("languages", "keys", "cause"),
    [
        (("en", "fr"), {"epochs": 0}, "translates en → fr, but tuned is to translate en → de"),
        (("fr", "de"), {"epochs": 0}, "translates fr → de"),
        (("de", "en"), {"epochs": 0}, "reverse: true"),
        (("de", "en"), {"epochs": 0, "reverse": False}, "reverse: true"),
        (("en", "de"), {"epochs": 0, "reverse": True}, "reverse: false"),
        (("deu", "en-GB"), {}, "`reverse: true` to keep its direction"),
    ],
)
def test_a_model_of_other_languages_is_refused_before_any_work(tuning, languages, keys, cause):
    relabel(*languages)
    set_params({f"models.tuned.{key}": value for key, value in keys.items()})
    for command in (check.main, lambda: train.main("tuned")):
        with pytest.raises(NmtError, match=rf"models\.tuned: .*{cause}"):
            command()
    assert not Path("models/tuned").exists()


@pytest.mark.parametrize("languages", [("eng", "deu"), ("en_US", "de-DE"), ("src", "tgt")])
def test_other_tags_for_the_same_languages_are_no_mismatch(tuning, languages):
    relabel(*languages)
    set_params({"models.tuned.epochs": 0})
    check.main()
    train.main("tuned")
    assert Model.load(Path("models/tuned")).direction.languages == Languages("en", "de")


@pytest.mark.parametrize(("languages", "keys"), [(("en", "fr"), {}), (("de", "en"), {"reverse": False})])
def test_training_may_teach_other_languages_and_then_the_start_does_not_compete(tuning, languages, keys):
    relabel(*languages)
    set_params({"models.tuned": {"init": "pretrained/base", "learning_rate": 0.5, "max_steps": 2} | keys})
    check.main()
    train.main("tuned")
    assert [point["step"] for point in read_json(Path("logs/train/tuned/run.json"))["points"]] == [2]


def test_a_run_shorter_than_the_interval_still_validates_and_saves(experiment):
    set_params({"train.max_steps": 2, "train.validate_every": 50.0})
    train.main("attention")
    assert [line.split(",")[0] for line in read_lines(Path("logs/train/attention/bleu.csv"))] == ["step", "2"]
    assert Model.load(Path("models/attention")).direction.length_counts


def test_token_dropout_blanks_its_share_of_words_and_nothing_else():
    tokens = torch.tensor([[9, 9, 9, 9, 3, 0]] * 5000)
    changed = drop_tokens(tokens, 0.2, SPECIAL) != tokens
    assert changed.float().mean(0).tolist() == pytest.approx([0.2, 0.2, 0.2, 0.2, 0, 0], abs=0.03)


def test_running_out_of_memory_names_the_key(experiment, monkeypatch):
    monkeypatch.setattr(Likelihood, "forward", lambda *_: torch.empty(1 << 60, dtype=torch.uint8))
    with pytest.raises(NmtError, match=r"Out of memory.*batch\.tokens"):
        train.main("attention")


@pytest.mark.parametrize("objective", ["likelihood", "risk"])
def test_fine_tuning_keeps_the_vocabulary_and_what_was_learned(tuning, objective):
    tuned = {"init": "pretrained/base", "max_steps": 2, "select": "last", "objective": objective}
    set_params({"tokenize.vocab_size": 300, "models.tuned": tuned})
    tokenize.main()
    batch.main()
    train.main("tuned")
    parent, child = contents(Path("pretrained/base")), contents(Path("models/tuned"))
    assert {name.name for name in child if child[name] != parent[name]} - {"config.json"} == {"model.safetensors"}
    assert read_json(Path("logs/train/tuned/run.json"))["points"][-1]["val_bleu"] > 80


def test_several_seeds_are_reported_as_mean_and_spread(finished):
    set_params({"models.transformer.seeds": [1, 2, 3], "models.transformer.epochs": 2})
    train.main("transformer")
    decode.main("transformer")
    report.main()
    references = list(read_lines(Path("data/clean/test.de")))
    folders = [Path("models/transformer"), *Path("models/transformer").glob("seed-*")]
    outputs = (
        Translator.load(each, precision="fp32").translate(read_lines(Path("data/clean/test.en"))) for each in folders
    )
    bleus = [BLEU().corpus_score(lines, [references]).score for lines in outputs]
    metrics = read_json(Path("reports/metrics.json"))["transformer"]
    assert len(set(bleus)) == 3
    assert [metrics["bleu"], metrics["bleu_sd"]] == pytest.approx([np.mean(bleus), np.std(bleus, ddof=1)], abs=0.01)


class Words:
    @staticmethod
    def decode(tokens):
        return " ".join(map(str, tokens))


@pytest.mark.parametrize("sharpness", [1.0, 0.3])
def test_the_risk_gradient_equals_enumeration(sharpness):
    """Σ q(E) (cost(E) − risk) · sharpness · ∇ log P(E), with each log P from stepwise decoding."""
    net, source, reference = network("transformer", TOY_SIZE), [A, B], [B, A, B]
    outputs = list(allowed_outputs(3, False))
    totals = torch.tensor([sum(row) for row in token_log_probabilities(net, [source] * len(outputs), outputs, 99, CPU)])
    bleu, shares = BLEU(effective_order=True), (sharpness * totals).softmax(0)
    costs = [1 - bleu.sentence_score(Words.decode(each), [Words.decode(reference)]).score / 100 for each in outputs]
    expected_risk = shares @ torch.tensor(costs)
    for output, share, cost in zip(outputs, shares, costs, strict=True):
        state, previous, total = net.start(pad([source], SPECIAL, CPU)), BOS, 0
        for token in pad([output], SPECIAL, CPU)[0].tolist():
            log_probs, state = net.step(torch.tensor([[previous]]), state)
            total, previous = total + log_probs[0, 0, token], token
        (share * (cost - expected_risk) * sharpness * total).backward()
    expected = gradient(net)

    model = Model(net, ARCHITECTURES["transformer"], Words, [Direction(Languages("en", "de"))], "")
    risk = Risk(model, torch.float32, 8, sharpness).risk(batch_of([source], [reference]), [outputs])
    risk.backward()
    assert expected.norm() > 0.01
    torch.testing.assert_close((risk, gradient(net)), (expected_risk, expected), atol=1e-5, rtol=1e-3)


def test_a_step_is_clipped_and_decays_only_matrices(tmp_path):
    trainer = trainer_for("transformer", tmp_path, optimizer="sgd", learning_rate=0.1, weight_decay=0.5, clip=2.0)
    weights = list(trainer.network.parameters())
    size = sum(weight.numel() for weight in weights)
    expected = [weight.detach() * (0.95 if weight.ndim > 1 else 1) - 0.1 * 2.0 / size**0.5 for weight in weights]
    for weight in weights:
        weight.grad = torch.ones_like(weight)
    trainer.optimizer.step(0, 1)
    torch.testing.assert_close([weight.detach() for weight in weights], expected)


def test_each_epoch_has_its_own_order_and_its_own_share_of_a_set(tmp_path, monkeypatch):
    trainer, seen = trainer_for("elman", tmp_path, epochs=6), []
    trainer.data = Mixture(trainer.data.pairs.take(np.array([0, 1, 2] * 2)), [2, 4], [0.5, 0.5])
    compute_gradient = trainer.compute_gradient

    def watched(pairs, batches, seed):
        [[slot]] = batches
        seen.append((int(slot), int(pairs.target.lengths[slot])))
        return compute_gradient(pairs, batches, seed)

    monkeypatch.setattr(trainer, "compute_gradient", watched)
    trainer.run("elman")
    assert len({tuple(slot for slot, _ in seen[start : start + 3]) for start in range(0, 18, 3)}) > 1
    assert [length for slot, length in seen if slot == 0] == [2, 40] * 3


def test_each_update_draws_its_own_noise(tmp_path):
    trainer = trainer_for("transformer", tmp_path, token_dropout=0.3)
    first, again, other = (trainer.compute_gradient(trainer.data.pairs, [np.arange(3)], seed)[0] for seed in (1, 1, 2))
    assert first == again != other
