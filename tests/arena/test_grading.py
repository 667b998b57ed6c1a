"""`grade`: whatever one file does, it costs only its own row."""

import csv
import textwrap

import gymnasium as gym
import psutil
import pytest
from scipy import stats

from bandit_agents import EXP3
from bandit_arena import grade
from helpers import BANDIT, ROOT, regrets

pytestmark = pytest.mark.slow
SEEDS = range(500, 506)
RIGHT = (ROOT / "examples" / "plain_exp3.py").read_text("utf-8")


def choosing(body):
    """A file whose `choose` runs `body`, at line 5."""
    return textwrap.dedent(f"""\
        import ctypes, os, subprocess, sys
        from bandit_agents import Agent
        class Mine(Agent):
            def choose(self):
                {body}
        """)


def hand_in(folder, files):
    for name, source in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(source, "utf-8")
    return folder


def test_each_file_gets_its_own_row_and_the_figures_are_those_of_compare(tmp_path, module):
    expected = {
        "ann/agent.py": (RIGHT, "pass", ""),
        "=stubborn.py": (choosing("return 0"), "failed checks", "Likely cause"),
        "syntax.py": ("def choose(:\n", "syntax error", "line 1"),
        "empty.py": ("", "no agent", "It has: none"),
        "raises.py": (choosing("return 1 / 0"), "error", "ZeroDivisionError"),
        "asks.py": ("input('Your name?')", "error", "asked for input"),
        "exits.py": ("import sys\nsys.exit(0)", "exit", "exit"),
        "vanishes.py": (choosing("os._exit(0)"), "exit", ""),
        "crashes.py": (choosing("ctypes.string_at(0)"), "crash", "line 5"),
        "hoards.py": ("all = [b'x' * 10**7 * (i > -1) for i in range(200)]", "out of memory", ""),
        "lab.ipynb": ("{}", "not Python", ".py"),
    }
    files = {name: source for name, (source, *_) in expected.items()}
    folder = hand_in(tmp_path / "class", files | {"notes.txt": ""})
    marks = grade(folder, seeds=SEEDS, memory=900, timeout=600, out=tmp_path / "marks")
    table = marks.to_frame().set_index("file")
    assert table["status"].to_dict() == {name: status for name, (_, status, _) in expected.items()}
    assert [name for name, (*_, note) in expected.items() if note not in table["note"][name]] == []
    assert marks.passed_over == ["notes.txt"]

    stubborn = module(choosing("return 0")).Mine()
    difference = regrets(stubborn, BANDIT, SEEDS) - regrets(EXP3(), BANDIT, SEEDS)
    interval = stats.ttest_1samp(difference, 0).confidence_interval()
    row = table.loc["=stubborn.py", ["difference", "difference_low", "difference_high"]]
    assert row.tolist() == pytest.approx([difference.mean(), *interval])
    with (tmp_path / "marks" / "marks.csv").open(encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file))["file"] == "'=stubborn.py"
    assert "ann/agent.py" in marks._repr_html_()


def test_the_instructors_check_fails_a_sound_agent_that_is_not_the_one_set(tmp_path):
    bolder = RIGHT.replace("2 * np.log(K) / (K *", "8 * np.log(K) / (1 *")
    folder = hand_in(tmp_path, {"a.py": bolder + "\nclass Mine(PlainEXP3): pass\n"})
    check = f"{ROOT / 'examples' / 'labs' / 'lab_checks.py'}:check_exp3"
    (row,) = grade(folder, check=check, seeds=2, timeout=600).to_frame().itertuples()
    assert row.status == "failed checks"
    assert "check_exp3" in row.checks_failed
    assert "should set self.eta" in row.note
    with pytest.raises(ValueError, match="check_exp3"):
        grade(folder, check=check.replace("exp3", "epx3"))


def test_an_endless_loop_is_ended_with_all_that_it_started(tmp_path):
    source = f"""\
        import pathlib, subprocess, sys
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        pathlib.Path({str(tmp_path / "pid")!r}).write_text(str(child.pid))
        while True: pass
        """
    folder = hand_in(tmp_path / "class", {"loop.py": textwrap.dedent(source)})
    mark = grade(folder, seeds=2, timeout=3).marks["loop.py"]
    assert (mark["status"], mark["note"]) == (
        "timeout",
        "It was still running after 3 s, at line 4.",
    )
    child = int((tmp_path / "pid").read_text())
    assert not psutil.pid_exists(child) or psutil.Process(child).status() == psutil.STATUS_ZOMBIE


def test_the_command_resumes_and_marks_only_what_is_new_or_changed(arena, tmp_path):
    def counting(name):
        return f"print({name!r}, file=open({str(tmp_path / 'log')!r}, 'a'), flush=True)\n"

    command = "grade", "class", "--seeds", "500-503", "--out", "marks"
    hand_in(tmp_path / "class", {"a.py": counting("a"), "b.py": counting("b")})
    assert "Reused" not in arena(*command)[1]
    hand_in(tmp_path / "class", {"b.py": counting("b2"), "c.py": counting("c")})
    assert "Reused 1 of 3 marks" in arena(*command)[1]
    assert sorted((tmp_path / "log").read_text().split()) == ["a", "b", "b2", "c"]

    before = (tmp_path / "marks" / "marks.csv").read_bytes()
    with pytest.raises(FileExistsError, match="another game"):
        grade("class", gym.make(BANDIT, horizon=7), seeds=range(500, 504), out="marks")
    assert (tmp_path / "marks" / "marks.csv").read_bytes() == before


def test_bad_settings_are_refused_before_any_file_runs(tmp_path):
    with pytest.raises(ValueError, match=r"no \.py file"):
        grade(tmp_path)
    with pytest.raises(NotADirectoryError):
        grade(tmp_path / "missing")
    hand_in(tmp_path, {"a.py": ""})
    with pytest.raises(ValueError, match="interval"):
        grade(tmp_path, seeds=1)
    with pytest.raises(FileExistsError):
        grade(tmp_path, out=tmp_path)
