import math
import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest
from scipy import stats

import naive
from bandit_envs.engine import maths, randomness, standalone
from bandit_envs.inspection.fingerprint import fingerprint
from helpers import run_python, script

RNG = np.random.default_rng(0)


def test_exp_log_and_circle_match_libm():
    exp, log, circle = map(standalone, (maths.exp, maths.log, maths.circle))
    for x in RNG.uniform(-708, 709, 2000):
        assert exp(x) == pytest.approx(math.exp(x), rel=1e-15, abs=0)
    for x in [*np.exp(RNG.uniform(-700, 700, 2000)), *RNG.uniform(0.5, 2, 2000)]:
        assert log(x) == pytest.approx(math.log(x), rel=1e-15, abs=0)
    for turn in [0.0, 1.0, *RNG.random(2000)]:
        angle = 2 * math.pi * (turn - 0.5)
        assert circle(turn) == pytest.approx((math.cos(angle), math.sin(angle)), abs=3e-15)
    assert (exp(0.0), exp(-709.0), exp(-1e300), exp(-math.inf), log(1.0)) == (1, 0, 0, 0, 0)


def test_the_generator_is_splitmix64():
    published = [6457827717110365317, 3203168211198807973, 9817491932198370423]  # seed 1234567
    keys = np.full(3, 1234567, np.uint64)
    assert randomness.derive(keys, np.arange(1, 4)).tolist() == published
    assert [naive.bits(1234567, i) for i in (1, 2, 3)] == published


def test_normals_are_normal_and_uncorrelated_across_seeds_and_slots():
    out = np.empty((7, 20_000))
    standalone(randomness.draw_normals)(randomness.seed_keys(range(20_000)), 3, out)
    assert stats.kstest(out.ravel(), "norm").pvalue > 1e-3
    correlations = np.corrcoef(np.vstack([out[:, 1:], out[:1, :-1]]))
    assert np.abs(correlations - np.eye(8)).max() < 4.5 / math.sqrt(20_000)


def test_a_gamma_that_is_sure_without_a_log_is_one_that_the_full_test_accepts():
    sure, full = map(standalone, (randomness.sure_gamma, randomness.try_gamma))
    shapes = 10 ** RNG.uniform(0, 9, 20_000)
    normals = RNG.normal(size=20_000) * 10 ** RNG.uniform(-3, 0.5, 20_000)
    edges = normals**4 / (108 * (shapes - 1 / 3))
    chances = np.minimum(edges * 10 ** RNG.uniform(-0.2, 0.5, 20_000), 0.999)
    cases = [case for case in zip(shapes, normals, chances, strict=True) if sure(*case) > 0]
    assert len(cases) > 1000
    for shape, normal, chance in cases:
        assert full(shape, normal, -math.log1p(-chance)) == sure(shape, normal, chance)


@pytest.mark.slow
def test_threads_that_start_together_compile_a_stage_once(tmp_path):
    code = """if True:
        import concurrent.futures, numpy as np
        from bandit_envs.engine import Program, Stage, compiler
        from bandit_envs.regret.arms import Totals, add_losses
        from bandit_envs.core import Losses
        drafts, publish = [], compiler.published
        compiler.published = lambda work, home: drafts.append(home) or publish(work, home)
        def play(_):
            Program([Stage(add_losses, Losses.empty(2, 2), Totals(np.zeros((2, 2))))]).run(0, 1)
        list(concurrent.futures.ThreadPoolExecutor(4).map(play, range(4)))
        print(len(drafts), len(set(drafts)))
    """
    printed = run_python("-c", code, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)})
    assert printed.split() == ["2", "2"]  # the stage and the loop


@pytest.mark.slow
def test_the_cache_is_reused_but_never_after_an_edit_in_another_file(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def run(**edit):
        printed = float(run_python(*script(tmp_path, **edit), env=environment))
        return printed, {path: path.stat().st_mtime_ns for path in tmp_path.glob("cache/**/*.nbc")}

    first = run()
    assert (first[0], len(first[1])) == (33, 2)
    assert run() == first
    assert (run(size=20)[0], run(sign="-")[0]) == (63, 27)
    for path in first[1]:
        path.write_bytes(path.read_bytes()[:100])
    assert run()[0] == 33


@pytest.mark.slow
def test_processes_that_start_together_share_an_empty_cache(tmp_path):
    environment, command = (
        os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")},
        script(tmp_path),
    )
    processes = [
        subprocess.Popen([sys.executable, *command], env=environment, stdout=subprocess.PIPE)
        for _ in range(3)
    ]
    assert [float(process.communicate()[0]) for process in processes] == [33] * 3
    assert float(run_python(*command, env=environment)) == 33


def test_kernels_run_with_nowhere_to_write(tmp_path):
    (tmp_path / "file").touch()
    nowhere = dict.fromkeys(
        ["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(tmp_path / "file" / "below")
    )
    assert float(run_python("-W", "error", *script(tmp_path), env=os.environ | nowhere)) == 33


EVERY_AGENT = """
import gymnasium as gym
from bandit_agents import AGENTS
from bandit_arena import compare
from bandit_arena.experiments.homes import home_id
for name, kind in AGENTS.items():
    env = gym.make(home_id(kind()), horizon=15)
    print(*compare([kind()], env, seeds=2).regret[name])
"""


@pytest.mark.slow
def test_every_agent_gives_the_same_numbers_with_the_jit_off():
    on, off = (
        run_python("-W", "error", "-c", EVERY_AGENT, env=os.environ | {"NUMBA_DISABLE_JIT": flag})
        for flag in "01"
    )
    np.testing.assert_allclose(
        np.array(off.split(), float), np.array(on.split(), float), atol=1e-12
    )


def test_a_fingerprint_follows_helpers_and_constants_but_not_comments():
    def digest(source):
        module = {"__name__": "student"}
        exec(textwrap.dedent(source), module)
        return fingerprint(module["Mine"])

    source = """
        RATES = {"fast": 2}
        def helper(x): return x + RATES["fast"]
        class Mine:
            def choose(self): return [helper(i) for i in (1, 2)]
    """
    assert digest(source) == digest(source + "    # a remark\n")
    edits = [
        source.replace(old, new)
        for old, new in [(": 2", ": 3"), ("x +", "x -"), ("(1, 2)", "(1, 3)")]
    ]
    assert len({digest(one) for one in [source, *edits]}) == 4


def test_importing_the_games_only_registers_them():
    heavy = "{'numba', 'scipy', 'pandas', 'matplotlib', 'torch', 'bandit_agents', 'bandit_arena'}"
    assert (
        run_python("-c", f"import sys, bandit_envs; print({heavy} & set(sys.modules))") == "set()\n"
    )


@pytest.mark.slow
def test_a_fingerprint_sees_methods_submodules_late_imports_and_library_objects(tmp_path):
    (tmp_path / "kit").mkdir()
    files = {
        "kit/__init__.py": "",
        "kit/util.py": "def arm(): return 1",
        "late.py": "ARM = 2",
        "main.py": """
            import kit.util, scipy.stats
            from bandit_envs.inspection.fingerprint import fingerprint
            class Simulator:
                def __init__(self): self.coin = scipy.stats.bernoulli(0.3)
                def losses(self):
                    import late
                    return kit.util.arm() + late.ARM + 4
            print(fingerprint(Simulator().losses))
        """,
    }

    def digest(old="", new=""):
        for name, text in files.items():
            (tmp_path / name).write_text(textwrap.dedent(text).replace(old, new))
        return run_python("-B", tmp_path / "main.py")

    assert digest() == digest()
    assert len({digest(), *(digest(old, "5") for old in "1234")}) == 5
