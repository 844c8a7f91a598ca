"""Prints pip constraints that pin each dependency of the product to the lowest version that pyproject.toml allows."""

import tomllib
from pathlib import Path

if __name__ == "__main__":
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    for requirement in [*project["dependencies"], *extras["hub"], *extras["export"], *extras["serve"]]:
        name, lowest = requirement.split(">=")
        print(f"{name.partition('[')[0]}=={lowest}")
