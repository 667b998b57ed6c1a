"""Turns an array, a DataFrame or a file into named columns of numbers."""

import contextlib
import dataclasses
import os
from pathlib import Path
from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.data import doubts
from bandit_envs.data.files.opening import open_file
from bandit_envs.data.numbers import Numbers, from_array
from bandit_envs.data.reading import Request


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def load(source: Any, request: Request) -> Numbers:
    """The numbers, each finite or else NaN for a gap."""
    is_file = is_path(source)
    name = Path(source).name if is_file else ""
    try:
        table = numbers_in(
            open_file(Path(source).expanduser(), request) if is_file else source, request
        )
    except ValueError as error:
        raise ValueError(f"{name}: {error}" if name else str(error)) from error.__cause__
    table = dataclasses.replace(table, source=name)
    values = table.values
    for code in request.missing_codes:
        with contextlib.suppress(ValueError):  # a word, which never was a number
            values[values == float(code)] = np.nan
    if max(map(abs, table.range)) > checks.LARGEST:
        table.refuse(
            np.abs(values) > checks.LARGEST,
            "but every cell needs a finite number. Mend it, or if it stands for no value, name it "
            "in missing_codes=[...].",
        )
    if request.check and not table.bare:
        doubts.refuse_summary_row(table)
        doubts.refuse_codes(table, request)
    if request.names is None:
        return table
    if len(request.names) != values.shape[1]:
        raise table.error(f"There are {values.shape[1]} columns but {len(request.names)} names.")
    return dataclasses.replace(table, names=tuple(map(str, request.names)))


def numbers_in(source: Any, request: Request) -> Numbers:
    source = source.to_frame() if hasattr(source, "to_frame") else source
    if not hasattr(source, "columns") and request.long is None:
        return from_array(source, request)
    import pandas as pd  # which is slow to import

    from bandit_envs.data.grids.grid import Grid, from_frame
    from bandit_envs.data.grids.selecting import from_grid

    if not isinstance(source, Grid):
        source = from_frame(source if hasattr(source, "columns") else pd.DataFrame(source), request)
    return from_grid(source, request)
