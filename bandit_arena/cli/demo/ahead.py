"""Numba compiles on one core, so the very first demo lets a second process take a share."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator

from bandit_envs.engine.compiler import cache_folder

CONVEX_GAME = """
from bandit_agents import BGD, Uniform
from bandit_arena import compare
compare([BGD(), Uniform()], "ConvexBandit-v0", seeds=2, workers=1)
"""


@contextlib.contextmanager
def compiling_ahead() -> Iterator[None]:
    """Compile the convex game meanwhile, if the cache is new."""
    if cache_folder().exists() or os.process_cpu_count() == 1:
        yield
        return
    command = [sys.executable, "-P", "-c", CONVEX_GAME]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as helper:
        try:
            yield
        finally:
            helper.kill()
