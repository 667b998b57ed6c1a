"""Runs a user's code so that it can neither affect another run nor end the program."""

import contextlib
import functools
import importlib
import os
import threading
from collections.abc import Callable, Iterator
from typing import Any

from bandit_envs.engine import Stream, seed_keys, stream
from bandit_envs.inspection.generators import global_generators_kept, seed_global_generators
from bandit_envs.isolation.copies import explain_read_only
from bandit_envs.isolation.isolated import TURN, Isolated
from bandit_envs.isolation.snapshot import Snapshot

GUARDED: list[int] = []  # the thread that is inside `exits_caught`, once for each level


def is_guarded() -> bool:
    """Whether this thread has the turn, so that no other could take a run's own copy."""
    return threading.get_ident() in GUARDED


class TriedToExit(RuntimeError):
    """A user's code called `sys.exit` or its like."""


def players_key(seed: int) -> int:
    return int(stream(seed_keys([seed]), Stream.PLAYERS_GENERATORS).item())


@contextlib.contextmanager
def isolated(snapshot: Snapshot, seed: int, logging: bool = True) -> Iterator[Isolated]:
    """A fresh copy of `snapshot`, with all its generators and the global ones set by `seed`."""
    with generators_guarded(), own_copy(snapshot, players_key(seed), logging) as own:
        yield own


@contextlib.contextmanager
def generators_guarded() -> Iterator[None]:
    """The half of `isolated` that any number of runs can share."""
    with exits_caught(), global_generators_kept():
        yield


@contextlib.contextmanager
def own_copy(snapshot: Snapshot, key: int, logging: bool) -> Iterator[Isolated]:
    if snapshot.torch_dtype is not None:  # another process would not have the user's setting
        importlib.import_module("torch").set_default_dtype(snapshot.torch_dtype)
    seed_global_generators(key)
    own = snapshot.copy(key, logging)
    try:
        with own:
            yield own
    except ValueError as error:
        explain_read_only(error, bool(snapshot.lent))
        raise


@contextlib.contextmanager
def exits_caught() -> Iterator[None]:
    """Turn each way of leaving Python, except Ctrl-C, into an ordinary error."""
    with TURN:
        real = {name: getattr(os, name) for name in ("_exit", "abort")}
        for name, leave in real.items():
            setattr(os, name, functools.partial(raise_exit, leave, os.getpid()))
        GUARDED.append(threading.get_ident())
        try:
            yield
        except Exception, KeyboardInterrupt:
            raise
        except BaseException as exit:
            error = TriedToExit(f"the code tried to end Python, by {exit!r}. Remove that call.")
            raise error.with_traceback(exit.__traceback__) from None
        finally:
            GUARDED.pop()
            vars(os).update(real)


def raise_exit(leave: Callable[..., None], guarded_process: int, *status: Any) -> None:
    if os.getpid() != guarded_process:  # a forked child, which must be able to end
        leave(*status)
    raise SystemExit(*status)
