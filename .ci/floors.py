"""Prints a pin for each run-time dependency and those of sb3 and games, at its floor."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement


def pin(requirement: Requirement) -> str:
    floors = [rule.version for rule in requirement.specifier if rule.operator in (">=", "==")]
    if len(floors) != 1:
        raise SystemExit(f"'{requirement}' needs one lowest version. Add >= in pyproject.toml.")
    return f"{requirement.name}=={floors[0]}"


project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
torch = [line for line in extras["test"] if Requirement(line).name == "torch"]  # SB3 needs it
for line in project["dependencies"] + extras["sb3"] + extras["games"] + torch:
    print(pin(Requirement(line)))
