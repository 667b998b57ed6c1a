"""The code in the manual, the examples and the labs all runs."""

import importlib.metadata
import re
import shlex

import numpy as np
import pytest

import bandit_agents
import bandit_arena
import bandit_envs
from bandit_arena import Trained
from bandit_envs.adversaries.base import NAMED
from helpers import ROOT, run_python

PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = ROOT / "examples"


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


def test_the_api_pages_hold_every_public_name_and_built_in_adversary():
    pages = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/api/*.md"))
    listed = re.findall(r"^::: \S+\.(\w+)$", pages, re.MULTILINE)
    public = {*bandit_envs.__all__, *bandit_agents.__all__, *bandit_arena.__all__}
    assert public - set(listed) == {"AGENTS"}
    assert sorted(re.findall(r"heading: ([\w-]+)", pages)) == sorted(NAMED)


def test_the_citation_has_the_packages_version():
    version = importlib.metadata.version("bandit-envs")
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text()
    assert f"version = {{{version}}}" in (ROOT / "docs" / "bibliography.md").read_text("utf-8")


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
def test_two_known_figures_are_redrawn_in_under_30_lines(tmp_path):
    scripts = EXAMPLES / "rates_figure.py", EXAMPLES / "both_worlds_figure.py"
    assert all(len(script.read_text().splitlines()) < 30 for script in scripts)
    rates, worlds = (run_python(script, cwd=tmp_path) for script in scripts)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["both-worlds.png", "rates.png"]
    tuned = re.search(r"^1 & .*", rates, re.MULTILINE)[0]
    exp3, exp3_p, exp3_ix = map(float, re.findall(r"pm ([\d.]+)", tuned))
    assert exp3 > 3 * max(exp3_p, exp3_ix)
    tsallis, thompson = (
        list(map(float, re.findall(rf"^{name} +(\S+)", worlds, re.MULTILINE)))
        for name in ("TsallisINF", "ThompsonSampling")
    )
    assert thompson[0] < tsallis[0]
    assert thompson[1] > 3 * tsallis[1]


@pytest.mark.slow
def test_the_hardening_example_runs_and_its_policy_loads(tmp_path):
    """At full effort it takes minutes, so its figures are in the manual and not here."""
    script = EXAMPLES / "harden_ppo.py"
    printed = run_python(script, "--turns", 1, "--effort", 0.02, cwd=tmp_path)
    *_, worst = map(float, re.search(r"^EXP3 +(.*)", printed, re.MULTILINE)[1].split())
    assert 10 < worst < np.sqrt(600 * np.log(3))
    assert Trained.load(tmp_path / "hardened.zip").model.num_timesteps > 0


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
