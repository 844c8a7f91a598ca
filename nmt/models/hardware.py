"""Choosing the device and the number format to compute in."""

import os
import platform
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch

from nmt.console.errors import NmtError
from nmt.models.settings import Device, Precision


def choose_device(device: Device) -> torch.device:
    """Returns the device that the setting names. `auto` is this process's GPU if it can be used, and else the CPU."""
    if device == "cpu":
        return torch.device("cpu")
    gpu = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    obstacle = _gpu_obstacle(gpu)
    if obstacle and device == "cuda":
        raise NmtError(f"device is cuda, but {obstacle}. Use auto or cpu.")
    return torch.device("cpu") if obstacle else gpu


def _gpu_obstacle(gpu: torch.device) -> str | None:
    """Returns the reason why the GPU cannot be used, or None if it can."""
    if not torch.cuda.is_available():
        return "PyTorch sees no GPU"
    major, minor = torch.cuda.get_device_capability(gpu)
    builds = re.findall(r"(sm|compute)_(\d+)", str(torch.cuda.get_arch_list()))
    for kind, number in builds:
        # `sm_80` is kernels for 8.0 and later GPUs of that generation. `compute_80` is code that the driver compiles
        # for 8.0 and any later GPU.
        if int(number) <= 10 * major + minor and (kind == "compute" or int(number) // 10 == major):
            return None
    if not builds:  # as with AMD's GPUs, whose names have another form
        return None
    return f"this build of PyTorch has no kernels for {torch.cuda.get_device_name(gpu)} (sm_{major}{minor})"


def has_fast_bf16(device: torch.device) -> bool:
    """Tells whether the device has instructions for bf16. Without them, it is many times slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    allowed_instructions = os.environ.get("ONEDNN_MAX_CPU_ISA", "ALL").upper()
    return (
        bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        and torch.backends.cpu.get_cpu_capability() == "AVX512"
        and any(name in allowed_instructions for name in ("ALL", "DEFAULT", "BF16", "FP16", "AMX", "AVX10"))
    )


def choose_dtype(precision: Precision, device: torch.device) -> torch.dtype:
    """Returns the dtype to train in. `auto` is bf16 where that is fast."""
    if precision == "auto":
        return torch.bfloat16 if has_fast_bf16(device) else torch.float32
    return torch.bfloat16 if precision == "bf16" else torch.float32


def choose_search_dtype(precision: Precision, device: torch.device) -> torch.dtype:
    """Returns the dtype to search in. On a CPU `auto` is fp32, as in bf16 a translation may depend on its batch."""
    return torch.float32 if precision == "auto" and device.type == "cpu" else choose_dtype(precision, device)


def precision_for(networks: Iterable[torch.nn.Module], precision: Precision, device: torch.device) -> Precision:
    """Returns `precision`, but fp32 for `auto` if recurrent layers are to run on a GPU.

    cuDNN would copy their bf16 weights at each call, and warn of it.
    """
    recurrent = any(isinstance(module, torch.nn.RNNBase) for network in networks for module in network.modules())
    return "fp32" if precision == "auto" and recurrent and device.type == "cuda" else precision


@contextmanager
def true_fp32() -> Iterator[None]:
    """Makes a GPU's recurrent layers compute in fp32 as a CPU's do, and not in the coarser TF32.

    The setting holds for the whole process, so it is put back afterwards for the program that called us.
    """
    recurrent: Any = torch.backends.cudnn.rnn
    usual = recurrent.fp32_precision
    recurrent.fp32_precision = "ieee"
    try:
        yield
    finally:
        recurrent.fp32_precision = usual


def repeat_exactly(device: torch.device) -> None:
    """Makes a GPU always add numbers up in the same order, so that a seed gives one model. It holds for the process."""
    if device.type == "cuda":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True)
        torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]


@contextmanager
def out_of_memory_names(key: str) -> Iterator[None]:
    """Turns running out of memory into a message that tells the user to lower the setting `key`."""
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        # On a CPU, torch raises a plain RuntimeError.
        if isinstance(error, torch.OutOfMemoryError | MemoryError) or "DefaultCPUAllocator" in str(error):
            raise NmtError(f"Out of memory. Lower {key}.") from None
        raise


def describe(device: torch.device, dtype: torch.dtype) -> str:
    """Returns the hardware in words, to stand beside a time that was measured on it."""
    precision = "bf16" if dtype == torch.bfloat16 else "fp32"
    if device.type == "cuda":
        return f"{torch.cuda.get_device_name(device)}, {precision}"
    name = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
    threads = "1 thread" if torch.get_num_threads() == 1 else f"{torch.get_num_threads()} threads"
    return f"{name} ({torch.backends.cpu.get_cpu_capability()}), {threads}, {precision}"


def computes_alike(one: str, other: str) -> bool:
    """Tells whether two results of `describe` differ in the threads alone, whose number changes no result."""
    return re.sub(r"\d+ threads?", "", one) == re.sub(r"\d+ threads?", "", other)
