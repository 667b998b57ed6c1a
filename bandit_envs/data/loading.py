"""Turns an array, a DataFrame or a file into named columns of finite numbers."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.data.sources import Numbers, Reading, from_array


def load(source: Any, **options: Any) -> Numbers:
    reading = checks.construct(Reading, options)
    if isinstance(source, str | os.PathLike):
        from bandit_envs.data.files import read_file  # pandas is slow to import

        table = read_file(Path(source).expanduser(), reading)
    elif hasattr(source, "columns"):
        from bandit_envs.data.frames import from_frame

        table = from_frame(source, reading)
    else:
        table = from_array(source, reading)
    table.refuse(
        ~(np.abs(table.values) <= checks.LARGEST),
        "but every cell needs a finite number. Fill it in, or drop the column with ignore=[...].",
    )
    if reading.names is None:
        return table
    if len(reading.names) != table.values.shape[1]:
        raise ValueError(
            f"There are {table.values.shape[1]} columns but {len(reading.names)} names."
        )
    return replace(table, names=tuple(map(str, reading.names)))
