"""What a new process pays in time and memory."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import short

ARENA = [str(Path(sys.executable).with_name("bandit-arena"))]
FIRST_STEP = "import gymnasium as g, bandit_envs; e = g.make('{}'); e.reset(); e.step({})"
LONG_RUN = """
import gymnasium as gym, bandit_agents, bandit_arena
env = gym.make("{id}", horizon={horizon}, **{keywords})
bandit_arena.compare([bandit_agents.{agent}()], gym.make("{id}"), seeds={seeds})
print(flush=True)
bandit_arena.compare([bandit_agents.{agent}()], env, seeds={seeds})
print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024)
"""


def startup():
    yield "command", "the very first time, s", "once compiled, s"
    commands = {
        "import, make and step AdversarialBandit-v0": [
            sys.executable,
            "-c",
            FIRST_STEP.format("AdversarialBandit-v0", 0),
        ],
        "import, make and step OnlineConvex-v0": [
            sys.executable,
            "-c",
            FIRST_STEP.format("OnlineConvex-v0", [0, 0]),
        ],
        "`bandit-arena --help`": [*ARENA, "--help"],
        "`bandit-arena demo`": [*ARENA, "demo"],
        "`bench()` alone": [sys.executable, "-c", "import bandit_arena as a; a.bench()"],
        "`bandit-arena bench`, with its report": [*ARENA, "bench"],
    }
    for name, command in commands.items():
        with tempfile.TemporaryDirectory() as folder:

            def work(command=command, folder=folder):
                environment = os.environ | {"NUMBA_CACHE_DIR": folder}
                start = time.perf_counter()
                subprocess.run(
                    command, env=environment, cwd=folder, check=True, capture_output=True
                )
                return time.perf_counter() - start

            yield (
                name,
                short(work()),
                short(min(work() for _ in range(1 if "bench" in name else 3))),
            )

    code = LONG_RUN.format(
        id="AdversarialBandit-v0", agent="EXP3", horizon=10**9, seeds=256, keywords={}
    )
    with subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        process.stdout.readline()
        time.sleep(1)
        start = time.perf_counter()
        process.send_signal(signal.SIGINT)
        process.wait()
        yield "from Ctrl-C to the end of a long run", "-", short(time.perf_counter() - start)


def memory():
    """Linux only. getrusage would report the peak of this process, which a child inherits."""
    yield "run", "peak MB at T = 10^5", "at T = 10^7"
    runs = {
        "EXP3": ("AdversarialBandit-v0", "EXP3", {}),
        "BGD": ("ConvexBandit-v0", "BGD", {}),
        "EXP3, a delay of 1,000": ("AdversarialBandit-v0", "EXP3", {"delay": 1000}),
        "EXP3, a delay of 100,000": ("AdversarialBandit-v0", "EXP3", {"delay": 100_000}),
    }
    for name, (id, agent, keywords) in runs.items():
        codes = (
            LONG_RUN.format(id=id, agent=agent, horizon=horizon, seeds=4, keywords=keywords)
            for horizon in (10, 10**5, 10**7)
        )
        peaks = [float(subprocess.check_output([sys.executable, "-c", code])) for code in codes]
        yield f"{name}, 4 seeds", *map(short, peaks[1:])  # the first may have had to compile
