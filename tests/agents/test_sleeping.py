"""Experts who sit rounds out, against the reduction written out in NumPy."""

import json
import pickle

import gymnasium as gym
import numpy as np
import pytest
from scipy.special import softmax

import bandit_agents as ba
import naive
from bandit_arena import Trained, compare, replay
from bandit_envs import Forecasts, Portfolio, RegretWrapper, Table
from helpers import BANDIT, CONVEX, EXPERTS, GRADIENT, ROOT, Fixed, error_of, play, regrets, steps

RNG = np.random.default_rng(3)
AWAKE = RNG.random((200, 4)) < [0.9, 0.5, 0.7, 0.3]
AWAKE[:60, 1] = False  # a late joiner
AWAKE[:, 0] |= ~AWAKE.any(1)
LOSSES = RNG.random((200, 4)) * [1, 0.5, 0.9, 0.7]
TRUTH = RNG.normal(50, 3, 200)
SAID = TRUTH[:, None] + RNG.normal([1, 0, -1, 2], [1, 0.3, 2, 1], (200, 4))
TABLE = Table(np.where(AWAKE, LOSSES, np.nan), (0, 1), missing="asleep")
FORECASTS = Forecasts(np.where(AWAKE, SAID, np.nan), TRUTH, missing="asleep")


def among(awake, w):
    return awake * w / (awake @ w) if awake @ w > 0 else awake / awake.sum()


def reduced(rule):
    """Each round's p, as the rule plays the table through the reduction."""
    w = next(rule)
    for awake, losses in zip(AWAKE, LOSSES, strict=True):
        p = among(awake, w)
        yield p
        w = rule.send((0, np.where(awake, losses, p @ losses)))


class PlainEG(ba.Agent):
    needs = "full"

    def start(self):
        self.totals = np.zeros(self.rules.n_arms)

    def choose(self):
        weights = np.exp(-np.sqrt(8 * np.log(4) / 200) * (self.totals - self.totals.min()))
        self.probabilities = weights / weights.sum()
        return self.rng.choice(4, p=self.probabilities)

    def learn(self, feedback):
        self.totals += feedback.losses


class BatchEG(ba.BatchAgent):
    needs = "full"

    def start(self):
        self.totals = np.zeros((self.runs, 4))

    def choose(self):
        self.probabilities = softmax(-np.sqrt(8 * np.log(4) / 200) * self.totals, axis=1)
        return (self.probabilities.cumsum(1) < self.rng.random()[:, None]).sum(1)

    def learn(self, feedback):
        self.totals += feedback.losses


@pytest.mark.parametrize(
    ("agent", "rule"),
    [
        (ba.EG(), naive.eg),
        (ba.MLPoly(), naive.ml_poly),
        (ba.AdaHedge(), naive.ada_hedge),
        (ba.FollowTheLeader(), naive.leader),
        (PlainEG(), naive.eg),
        (BatchEG(), naive.eg),
        pytest.param(ba.jit(PlainEG)(), naive.eg, marks=pytest.mark.slow),
    ],
    ids=lambda one: type(one).__name__,
)
def test_mixture_regret_is_against_each_expert_on_its_waking_rounds(agent, rule):
    p = np.array(list(reduced(rule(4, 200, 0))))
    paid = (p * LOSSES).sum(1)
    against = (AWAKE * (paid[:, None] - LOSSES)).sum(0)
    env = gym.make(EXPERTS, adversary=TABLE)
    assert regrets(agent, env, 2, kind="mixture") == pytest.approx([against.max()] * 2, abs=1e-9)
    table = replay(agent, env)
    np.testing.assert_allclose(table[["0", "1", "2", "3"]], p, atol=1e-9)
    assert AWAKE[range(200), table["action"]].all()


@pytest.mark.parametrize(
    "agent", [ba.EG(), ba.FollowThePerturbedLeader(), ba.EXP3(), ba.UCB1(), ba.Uniform()], ids=str
)
def test_the_batch_and_the_loop_by_hand_draw_the_same_waking_experts(agent):
    env = gym.make(EXPERTS, adversary=TABLE)
    for seed, batched in enumerate(regrets(agent, env, 3)):
        arms = [arm for arm, *_ in steps(agent, env, seed)]
        assert AWAKE[range(200), arms].all()
        against = (AWAKE * (LOSSES[range(200), arms][:, None] - LOSSES)).sum(0)
        assert batched == pytest.approx(against.max(), abs=1e-9)
        assert play(agent, env, seed).comparator.action == against.argmax()


def test_the_expert_played_is_drawn_from_p():
    p = np.array(list(reduced(naive.eg(4, 200, 0))))
    paid = compare([ba.EG()], gym.make(EXPERTS, adversary=TABLE), seeds=4000).runs["EG"].total_loss
    assert paid.mean() == pytest.approx((p * LOSSES).sum(), abs=3 * error_of(paid))


def test_on_the_simplex_ml_poly_follows_operas_rule_for_sleepers():
    sums, squares, largest = np.zeros(4), np.zeros(4), 0.0
    forecasts = []
    for awake, said, truth in zip(AWAKE, SAID, TRUTH, strict=True):
        forecasts.append(among(awake, naive.poly_weights(sums, squares, largest)) @ said)
        r = awake * 2 * (forecasts[-1] - truth) * (forecasts[-1] - said) * (awake.sum() > 1)
        sums, squares, largest = sums + r, squares + r**2, max(largest, max(r**2))
    env = gym.make(GRADIENT, adversary=FORECASTS)
    np.testing.assert_allclose(replay(ba.MLPoly(), env)["forecast"], forecasts, atol=1e-8)
    excess = (forecasts - TRUTH)[:, None] ** 2 - (SAID - TRUTH[:, None]) ** 2
    assert regrets(ba.MLPoly(), env, 1) == pytest.approx((AWAKE * excess).sum(0).max())


def test_a_bound_is_shown_only_where_it_holds_in_every_run_and_it_does():
    mixers = [ba.EG(), ba.AdaHedge(), ba.MLPoly(tuning="paper")]
    on_experts = compare(mixers, gym.make(EXPERTS, adversary=TABLE), seeds=1, kind="mixture")
    convex = [*mixers, ba.OGD(), ba.AdaGrad(), ba.OnlineNewtonStep()]
    for results in (on_experts, compare(convex, gym.make(GRADIENT, adversary=FORECASTS), seeds=1)):
        assert (results.summary()["mean"] < results.summary()["bound"]).all()
    realised = compare([ba.EG(), ba.EXP3()], gym.make(EXPERTS, adversary=TABLE), seeds=1)
    assert realised.summary()["bound"].isna().all()


def test_a_gradient_stays_within_the_rules_whatever_the_weights():
    env = gym.make(GRADIENT, adversary=FORECASTS)
    rules = env.unwrapped.rules
    for corner in np.eye(4):
        gradients = np.array([seen[5:-1] for _, seen, *_ in steps(Fixed(corner), env)])
        assert np.linalg.norm(rules.domain.along(gradients), axis=1).max() <= rules.lipschitz


def test_the_gaps_of_a_file_worked_by_hand():
    path = ROOT / "tests" / "fixtures" / "exports" / "expert_gaps.csv"
    data = Forecasts(path, "actual", missing="asleep")
    twin = json.loads(json.dumps(data.to_dict(), allow_nan=False))
    for form in (data, twin):
        env = play(Fixed(np.full(3, 1 / 3)), gym.make(GRADIENT, adversary=form))
        # The equal mix errs by 0, 3/8, 1/3 and 3/8. On its rounds, cy errs by 1/4, 1/2 and 1/4.
        assert env.regret == pytest.approx(2 * 9 / 64 + 1 / 9 - 3 / 8)
        assert env.comparator.action.tolist() == [0, 0, 1]


def test_a_player_who_is_no_agent_pays_the_mean_of_those_awake_for_a_sleeper():
    env = gym.make(EXPERTS, adversary=Table([[0.25, np.nan, 0.75], [0, 0, 0]], missing="asleep"))
    env.reset(seed=0)
    assert env.step(1)[1] == -0.5
    env = RegretWrapper(env, "mixture", probabilities=lambda: [0, 1, 0])
    env.reset(seed=0)
    with pytest.raises(ValueError, match="chose one who is asleep"):
        env.step(1)


def test_an_agent_plays_sleepers_with_no_env_and_survives_pickling():
    agent = ba.EG(eta=1.0)
    agent.reset(ba.Rules(n_arms=3, feedback="full", awake=[[1, 0, 1], [0, 1, 0]]))
    agent.update(0, 0.0, losses=[0, 0, 1])
    agent = pickle.loads(pickle.dumps(agent))
    np.testing.assert_allclose(agent.probabilities, softmax([0, -0.5, -1]))
    assert agent.act() == 1


def test_what_cannot_have_sleepers_says_so():
    for id in (BANDIT, CONVEX):
        with pytest.raises(ValueError, match="Use ExpertAdvice-v0 or OnlineConvex-v0"):
            gym.make(id, adversary=TABLE)
    with pytest.raises(ValueError, match="not defined"):
        RegretWrapper(gym.make(EXPERTS, adversary=TABLE), "switching", switches=1)
    with pytest.raises(ValueError, match="missing='drop'"):
        Portfolio([[1, np.nan], [1, 1]], missing="asleep")
    with pytest.raises(ValueError, match="do not say who is awake"):
        compare([Trained(np.zeros_like)], gym.make(EXPERTS, adversary=TABLE), seeds=1)


@pytest.mark.parametrize("agent", [ba.MLPoly(), ba.TrackingMLPoly()], ids=str)
@pytest.mark.parametrize("id", [EXPERTS, GRADIENT])
def test_rounding_gives_a_sleeper_no_weight(agent, id):
    def weights(said, truth):
        table = replay(agent, gym.make(id, adversary=Forecasts(said, truth, missing="asleep")))
        return table[table.attrs["weights"]].to_numpy()

    said = [[100.46, 100.65, np.nan], [101.95, np.nan, 102.38]]
    assert weights(said, [100.71, 102.32])[1].tolist() == [0.5, 0, 0.5]
    for start in range(0, 200, 10):
        said = FORECASTS.rows[start : start + 10].copy()
        said[-1] = SAID[start + 9]  # so that everyone has a value
        truth = TRUTH[start : start + 10]
        np.testing.assert_allclose(
            weights(said + 1000, truth + 1000), weights(said, truth), atol=1e-6
        )
