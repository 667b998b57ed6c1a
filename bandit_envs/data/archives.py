"""Files of our own: NumPy archives with facts, which an interruption cannot leave half done."""

import io
import json
import os
import shutil
import uuid
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np


def write_atomically(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            if path.exists():
                shutil.copymode(path, partial)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def save_arrays(
    path: Path, facts: dict[str, Any], arrays: dict[str, Any], compressed: bool = False
) -> None:
    """Write NumPy's .npz, with `facts` beside the arrays as facts.json."""
    buffer = io.BytesIO()
    method = zipfile.ZIP_DEFLATED if compressed else zipfile.ZIP_STORED
    with zipfile.ZipFile(buffer, "w", method, compresslevel=1) as archive:  # NumPy's 6 is slow
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)
        archive.writestr("facts.json", json.dumps(facts, indent=1))
    write_atomically(path.expanduser().resolve(), buffer.getvalue())  # a link stays a link


def load_arrays(
    path: Path, what: str = "a file of bandit-arena results"
) -> tuple[dict[str, Any], dict[str, Any]]:
    file = io.BytesIO(path.expanduser().read_bytes())
    try:
        with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            arrays: dict[str, Any] = dict(archive)
        return json.loads(arrays.pop("facts.json")), arrays
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError, RuntimeError, zlib.error) as error:
        raise ValueError(f"{path} is damaged, or is not {what}.") from error
