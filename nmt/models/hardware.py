"""Which device and number format to compute in."""

import os
import platform
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch

from nmt.console.errors import NmtError
from nmt.models.settings import Device, Precision

LEAST_BF16_WIDTH = 128


def choose_device(device: Device) -> torch.device:
    if device == "cpu":
        return torch.device("cpu")
    gpu = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    obstacle = _gpu_obstacle(gpu)
    if obstacle and device == "cuda":
        raise NmtError(f"device is cuda, but {obstacle}. Use auto or cpu.")
    return torch.device("cpu") if obstacle else gpu


def _gpu_obstacle(gpu: torch.device) -> str | None:
    if not torch.cuda.is_available():
        return "PyTorch sees no GPU"
    # A build has kernels for some generations, and may hold code that the driver compiles for any later one.
    major, minor = torch.cuda.get_device_capability(gpu)
    built = [(kind, int(number)) for kind, number in re.findall(r"(sm|compute)_(\d+)", str(torch.cuda.get_arch_list()))]
    fitting = (number <= 10 * major + minor and (kind == "compute" or number // 10 == major) for kind, number in built)
    if built and not any(fitting):
        return f"this build of PyTorch has no kernels for {torch.cuda.get_device_name(gpu)} (sm_{major}{minor})"
    return None


def has_fast_bf16(device: torch.device) -> bool:
    """Whether bf16 runs on instructions of its own. Imitated, it is many times slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    ceiling = os.environ.get("ONEDNN_MAX_CPU_ISA", "ALL").upper()
    return (
        bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        and torch.backends.cpu.get_cpu_capability() == "AVX512"
        and any(name in ceiling for name in ("ALL", "DEFAULT", "BF16", "FP16", "AMX", "AVX10"))
    )


def choose_dtype(precision: Precision, device: torch.device) -> torch.dtype:
    return torch.bfloat16 if precision == "bf16" or (precision == "auto" and has_fast_bf16(device)) else torch.float32


def precision_for(networks: Iterable[torch.nn.Module], precision: Precision, device: torch.device) -> Precision:
    """On a GPU, `auto` is fp32 for recurrent layers: cuDNN would copy their bf16 weights at each call, and warn."""
    recurrent = any(isinstance(module, torch.nn.RNNBase) for network in networks for module in network.modules())
    return "fp32" if precision == "auto" and recurrent and device.type == "cuda" else precision


@contextmanager
def true_fp32() -> Iterator[None]:
    """Within it, a GPU's recurrent layers compute in fp32 as a CPU's do, and not in the coarser TF32.

    The setting is the whole process's, so it is put back for the program that called us.
    """
    recurrent: Any = torch.backends.cudnn.rnn
    usual, recurrent.fp32_precision = recurrent.fp32_precision, "ieee"
    try:
        yield
    finally:
        recurrent.fp32_precision = usual


def choose_search_dtype(precision: Precision, device: torch.device, width: int) -> torch.dtype:
    """A narrow network's step is mostly small operations, which are slower in bf16 on any CPU."""
    narrow = device.type == "cpu" and width < LEAST_BF16_WIDTH
    return choose_dtype("fp32" if precision == "auto" and narrow else precision, device)


def repeat_exactly(device: torch.device) -> None:
    """Have a GPU add up in one order, so that a seed gives one model. It holds for the whole process."""
    if device.type == "cuda":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True)
        torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]


@contextmanager
def out_of_memory_names(key: str) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        # On a CPU, torch raises a plain RuntimeError.
        if isinstance(error, torch.OutOfMemoryError | MemoryError) or "DefaultCPUAllocator" in str(error):
            raise NmtError(f"Out of memory. Lower {key}.") from None
        raise


def describe(device: torch.device, dtype: torch.dtype) -> str:
    """What a time was measured on."""
    precision = "bf16" if dtype == torch.bfloat16 else "fp32"
    if device.type == "cuda":
        return f"{torch.cuda.get_device_name(device)}, {precision}"
    name = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
    threads = "1 thread" if torch.get_num_threads() == 1 else f"{torch.get_num_threads()} threads"
    return f"{name} ({torch.backends.cpu.get_cpu_capability()}), {threads}, {precision}"
