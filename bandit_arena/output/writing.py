"""Checks on the folder that results will go to, so that nothing in it is lost."""

import contextlib
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from bandit_arena.output.record import Record
from bandit_envs import checks

LOCK = "experiment.lock"
FORMATS = ("png", "pdf", "svg")
SUFFIXES = (".html", ".csv", ".md", ".tex", *(f".{name}" for name in FORMATS))


def checked_formats(formats: Iterable[str]) -> list[str]:
    """PNG, which the page shows, and then the others that were asked for."""
    names = formats.replace(",", " ").split() if isinstance(formats, str) else formats
    asked = [checks.one_of("format", name.lower().lstrip("."), FORMATS) for name in names]
    return list(dict.fromkeys(["png", *asked]))


def check_empty(folder: Path) -> None:
    """Refuse a folder that holds anything but the debris of an interrupted write."""
    files = [path for path in folder.iterdir() if path.name != LOCK] if folder.exists() else []
    if any(path.suffix != ".partial" for path in files):
        raise FileExistsError(f"{folder} holds other files. Choose a new or empty folder for out.")


def locked(folder: Path) -> contextlib.AbstractContextManager[Any]:
    """Keep other commands out of the folder, from now until the block ends."""
    try:
        return filelock.FileLock(folder / LOCK).acquire(timeout=0)
    except filelock.Timeout:
        raise FileExistsError(
            f"Another command is writing to {folder}. Wait, or choose another folder for out."
        ) from None


def check_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder, suffix=".partial").close()
    except OSError as error:
        raise OSError(
            f"Cannot write to {folder} ({error.strerror}). Choose another for out."
        ) from error


def refuse_to_lose(folder: Path, new: Mapping[str, Record]) -> None:
    """A report may replace another only if it holds all of that one's runs."""
    for path in folder.glob("*results.npz"):
        now = new.get(path.name)
        if now is None or not holds(now, Record.load(path), now.played_in == folder.resolve()):
            raise FileExistsError(
                f"{folder} holds the report of another experiment, or of other data or code. "
                "Choose another folder, or delete that one."
            )


def holds(new: Record, old: Record, resumed: bool) -> bool:
    """If `new` was `resumed` in this folder, an agent's old runs were deleted to replace them."""
    if (old.title, old.game, old.kind) != (new.title, new.game, new.kind):
        return False
    if not np.array_equal(old.rounds, new.rounds):
        return False
    rows = {seed: row for row, seed in enumerate(new.seeds)}
    if not set(old.seeds) <= rows.keys():
        return False
    if resumed:
        return old.runs.keys() <= new.runs.keys() | new.failures.keys()
    if not old.runs.keys() <= new.runs.keys():
        return False
    same_seeds = [rows[seed] for seed in old.seeds]
    for label, before in old.runs.items():
        for name in ("curves", "total_loss"):
            then = getattr(before, name)
            now = getattr(new.runs[label], name)[same_seeds]
            if np.abs(now - then).max() > 1e-7 * np.abs(then).max():  # more than a solver's gap
                return False
    return True


def refuse_to_overwrite(folder: Path, stems: set[str]) -> None:
    """Files with the names of a report's are the user's own, unless its results lie beside them."""
    if not folder.is_dir() or any(folder.glob("*results.npz")):
        return
    for path in sorted(folder.iterdir()):
        if path.stem in stems and path.suffix in SUFFIXES:
            raise FileExistsError(f"The report would overwrite {path}. Choose another folder.")
