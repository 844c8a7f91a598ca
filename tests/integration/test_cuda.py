"""These run only where there is a GPU."""

from pathlib import Path

import pytest
import torch

from nmt import Translator
from nmt.base.files import read_lines
from nmt.training.likelihood import Likelihood
from stages import train
from tests.support import ARCHITECTURES, batch_of, contents, gradient, network, run, set_params
from tests.trainers import SOURCES, TARGETS, trainer_for, update_of

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch sees no GPU")


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_the_gradient_is_the_cpus(name, dtype):
    on_cpu, on_gpu = network(name).train(), network(name).train().cuda()
    Likelihood(on_cpu, torch.float32)(batch_of(SOURCES, TARGETS)).backward()
    Likelihood(on_gpu, dtype)(batch_of(SOURCES, TARGETS)).backward()
    assert torch.cosine_similarity(gradient(on_cpu), gradient(on_gpu).cpu(), 0) > 0.99


@pytest.mark.parametrize("name", ["lstm", "transformer"])
def test_a_step_does_not_wait_for_the_device(name, tmp_path):
    trainer = trainer_for(name, tmp_path, device="cuda", precision="auto")
    try:
        for step, mode in enumerate(["default", "error"]):  # the first step sets things up
            torch.cuda.set_sync_debug_mode(mode)
            trainer.compute_gradient(update_of(trainer, [0, 1, 2]), step)
            trainer.optimizer.step(step, 2)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert not trainer.network.embedding.cpu().equal(network(name).embedding)


@pytest.mark.parametrize("precision", ["auto", "bf16"])
@pytest.mark.parametrize("name", ["attention", "transformer"])
def test_one_seed_gives_one_result(experiment, name, precision):
    set_params({"train.device": "cuda", "train.precision": precision})
    log, first = run("nmt", "train", name).stderr, contents(Path("models", name))
    run("nmt", "train", name)
    assert contents(Path("models", name)) == first
    assert precision == "bf16" or "contiguous chunk" not in log


@pytest.mark.parametrize("search", ["greedy", "beam", "sample", "exact", "mbr"])
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_model_from_either_device_translates_on_both(experiment, device, search):
    set_params({"train.device": device, "train.precision": "auto"})
    train.main("attention")
    lines = list(read_lines(Path("data/clean/test.en")))[:5]
    cpu, gpu = (Translator.load("models/attention", device=each, precision="fp32") for each in ("cpu", "cuda"))
    assert gpu.translate(lines, search=search, budget=50) == cpu.translate(lines, search=search, budget=50)


def test_translating_leaves_the_callers_cudnn_settings_alone(experiment):
    train.main("attention")
    before = torch.backends.cudnn.allow_tf32
    Translator.load("models/attention", device="cuda").translate(["the dog sees the cat"])
    assert torch.backends.cudnn.allow_tf32 == before


def test_a_memory_gives_one_result(experiment):
    train.main("transformer")
    sources, targets = (list(read_lines(Path(f"data/clean/train.{language}")))[:300] for language in ("en", "de"))
    lines, memory = list(read_lines(Path("data/clean/test.en")))[:20], list(zip(sources, targets, strict=True))
    cpu, gpu = (Translator.load("models/transformer", device=device, precision="fp32") for device in ("cpu", "cuda"))
    assert gpu.translate(lines, memory=memory) == cpu.translate(lines, memory=memory)


def test_more_processes_than_gpus_still_train(experiment):
    set_params({"train.device": "cuda", "train.processes": 2})
    assert "kept the weights" in run("nmt", "train", "transformer").stderr
