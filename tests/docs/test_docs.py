"""The code in the manual, the examples and the labs all runs."""

import json
import re
import runpy
import shlex

import numpy as np
import pytest
from scipy.special import softmax

from bandit_arena import Trained, catalogue
from helpers import ROOT, run_python

PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES, LABS = ROOT / "examples", ROOT / "examples" / "labs"


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL
    )


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
@pytest.mark.slow
def test_a_pages_code_and_commands_run(page, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(blocks(page, "python")), "utf-8")
    run_python("page.py", cwd=tmp_path)
    for command in "".join(blocks(page, "sh")).splitlines():
        assert "report.html" in run_python(
            "-m", "bandit_arena", *shlex.split(command)[1:], cwd=tmp_path
        )


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]+)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        path = page.parent / target
        assert path.exists()
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in path.read_text("utf-8").lower()


def test_the_catalogue_is_up_to_date():
    assert (ROOT / "docs" / "catalogue.md").read_text("utf-8") == catalogue.as_markdown()


def test_ci_runs_the_readmes_test_command():
    assert blocks(ROOT / "README.md", "text")[1].strip() in (ROOT / ".ci" / "run").read_text()


@pytest.mark.slow
def test_exp3_earns_more_with_no_env_than_chance_would():
    clicks, *alone = map(
        int, re.findall(r"(?:earned|expect) +(\d+)", run_python(EXAMPLES / "choosing_ads.py"))
    )
    assert clicks > 1.3 * np.mean(alone)
    exp3, uniform = map(int, re.findall(r"won (\d+)", run_python(EXAMPLES / "river_bandit.py")))
    assert exp3 > 1.3 * uniform


@pytest.mark.slow
def test_exp4_comes_to_trust_the_best_classifier():
    printed = run_python(EXAMPLES / "advising_classifiers.py")
    exp4, exp3 = map(float, re.findall(r"^EXP[34] +(\S+)", printed, re.MULTILINE))
    assert exp4 < exp3 / 5
    assert float(re.search(r"neighbours +ends with (\S+)%", printed)[1]) > 50


@pytest.mark.parametrize(("game", "rival"), [("bandit", "EXP3"), ("convex", "Uniform")])
@pytest.mark.slow
def test_ppo_halves_its_rivals_regret_on_fresh_training_games(game, rival, tmp_path):
    printed = run_python(EXAMPLES / "train_ppo.py", game, cwd=tmp_path)
    ppo, other = (
        float(re.search(rf"^{name} +(\S+)", printed, re.MULTILINE)[1]) for name in ("PPO", rival)
    )
    assert ppo <= other / 2
    assert (tmp_path / f"ppo-{game}.png").exists()


@pytest.mark.slow
def test_the_hardening_example_runs_and_its_policy_loads(tmp_path):
    """At full effort it takes minutes, so its figures are in the manual and not here."""
    script = EXAMPLES / "harden_ppo.py"
    printed = run_python(script, "--turns", 1, "--effort", 0.02, cwd=tmp_path)
    *_, worst = map(float, re.search(r"^EXP3 +(.*)", printed, re.MULTILINE)[1].split())
    assert 10 < worst < np.sqrt(600 * np.log(3))
    assert Trained.load(tmp_path / "hardened.zip").model.num_timesteps > 0


@pytest.fixture(scope="module")
def notebooks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebooks")
    run_python(LABS / "build.py", folder)
    return folder


def cells(path, kind):
    return [
        "".join(cell["source"])
        for cell in json.loads(path.read_text("utf-8"))["cells"]
        if cell["cell_type"] == kind
    ]


@pytest.mark.parametrize("lab", sorted(path.stem for path in LABS.glob("lab[0-9]*.py")))
@pytest.mark.slow
def test_the_instructors_notebook_runs_and_the_students_has_no_solutions(lab, notebooks):
    instructor, student = (
        notebooks / audience / f"{lab}.ipynb" for audience in ("instructor", "student")
    )
    solved, blank = ("\n".join(cells(path, "code")) for path in (instructor, student))
    assert (
        run_python("-c", solved, cwd=instructor.parent).count("Correct")
        == solved.count("BEGIN SOLUTION")
        > 0
    )
    assert "SOLUTION" not in blank
    assert len(cells(student, "markdown")) < len(cells(instructor, "markdown"))
    with pytest.raises(AssertionError, match="NotImplementedError: Write your code here"):
        run_python("-c", blank, cwd=student.parent)


def unshifted(totals, eta):
    return np.exp(-eta * totals) / np.exp(-eta * totals).sum()


def unsmoothed(arms, losses, k, horizon):
    pulls = np.bincount(arms, minlength=k)
    means = np.bincount(arms, losses, k) / np.maximum(pulls, 1)
    return np.r_[pulls / horizon, means, len(arms) / horizon]


@pytest.mark.parametrize(
    ("check", "answer", "hint"),
    [
        ("leader", np.argmax, "least loss"),
        ("leader", lambda totals: None, "return statement"),
        ("exponential_weights", lambda totals, eta: softmax(eta * totals), "sign"),
        ("exponential_weights", unshifted, "Subtract the least"),
        ("estimate", lambda arm, loss, p: np.eye(len(p))[arm] * loss, "Divide by the probability"),
        ("one_point_estimate", lambda loss, u, delta: loss * u / delta, "factor d"),
        ("shrunken_projection", lambda v, alpha: v / max(1, np.linalg.norm(v)), "own boundary"),
        (
            "shrunken_projection",
            lambda v, alpha: (1 - alpha) * v / max(1, np.linalg.norm(v)),
            "must stay",
        ),
        ("arm_statistics", unsmoothed, "Smooth"),
        (
            "regret",
            lambda table, arms: table[range(3), arms].sum() - table.min(1).sum(),
            "single column",
        ),
        (
            "regret",
            lambda table, arms: max(0, table[range(3), arms].sum() - table.sum(0).min()),
            "clamp",
        ),
    ],
)
def test_a_labs_check_rejects_a_typical_wrong_answer_with_a_hint(check, answer, hint):
    with pytest.raises(AssertionError, match=hint):
        runpy.run_path(str(LABS / "lab_checks.py"))[f"check_{check}"](answer)


@pytest.mark.parametrize(
    ("missing", "code", "extra"),
    [
        ("stable_baselines3", "import bandit_envs.sb3", "sb3"),
        ("pettingzoo", "from bandit_envs.repeated import MatrixGameEnv", "games"),
        (
            "distributed",
            "import bandit_arena as a, bandit_agents as b; a.bench([b.EG()], scheduler='')",
            "cluster",
        ),
    ],
)
@pytest.mark.slow
def test_a_missing_extra_names_its_install_command(missing, code, extra):
    with pytest.raises(AssertionError, match=rf'pip install ".\[{extra}\]"'):
        run_python("-c", f"import sys; sys.modules['{missing}'] = None; {code}")
