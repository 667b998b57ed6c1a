"""Writing that an interruption cannot leave half done."""

import io
import json
import os
import tempfile
import uuid
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

LOCK = "experiment.lock"


def write_atomically(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def check_empty(folder: Path) -> None:
    """Refuse a folder that holds anything but the debris of an interrupted write."""
    files = [path for path in folder.iterdir() if path.name != LOCK] if folder.exists() else []
    if any(path.suffix != ".partial" for path in files):
        raise FileExistsError(f"{folder} holds other files. Choose a new or empty folder for out.")


def check_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder, suffix=".partial").close()
    except OSError as error:
        raise OSError(
            f"Cannot write to {folder} ({error.strerror}). Choose another for out."
        ) from error


def save_arrays(path: Path, facts: dict[str, Any], arrays: dict[str, Any]) -> None:
    """Write NumPy's .npz, with `facts` beside the arrays as facts.json."""
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    with zipfile.ZipFile(buffer, "a") as archive:
        archive.writestr("facts.json", json.dumps(facts, indent=1))
    write_atomically(path, buffer.getvalue())


def load_arrays(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            arrays: dict[str, Any] = dict(archive)
        return json.loads(arrays.pop("facts.json")), arrays
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError, NotImplementedError) as error:
        raise ValueError(f"{path} is damaged, or is not a file of bandit-arena results.") from error
