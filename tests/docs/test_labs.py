"""The labs run in a Jupyter kernel, and each typical slip in a solution gets its own hint."""

import contextlib
import importlib
import re

import jupytext
import nbclient
import nbformat
import numpy as np
import pytest

from bandit_arena import grade
from helpers import BANDIT, CONVEX, EXPERTS, ROOT, run_python

LABS = ROOT / "examples" / "labs"
NAMES = sorted(path.stem for path in LABS.glob("lab[0-9]*.py"))
HANDED_IN = {
    "lab1": (EXPERTS, "check_eg"),
    "lab2": (BANDIT, "check_exp3"),
    "lab3": (CONVEX, "check_bgd"),
    "lab6": (EXPERTS, "check_regret_matching"),
}

ONE_POINT = "len(u) / delta * loss * u"
PROJECTED = "v if length <= 1 - alpha else v * (1 - alpha) / length"
BGD_ESTIMATE = "len(self.v) / self.delta * feedback.loss * self.u"
BGD_SHRINKS = "self.v *= (1 - self.delta) / length"
REWARD = "losses[arm] - (np.min(totals + losses) - np.min(totals))"
PAID = "table[np.arange(len(arms)), arms].sum()"
GAP = "(x @ A).max() - (A @ y).min()"
DRAW = "self.rng.choice(len(w), p=self.probabilities)"
# For each exercise: a piece of its solution, what a student writes in its place, and the hint.
SLIPS = {
    "leader": [
        ("np.argmin(totals)", "totals.min()", "Return its index"),
        ("argmin", "argmax", "least loss"),
        ("np.argmin(totals)", "np.flatnonzero(totals == min(totals))[-1]", "Break ties"),
        ("np.argmin(totals)", "np.argmin(totals) + 1", "count from 0"),
        ("return ", "", "return statement"),
    ],
    "exponential_weights": [
        ("-eta * (totals - totals.min())", "eta * (totals - totals.max())", "sign"),
        ("-eta * ", "-", "eta is missing"),
        ("-eta * ", "-1 / eta * ", "do not divide"),
        (" / weights.sum()", "", "Divide the weights"),
        ("return weights / weights.sum()", "return np.exp(-eta * totals)", "must sum to 1"),
        (" - totals.min()", "", "Subtract the least total before"),
        ("totals.min()", "totals.max()", "Subtracting the largest"),
        ("totals.min()", "totals[0]", "The first total"),
        ("weights = ", "totals -= totals.min(); weights = ", "changed its argument"),
    ],
    "MyEG": [
        ("+= feedback", "-= feedback", "sign"),
        ("+= feedback", "= feedback", "with +="),
        (" += feedback.losses", "[feedback.action] += feedback.loss", "feedback.losses"),
        ("8 * ", "2 * ", "should set self.eta"),
        (DRAW, "w.argmax()", "likeliest arm"),
        (DRAW, "self.rng.choice(len(w))", "do not follow"),
        ("self.rng", "np.random", "two different runs"),
        ("self.probabilities", "self.p", "Keep the distribution"),
        ("np.zeros(d)", "np.arange(float(d))", "start uniform"),
    ],
    "estimate": [
        (" / p[arm]", "", "rare arms look too good"),
        (" / p[arm]", " * p[arm]", "do not multiply"),
        (" / p[arm]", " * len(p)", "not by 1/d"),
        ("loss / ", "(1 - loss) / ", "is the gain"),
        ("return guess", "return loss / p", "The others get 0"),
        ("= loss", "= -loss", "not a reward"),
        ("np.zeros(len(p))", "np.zeros(3)", "not always three"),
        ("return guess", "return guess[arm]", "whole vector"),
    ],
    "MyEXP3": [
        (" / self.probabilities[arm]", "", "rare arms look too good"),
        ("feedback.loss /", "(1 - feedback.loss) /", "is the gain"),
        ("+= feedback", "-= feedback", "not a reward"),
        ("(d * self.rules.horizon)", "self.rules.horizon", "should set self.eta"),
    ],
    "one_point_estimate": [
        ("len(u)", "1", "The factor d"),
        (ONE_POINT, "u / delta", "both missing"),
        (" * loss", "", "The loss is missing"),
        (" / delta", "", "Divide by delta"),
        ("len(u)", "2", "not always 2"),
        ("len(u)", "-len(u)", "points uphill"),
    ],
    "project": [
        (PROJECTED, "v / max(1, length)", "own edge"),
        (PROJECTED, "(1 - alpha) * v / max(1, length)", "must stay"),
        (PROJECTED, "v * (1 - alpha) / length", "only if it lies outside"),
        ("<= 1 - alpha", "<= 1", "once its length passes"),
        (PROJECTED, "v.clip(alpha - 1, 1 - alpha)", "onto a box"),
        (PROJECTED, "v", "projection is missing"),
    ],
    "MyBGD": [
        (BGD_ESTIMATE, "feedback.loss * self.u / self.delta", "The factor d"),
        ("self.v - self.eta", "self.v + self.eta", "points uphill"),
        ("self.v - self.eta", "feedback.action - self.eta", "Step from v"),
        (BGD_SHRINKS, "pass", "projection is missing"),
        ("u / np.linalg.norm(u)", "u", "length 1"),
        ("self.rng.normal(", "self.rng.random(", "every way alike"),
        ("self.rng.normal(", "self.rng.uniform(-1, 1, ", "towards the corners"),
        ("self.delta / (d * np.sqrt(T))", "d / self.delta * np.sqrt(T)", "should set self.eta"),
        ("min(1, ", "min(9, ", "should set self.delta"),
        ("self.rng", "np.random", "two different runs"),
        ("np.zeros(d)", "np.zeros(2)", "should set self.v"),
    ],
    "arm_statistics": [
        ("pulls / horizon", "pulls", "by the horizon."),
        ("pulls / horizon", "pulls / len(arms)", "not by the rounds so far"),
        ("(sums + 0.5) / (pulls + 1)", "sums / pulls.clip(1)", "Smooth"),
    ],
    "adversarys_reward": [
        (REWARD, "losses[arm]", "causes no regret"),
        (REWARD, "losses[arm] - min(losses)", "best arm in total"),
        (REWARD, "losses[arm] - losses[np.argmin(totals)]", "can change in this round"),
        (REWARD, f"-({REWARD})", "wants regret"),
    ],
    "last_years_change": [
        ("past[-12] - past[-13]", "past[-13] - past[-14]", "a year before it"),
        ("past[-12] - past[-13]", "past[-11] - past[-12]", "led into the month"),
        ("past[-12] - past[-13]", "past[-13] - past[-12]", "do not subtract"),
    ],
    "regret": [
        ("sum(axis=0).min()", "min(axis=1).sum()", "best single column"),
        ("axis=0", "axis=1", "axis 0"),
        (".min()", ".max()", "not the most"),
        (f"{PAID} -", f"-{PAID} +", "your loss minus"),
        (f"{PAID} - table.sum(axis=0).min()", f"max({PAID} - min(sum(table)), 0)", "clamp"),
    ],
    "gradient": [
        ("2 * ", "", "factor 2"),
        ("p @ x - y", "y - p @ x", "forecast minus y"),
        (") * x", ")", "chain rule"),
        ("p @ x", "x", "each expert's own"),
    ],
    "gap": [
        (GAP, "max(A @ x) - min(y @ A)", "mixes the rows"),
        (GAP, "max(A @ y) - min(x @ A)", "replies with a min"),
        ("(x @ A).max()", "x @ A @ y", "gain alone"),
        (GAP, f"-({GAP})", "never negative"),
    ],
    "MyMatcher": [
        ("+= self", "-= self", "what you paid"),
        ("+= self", "= self", "with +="),
        (DRAW, "w.argmax()", "likeliest arm"),
    ],
}


def exercise(name):
    """The code of an exercise's solution, and the call that checks it."""
    for lab in NAMES:
        notebook = jupytext.read(LABS / f"{lab}.py")
        for cell in notebook.cells:
            solution = re.search(rf"^(def|class) {name}\(.*END SOLUTION", cell.source, re.M | re.S)
            if solution:
                call = re.search(
                    rf"lab_checks.\w+\({name}\)", (LABS / f"{lab}.py").read_text("utf-8")
                )
                return solution[0], call[0]
    raise LookupError(name)


@pytest.fixture
def checks(monkeypatch):
    monkeypatch.syspath_prepend(LABS)
    return importlib.import_module("lab_checks")


def attempt(solution, call, checks):
    exec(f"from bandit_agents import Agent\n{solution}\n{call}", {"np": np, "lab_checks": checks})


@pytest.mark.parametrize("name", SLIPS)
def test_a_solution_is_correct_and_each_slip_in_it_gets_its_hint(name, checks, capsys):
    solution, call = exercise(name)
    attempt(solution, call, checks)
    assert capsys.readouterr().out.startswith("Correct")
    for right, wrong, hint in SLIPS[name]:
        assert right in solution
        with pytest.raises(checks.NotYet, match=re.escape(hint)):
            attempt(solution.replace(right, wrong), call, checks)


def test_every_hint_has_a_slip_above(checks, monkeypatch):
    hints = set()
    monkeypatch.setattr(checks, "check", lambda *arguments: hints.update(arguments[-1]))
    monkeypatch.setattr(checks, "judge", lambda *arguments: hints.update(arguments[-1]))
    for name in SLIPS:
        attempt(*exercise(name), checks)
    tried = [hint for slips in SLIPS.values() for *_, hint in slips]
    assert len(hints) > 50
    assert [hint for hint in hints if not any(one in hint for one in tried)] == []


@pytest.fixture(scope="module")
def notebooks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebooks")
    run_python(LABS / "build.py", folder)
    return folder


@contextlib.contextmanager
def in_a_kernel(notebook, folder):
    """Gives a function that runs cells in order, and returns the first error's output, if any."""
    client = nbclient.NotebookClient(notebook, allow_errors=True, kernel_name="python3")

    def run(start=0):
        for i, cell in list(enumerate(notebook.cells))[start:]:
            client.execute_cell(cell, i)
            for output in cell.get("outputs", ()):
                if output.output_type == "error":
                    return output
        return None

    with client.setup_kernel(cwd=folder):
        yield run


@pytest.mark.parametrize("lab", NAMES)
@pytest.mark.slow
def test_a_lab_runs_unsolved_wrongly_solved_and_solved(lab, notebooks, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")  # so that figures are drawn in the notebook
    monkeypatch.setenv("PYTHONPATH", str(notebooks / "student"))
    notebook = nbformat.read(notebooks / "student" / f"{lab}.ipynb", 4)
    solved = nbformat.read(notebooks / "instructor" / f"{lab}.ipynb", 4)
    assert not any("SOLUTION" in cell.source for cell in notebook.cells)
    first = next(i for i, cell in enumerate(solved.cells) if "SOLUTION" in cell.source)
    right, wrong, hint = SLIPS[re.match(r"def (\w+)", solved.cells[first].source)[1]][0]

    with in_a_kernel(notebook, tmp_path) as run:
        assert run().evalue == "Write your code here."
        notebook.cells[first].source = solved.cells[first].source.replace(right, wrong)
        (shown,) = run(first).traceback
        assert shown.startswith("Not yet.")
        assert hint in shown
        for cell, answer in zip(notebook.cells, solved.cells, strict=True):
            cell.source = answer.source.replace("STEPS = 300_000", "STEPS = 12_800")
        assert run() is None

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    printed = "".join(output.get("text", "") for output in outputs)
    assert printed.count("Correct") == sum(one.source.count("lab_checks.") for one in solved.cells)
    assert sum("image/png" in output.get("data", ()) for output in outputs) >= 3
    assert [output for output in outputs if output.get("name") == "stderr"] == []
    assert "<progress" not in nbformat.writes(notebook)
    if lab[:4] in HANDED_IN:
        id, check = HANDED_IN[lab[:4]]
        marks = grade(tmp_path, id, check=f"{LABS / 'lab_checks.py'}:{check}", seeds=2, workers=1)
        assert marks.to_frame()["status"].tolist() == ["pass"]
