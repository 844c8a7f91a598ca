"""Which device and number format to compute in."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from nmt.base.errors import NmtError
from nmt.models.settings import Device, Precision


def choose_device(device: Device) -> torch.device:
    if device == "cuda" and not torch.cuda.is_available():
        raise NmtError("device is cuda, but PyTorch sees no GPU. Use auto or cpu.")
    if device == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))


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


def tune_process() -> None:
    """Settings that hold for the whole process, so commands call this and the library does not."""
    # In bf16, oneDNN compiles a kernel for each shape of matrix product. Its cache should hold an epoch's shapes,
    # and the one that torch keeps in front of it only adds memory.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "3072")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "1")
    # glibc hands large freed blocks back to the kernel, which costs a page fault per 4 kB on reuse.
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 32 << 20)
        libc.mallopt(trim_threshold, 256 << 20)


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
