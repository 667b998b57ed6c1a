"""Checks on the folder that results will go to."""

import tempfile
from pathlib import Path

LOCK = "experiment.lock"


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
