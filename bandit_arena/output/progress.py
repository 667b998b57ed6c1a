"""A progress bar that appears only for long work, and leaves nothing behind."""

import contextlib
import html
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

WORTH_A_BAR = 2.0  # seconds after which it appears
Update = Callable[[float, str], None]  # takes the share that is done, and any advice
Status = Callable[[], tuple[float, str]]


@contextlib.contextmanager
def showing_progress(name: str, status: Status) -> Iterator[None]:
    """While the block runs, a thread asks `status` for the share done and for any new advice."""
    if in_notebook():
        bar = notebook_bar
    elif sys.stderr is not None and sys.stderr.isatty():
        bar = terminal_bar
    else:
        yield
        return
    over = threading.Event()

    def follow() -> None:
        if over.wait(WORTH_A_BAR):
            return
        with bar(name) as update:
            while not over.wait(0.2):
                update(*status())

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def in_notebook() -> bool:
    ipython: Any = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


@contextlib.contextmanager
def terminal_bar(name: str) -> Iterator[Update]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True, force_terminal=True)
    with Progress(console=console, transient=True, redirect_stdout=False) as shown:
        task = shown.add_task(name, total=1)

        def update(share: float, advice: str) -> None:
            shown.update(task, completed=share)
            if advice:
                console.print(advice, markup=False, highlight=False)

        yield update


@contextlib.contextmanager
def notebook_bar(name: str) -> Iterator[Update]:
    """IPython replaces a display in place, with no widget to install or to outlive the kernel."""
    from IPython.display import DisplayHandle

    handle = DisplayHandle()
    handle.display({"text/plain": ""}, raw=True)
    kept = ""

    def update(share: float, advice: str) -> None:
        nonlocal kept
        kept = advice or kept
        bar = f'{name} <progress value="{share:.3f}"></progress> {share:.0%} {html.escape(kept)}'
        handle.update({"text/plain": f"{name}: {share:.0%} {kept}", "text/html": bar}, raw=True)

    try:
        yield update
    finally:
        handle.update({"text/plain": ""}, raw=True)
