"""Checks that every dependency has a wheel for this Python and this machine.

`make` runs it before installing anything. It must therefore import nothing that needs installing, and be readable by an
older Python.
"""

import platform
import sys

OLDEST_PYTHON, NEWEST_PYTHON = (3, 11), (3, 14)  # as `requires-python` in pyproject.toml
MACHINES = {"Linux": ("x86_64", "aarch64"), "Darwin": ("arm64",), "Windows": ("AMD64",)}
OLDEST_MACOS = 14


def obstacle(python: "tuple[int, int]", system: str, machine: str, macos_version: str = "") -> "str | None":
    """Returns why the project cannot be installed with this Python on this machine, if it cannot."""
    if not OLDEST_PYTHON <= python <= NEWEST_PYTHON:
        oldest, newest, found = (f"{major}.{minor}" for major, minor in (OLDEST_PYTHON, NEWEST_PYTHON, python))
        return f"nmt needs Python {oldest} to {newest}, and this is {found}. Name another: make PYTHON=python{newest}"
    old_macos = system == "Darwin" and int(macos_version.partition(".")[0]) < OLDEST_MACOS
    if old_macos or machine not in MACHINES.get(system, ()):
        found = f"macOS {macos_version}" if system == "Darwin" else system
        return (
            f"PyTorch has no build for {found} on {machine}. nmt needs Linux on x86-64 or 64-bit Arm, "
            f"macOS {OLDEST_MACOS} or later with a Python for Apple silicon, or Windows on x86-64."
        )
    return None


if __name__ == "__main__":
    sys.exit(obstacle(sys.version_info[:2], platform.system(), platform.machine(), platform.mac_ver()[0]))
