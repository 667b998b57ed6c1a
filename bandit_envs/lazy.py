"""Imports that wait until they are needed."""

import importlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


def lazy_exports(
    package: str, exports: dict[str, list[str]]
) -> tuple[Callable[[str], Any], list[str]]:
    """Return a package's `__getattr__` and `__all__`, given the names that each module exports."""
    homes = {name: module for module, names in exports.items() for name in names}

    def export(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{package}.{homes[name]}"), name)

    return export, sorted(homes)


@contextmanager
def extra(name: str) -> Iterator[None]:
    """Turn a failed import into the command that installs the extra `name`."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs {error.name}, which comes with the extra '{name}'. "
            f'In your clone of bandit-envs, run: pip install ".[{name}]"',
            name=error.name,
        ) from error
