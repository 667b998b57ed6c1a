"""Tells a user's own code from that of an installed library."""

import functools
import sys
import sysconfig
from pathlib import Path

OUR_PACKAGES = ("bandit_envs", "bandit_agents", "bandit_arena")


def package_of(module: str | None) -> str:
    return (module or "").partition(".")[0]


def is_library(module: str | None) -> bool:
    """Whether the module of this name came with Python, or was installed into it."""
    path = getattr(sys.modules.get(module or ""), "__file__", None)
    if isinstance(path, str):
        return is_library_file(path)
    return module in sys.builtin_module_names


def is_resource(item: object) -> bool:
    """Whether it is a library's handle on something outside, such as a file or a progress bar."""
    return hasattr(type(item), "__del__") and is_library(type(item).__module__)


@functools.cache
def is_library_file(name: str) -> bool:
    path = Path(name)
    if name.startswith("<frozen") or path.is_relative_to(sysconfig.get_path("stdlib")):
        return True
    if {"site-packages", "dist-packages"} & set(path.parts):
        return True
    # `pip install --target` fills a folder of any name. The first entry is the script's own.
    return any(path.is_relative_to(folder) and holds_packages(folder) for folder in sys.path[1:])


@functools.cache
def holds_packages(folder: str) -> bool:
    return Path(folder).resolve() != Path.cwd() and any(Path(folder).glob("*.dist-info"))
