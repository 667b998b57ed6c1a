"""BatchAgent and BatchAdversary: a seed's run is the same in any batch, or it is refused."""

import gymnasium as gym
import numpy as np
import pytest
import torch

from bandit_agents import EG, EXP3, BatchAgent
from bandit_arena import check_agent, compare, find_worst_case, sweep
from bandit_arena.runner import scheduling
from bandit_envs import BatchAdversary, Custom, VectorRegretWrapper
from helpers import BANDIT, CONVEX, EXPERTS, GRADIENT, TWO_POINT, Fixed, play, regrets


class Exp3(BatchAgent):
    def __init__(self, eta=None):
        self.eta = eta

    def start(self):
        k = self.rules.n_arms
        self.rate = self.eta or np.sqrt(2 * np.log(k) / (k * self.rules.horizon))
        self.totals = np.zeros((self.runs, k))

    def least(self):
        return self.totals.min(axis=1, keepdims=True)

    def choose(self):
        weights = np.exp(-self.rate * (self.totals - self.least()))
        self.probabilities = weights / weights.sum(axis=1, keepdims=True)
        return self.rng.choice(self.rules.n_arms, p=self.probabilities)

    def learn(self, feedback):
        pulled = np.arange(self.runs), feedback.action
        self.totals[pulled] += feedback.loss / self.probabilities[pulled]


class Hedge(Exp3):
    needs = "full"

    def learn(self, feedback):
        self.totals += feedback.losses


class Descent(BatchAgent):
    """Its products go through BLAS in float32, so their last digits depend on the shape."""

    def __init__(self, needs):
        self.needs = needs

    def start(self):
        dim = self.rules.size
        self.w = torch.zeros(self.runs, dim)
        self.turn = torch.linalg.qr(torch.arange(dim * dim).reshape(dim, dim).cos()).Q
        self.turn.requires_grad_()

    def choose(self):
        self.u = torch.tensor(self.rng.normal(size=self.w.shape)).float() @ self.turn / 10
        if self.needs == "two-point":
            return torch.stack([self.w + self.u, self.w - self.u], dim=1)
        return self.w + self.u

    def learn(self, feedback):
        if self.needs == "gradient":
            step = feedback.gradient
        elif self.needs == "two-point":
            step = -np.diff(feedback.values) * self.u.detach().numpy()
        else:
            step = feedback.loss[:, None] * feedback.action
        self.w -= torch.tensor(step).float() / 10


def game(id=BANDIT, horizon=100, **keywords):
    return gym.make(id, horizon=horizon, **keywords)


def noisy(t, rng):
    return rng.random(10)


@pytest.mark.parametrize(
    ("agent", "env", "kind"),
    [
        (Exp3(), game(), "realised"),
        (Exp3(), game(adversary="punish-last"), "policy"),
        (Exp3(), game(adversary=noisy), "mixture"),
        (Hedge(), game(EXPERTS), "mixture"),
        (Exp3(), gym.wrappers.TransformReward(game(), lambda reward: reward / 2), "mixture"),
    ],
)
def test_a_seed_gives_one_answer_by_hand_and_in_any_batch(agent, env, kind):
    together = regrets(agent, env, 5, kind=kind)
    assert together.tolist() == [play(agent, env, seed, kind=kind).regret for seed in range(5)]
    assert together[[3, 1]].tolist() == regrets(agent, env, [3, 1], kind=kind).tolist()


def test_hedge_in_rows_is_the_reference_eg():
    results = compare([Hedge(eta=0.1), EG(eta=0.1)], game(EXPERTS), seeds=300, kind="mixture")
    assert results.regret["Hedge(eta=0.1)"] == pytest.approx(results.regret["EG(eta=0.1)"])


@pytest.mark.parametrize(
    ("needs", "id"),
    [("bandit", CONVEX), ("bandit", TWO_POINT), ("two-point", TWO_POINT), ("gradient", GRADIENT)],
)
def test_pytorch_plays_each_convex_game_and_its_rounding_is_not_refused(needs, id):
    env = game(id, horizon=40, dim=24)
    together = regrets(Descent(needs), env, 7)
    assert together[2] == regrets(Descent(needs), env, [2]).item()
    assert together[2] == pytest.approx(play(Descent(needs), env, 2).regret, rel=1e-4)


@pytest.mark.slow
def test_other_processes_give_the_same_runs(monkeypatch):
    class Narrow(Exp3):
        batch_size = 4

    monkeypatch.setattr(scheduling, "WORTH_PROCESSES", 0)
    env = game(adversary=Coins())
    assert (regrets(Narrow(), env, 20, workers=2) == regrets(Exp3(), env, 20, workers=1)).all()


def test_it_is_swept_and_resumed(tmp_path):
    for reused in (0, 3):
        swept = sweep([Exp3()], game(), "eta", [0.1, 0.2], seeds=3, out=tmp_path)
        assert swept.results[0.2].reused == reused
    assert swept.results[0.2].regret["Exp3"][1] == play(Exp3(0.2), game(), 1).regret


@pytest.mark.slow
def test_it_is_checked_and_searched():
    assert check_agent(Exp3())
    assert find_worst_case(Exp3(), game(horizon=20, n_arms=2), candidates=10).regret > 1


class GlobalMinimum(Exp3):
    def least(self):
        return self.totals.min()


class GlobalSum(Exp3):
    def learn(self, feedback):
        self.totals[np.arange(self.runs), feedback.action] += feedback.loss.sum()


class SkippedDraws(Exp3):
    def choose(self):
        if (self.rng.random() < 0.1).any():
            self.rng.random()
        return super().choose()


class GlobalGenerator(Exp3):
    def choose(self):
        super().choose()
        return np.random.randint(10, size=self.runs)  # noqa: NPY002


class OwnGenerator(Exp3):
    def start(self):
        super().start()
        self.own = np.random.default_rng(0)

    def choose(self):
        super().choose()
        return self.own.integers(10, size=self.runs)


class SharedNetwork(Exp3):
    def start(self):
        super().start()
        self.totals += torch.rand(10).numpy()


@pytest.mark.parametrize("seeds", [1, 5])
@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        (GlobalMinimum, "no axis=1"),
        (GlobalSum, "no axis=1"),
        (SkippedDraws, r"any\(\)"),
        (GlobalGenerator, "global generator"),
        (OwnGenerator, "one of its own"),
        (SharedNetwork, "generator other than self.rng"),
    ],
)
def test_mixing_the_runs_is_refused_with_its_cause(kind, cause, seeds):
    with pytest.raises(ValueError, match=cause):
        regrets(kind(eta=0.001), game(horizon=300), seeds)


def test_a_draw_that_ends_the_method_may_be_skipped():
    class Explorer(BatchAgent):
        def choose(self):
            exploring = self.rng.random() < 0.1
            if not exploring.any():
                return np.zeros(self.runs, int)
            return np.where(exploring, self.rng.integers(10), 0)

    assert regrets(Explorer(), game(), 9)[4] == play(Explorer(), game(), 4).regret


class Unlucky(BatchAgent):
    def __init__(self, raises):
        self.raises = raises

    def choose(self):
        unlucky = self.rng.random() < 0.002
        if self.raises and unlucky.any():
            raise RuntimeError("bad luck")
        return np.where(unlucky, 10, 0)


@pytest.mark.parametrize("raises", [False, True])
def test_a_failure_names_the_seed_that_fails_by_hand(raises):
    with pytest.warns(RuntimeWarning):
        results = compare({"it": Unlucky(raises), "other": EXP3()}, game(), seeds=40)
    failure = results.failures["it"]
    assert ("test_batches.py, line" if raises else "must be an arm") in failure.message
    agent = Unlucky(raises)
    agent.reset(game(), seed=failure.seed)
    for _ in range(failure.round):
        agent.update(agent.act(), 0.0)
    with pytest.raises((RuntimeError, ValueError)):
        agent.act()


def test_one_action_for_the_whole_batch_is_refused():
    class Flat(BatchAgent):
        def choose(self):
            return np.zeros((self.runs, 3)).argmin()

    with pytest.raises(ValueError, match="an action for each run"):
        regrets(Flat(), game(), 2)


class Coins(BatchAdversary):
    def __init__(self, gap=0.1):
        self.gap = gap

    def start(self):
        self.p = np.full((self.runs, self.rules.n_arms), 0.5)
        self.p[:, 1] -= self.gap

    def deal(self, t):
        return torch.tensor(self.rng.binomial(1, self.p))

    def means(self, t):
        return self.p


class Punisher(BatchAdversary):
    loss_bounds = (0, 5)

    def start(self):
        self.last = np.zeros(self.runs, int)

    def deal(self, t):
        return 5.0 * (np.arange(self.rules.n_arms) == self.last[:, None])

    def watch(self, actions):
        self.last = actions


@pytest.mark.parametrize("agent", [EXP3(), Exp3(), Fixed(0)], ids=str)
def test_a_batch_adversary_deals_a_seed_the_same_losses_everywhere(agent):
    env = game(adversary=Coins())
    assert regrets(agent, env, 4).tolist() == [play(agent, env, seed).regret for seed in range(4)]


def test_a_batch_adversary_deals_to_a_vector_env():
    envs = VectorRegretWrapper(gym.make_vec(BANDIT, 3, horizon=30, adversary=Coins()))
    envs.reset(seed=0)
    for _ in range(30):
        envs.step([0, 0, 0])
    assert (
        envs.regret.tolist() == regrets(Fixed(0), game(horizon=30, adversary=Coins()), 3).tolist()
    )


@pytest.mark.parametrize("kind", ["realised", "policy"])
def test_a_batch_adversary_that_watches_is_its_plain_twin(kind):
    def twin(t, actions, rng):
        return 5.0 * (np.arange(10) == (actions[-1] if t else 0))

    plain = regrets(EXP3(), game(adversary=Custom(twin, loss_bounds=(0, 5))), 3, kind=kind)
    assert (regrets(EXP3(), game(adversary=Punisher()), 3, kind=kind) == plain).all()


def test_a_batch_adversarys_options_are_swept_with_its_means():
    env = game(adversary=Coins(0.3))
    assert "Coins(gap=0.3)" in compare([EXP3()], env, seeds=1).title
    swept = sweep({"it": Fixed(0)}, env, "adversary.gap", [0.2, 0.4], seeds=2, kind="pseudo")
    assert swept.results[0.4].regret["it"] == pytest.approx([40, 40])


class Pooled(Punisher):
    def watch(self, actions):
        self.last[:] = actions.max()


class Seeded(Coins):
    def deal(self, t):
        return np.random.random(self.p.shape)  # noqa: NPY002


class Narrow(Coins):
    def deal(self, t):
        return self.p[0]


@pytest.mark.parametrize(
    ("adversary", "message"),
    [
        (Pooled(), "The adversary Pooled probably mixes"),
        (Seeded(), "global generator"),
        (Narrow(), "a row to a run"),
        (Custom(Punisher(), loss_bounds=(0, 1)), "round 0, arm 0 has 5"),
    ],
)
def test_a_faulty_batch_adversary_is_refused(adversary, message):
    with pytest.raises(ValueError, match=message):
        regrets(EXP3(), game(adversary=adversary), 4)


def test_a_batch_adversary_declines_convex_games():
    with pytest.raises(ValueError, match="BatchAdversary, which plays only games of arms"):
        game(CONVEX, adversary=Coins())
