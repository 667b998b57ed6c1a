"""Compiled code is kept on disk, is never stale, and works where there is no file to read."""

import linecache
import os
import textwrap

import cloudpickle
import pytest

from bandit_agents import JitError, Rules, jit
from helpers import run_python

pytestmark = pytest.mark.slow

AGENT = """
    import numpy as np
    from bandit_agents import Agent, Rules, jit
    import settings

    @jit
    class Mine(Agent):
        extra = {extra}

        def choose(self, least={least}):
            return settings.double(settings.ARM) + self.extra + least + {literal}

    agent = Mine()
    agent.reset(Rules(n_arms=100))
    print(agent.act())
"""
SETTINGS = "ARM = {arm}\ndef double(x):\n    return 2 {sign} x\n"
USUAL = {"extra": 0, "least": 0, "literal": 0, "arm": 3, "sign": "*"}


def run(folder, **changes):
    """The arm that a new process plays, and what the cache then holds."""
    for name, text in {"mine": textwrap.dedent(AGENT), "settings": SETTINGS}.items():
        (folder / f"{name}.py").write_text(text.format(**USUAL | changes))
    cache = folder / "cache"
    printed = run_python("-B", folder / "mine.py", env=os.environ | {"NUMBA_CACHE_DIR": str(cache)})
    return int(printed), {path: path.stat().st_mtime_ns for path in cache.rglob("*.*")}


def test_a_new_number_compiles_nothing_and_an_edit_or_damage_compiles_again(tmp_path):
    arm, kept = run(tmp_path)
    assert arm == 6
    assert run(tmp_path, extra=10, least=20, arm=4) == (38, kept)
    assert run(tmp_path, sign="+")[0] == 5
    assert run(tmp_path, literal=1)[0] == 7
    for path in kept:
        path.write_bytes(path.read_bytes()[:50])
    assert run(tmp_path)[0] == 6


def test_it_works_with_nowhere_to_write_with_the_jit_off_and_from_the_command_line(tmp_path):
    run(tmp_path)
    script = tmp_path / "mine.py"
    for setting in ({"NUMBA_CACHE_DIR": str(script)}, {"NUMBA_DISABLE_JIT": "1"}):
        assert run_python(script, env=os.environ | setting) == "6\n"
    assert run_python("-c", script.read_text(), cwd=tmp_path) == "6\n"


def first_arm(kind):
    agent = kind()
    agent.reset(Rules(n_arms=100))
    return agent.act()


def test_a_file_that_was_edited_after_its_import_is_not_taken_for_the_code(module):
    text = "class Mine(Agent):\n    def choose(self):\n        return {}\n"
    loaded = module(text.format(41))
    decorated = module(f"from bandit_agents import jit\n@jit\n{text.format(42)}", "decorated")
    for one in (loaded, decorated):
        with open(one.__file__, "w") as file:  # noqa: PTH123
            file.write(text.format("2 + 0 * self.rules.n_arms"))
    assert first_arm(decorated.Mine) == 42
    with pytest.raises(JitError, match="reload"):
        first_arm(jit(loaded.Mine))


def run_cell(text, names, monkeypatch):
    """As a notebook does: the text is in `linecache`, and in no file."""
    name = f"<cell {len(linecache.cache)}>"
    monkeypatch.setitem(linecache.cache, name, (len(text), None, text.splitlines(True), name))
    exec(compile(text, name, "exec"), names)


def test_a_notebooks_cells_can_be_run_again_and_sent_to_a_process(tmp_path, monkeypatch):
    names = {"__name__": "__main__"}
    run_cell("from bandit_agents import Agent, jit\ndef best(): return 11", names, monkeypatch)
    run_cell("@jit\nclass Mine(Agent):\n    def choose(self): return best()", names, monkeypatch)
    (tmp_path / "sent").write_bytes(cloudpickle.dumps(names["Mine"]))
    assert first_arm(names["Mine"]) == 11
    run_cell("def best(): return 12", names, monkeypatch)
    assert first_arm(names["Mine"]) == 12
    code = """
        import pickle, bandit_agents
        agent = pickle.load(open("sent", "rb"))()
        agent.reset(bandit_agents.Rules(n_arms=100))
        print(agent.act())
    """
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert run_python("-c", textwrap.dedent(code), cwd=tmp_path, env=environment) == "11\n"


def test_code_with_no_source_is_refused():
    names = {"__name__": "__main__"}
    exec("import bandit_agents as a\nclass Mine(a.Agent):\n def choose(self): return 77", names)
    with pytest.raises(JitError, match="in a file or a notebook"):
        first_arm(jit(names["Mine"]))
