"""What the commands print, and where they write."""

import contextlib
import itertools
import shlex
import shutil
import sys
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

import pandas as pd

from bandit_arena.output import tables
from bandit_arena.output.record import reuse_of
from bandit_arena.output.results import Results
from bandit_envs.adversaries.base import Adversary
from bandit_envs.adversaries.recorded.base import Recorded
from bandit_envs.text import inert

HOME = Path("bandit-results")
INTERRUPTED = 130  # the exit status that shells give to Ctrl-C


@contextlib.contextmanager
def folder_for(name: str, out: Path | None, resumes: bool = True) -> Iterator[Path]:
    """`out` or a new folder, made before any work, so that finished runs always have a home."""
    try:
        folder = out or new_folder(name)
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        error.add_note("Results cannot be written there. Pass --out with a folder that can be.")
        raise
    try:
        yield folder
    except BaseException as error:
        has_work = any(folder.rglob("*.npz")) or any(folder.glob("marks/*.json"))
        if has_work and resumes and not isinstance(error, FileExistsError):
            cause = "Interrupted" if isinstance(error, KeyboardInterrupt) else "Stopped"
            again = command_line() if out else command_line("--out", str(folder))
            print(f"{cause}. Finished runs are kept. To resume:\n{again}", file=sys.stderr)
        elif out is None and not has_work:
            shutil.rmtree(folder)
            with contextlib.suppress(OSError):  # it holds other results
                HOME.rmdir()
        if isinstance(error, KeyboardInterrupt):
            sys.exit(INTERRUPTED)
        raise


def new_folder(name: str) -> Path:
    """A folder that holds nothing yet, so that no earlier result is overwritten."""
    HOME.mkdir(exist_ok=True)
    for number in itertools.count(1):
        try:
            (HOME / f"{name}-{number}").mkdir()
        except FileExistsError:
            continue
        break
    return HOME / f"{name}-{number}"


def command_line(*more: str) -> str:
    return shlex.join(["bandit-arena", *sys.argv[1:], *more])


def say(text: str) -> None:
    print(inert(text, keep="\n"))


def table_text(table: pd.DataFrame, title: str) -> str:
    return f"{title}\n\n{tables.to_text(table)}"


def results_text(results: Results, adversary: Adversary) -> str:
    table = results.summary().drop(columns=["kind", "seeds", "comparator_gap"])
    lines = [table_text(table.reset_index(), f"{results.title}\n{results.evidence}")]
    runs = next(iter(results.runs.values()))
    if isinstance(adversary, Recorded) and runs.comparator:
        if adversary.has_sleepers:
            lines.append("\nRegret is against each expert on the rounds when it was awake.")
            return "\n".join([*lines, *reuse_of([results])])
        best = runs.total_loss[0] - runs.curves[0, -1]  # every seed has the same comparator
        total = f"Its total loss is {best:.9g}"
        if runs.gap[0]:
            total += f", with a proved gap of {runs.gap[0]:.1e}"
        lines += [f"\nBest in hindsight: {inert(runs.comparator)}", f"{total}."]
    return "\n".join([*lines, *reuse_of([results])])


def conclude(
    report: Callable[[Path, str], Path],
    played: Collection[Results],
    folder: Path,
    text: str,
    formats: str,
) -> bool:
    """Write the report before anything is printed. Return whether every agent finished."""
    for results in played:
        results.command = command_line()
    page = report(folder, formats)
    say(text)
    say(f"\nOpen {page}. The figures, the tables (CSV too) and the results are beside it.")
    return not any(results.failures for results in played)
