"""Several arms at once, advice, and late losses: the games, their agents and their regret."""

import itertools
import json
import math

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env

import bandit_agents as ba
import naive
from bandit_arena import compare, replay, sweep
from bandit_envs import Advice, ArmStatistics, RegretWrapper, Table, VectorRegretWrapper
from bandit_envs.adversaries import NAMED
from helpers import (
    BANDIT,
    CONTEXTUAL,
    CONVEX,
    EXPERTS,
    SEMI,
    Fixed,
    error_of,
    loss_table,
    play,
    regrets,
    steps,
)

RNG = np.random.default_rng(7)
LOSSES = RNG.random((150, 5)) * [1, 0.3, 0.9, 0.5, 0.8]
ADVICE = RNG.dirichlet(np.full(5, 0.3), (150, 3))
DELAYS = RNG.integers(0, 12, 150).tolist()
KEY = naive.agent_key(5)
OBLIVIOUS = [name for name, kind in NAMED.items() if kind.arms and "punish" not in name]
OBLIVIOUS.remove("phases")
NEW_GAMES = [(SEMI, {}), (CONTEXTUAL, {})]
NEW_GAMES += itertools.product(
    (BANDIT, EXPERTS, SEMI, CONTEXTUAL), [{"delay": 4}, {"delay": DELAYS}]
)
NAMES = [f"{id}{'-late' * len(one)}{'-varied' * (DELAYS in one.values())}" for id, one in NEW_GAMES]
HOME = {BANDIT: ba.EXP3, EXPERTS: ba.EG, SEMI: ba.OSMD, CONTEXTUAL: ba.EXP4}
each_new_game = pytest.mark.parametrize(("id", "keywords"), NEW_GAMES, ids=NAMES)


def actions(agent, env, seed=5):
    return np.array([action for action, *_ in steps(agent, env, seed)])


def test_the_highest_scores_are_played_and_the_lowest_index_wins_a_tie():
    env = gym.make(SEMI, n_chosen=2, adversary=Table([[0.5, 0.25, 1, 0.125]] * 2))
    env.reset(seed=0)
    observation, reward, *_ = env.step([0.3, -1, 0.3, 0.9])
    assert observation.tolist() == [1, 0, 0, 1, 0.625, 0.5, 0, 0, 0.125, 0.5] and reward == -0.625
    envs = gym.make_vec(SEMI, 2, n_chosen=2, adversary=Table([[0.5, 0.25, 1, 0.125]] * 2))
    envs.reset(seed=0)
    assert envs.step([[0.3, -1, 0.3, 0.9], [0, 0, 0, 0]])[1].tolist() == [-0.625, -0.75]


@pytest.mark.parametrize("name", OBLIVIOUS)
def test_an_oblivious_adversary_deals_the_new_ids_the_same_losses(name):
    table = loss_table(name, seed=4, horizon=60)
    for t, (mask, seen, *_) in enumerate(
        steps(ba.Uniform(), gym.make(SEMI, adversary=name, horizon=60), 4)
    ):
        assert mask.sum() == 3 and (seen[11:-1] == mask * table[t]).all()
    pulls = steps(ba.Uniform(), gym.make(CONTEXTUAL, adversary=name, horizon=60), 4)
    assert all(-reward == table[t, arm] for t, (arm, _, reward, _) in enumerate(pulls))


@pytest.mark.parametrize(("low", "span"), [(0, 1), (-7, 40)])
@pytest.mark.parametrize("m", [1, 2, 4])
def test_osmd_follows_its_maths_and_regret_is_against_the_best_set(m, low, span):
    losses = low + span * LOSSES
    env = gym.make(SEMI, n_chosen=m, adversary=Table(losses, (low, low + span)))
    x, masks = map(np.array, zip(*naive.osmd(LOSSES, m, 0.3, KEY), strict=True))
    agent = ba.OSMD(eta=0.3 / span)
    np.testing.assert_array_equal(actions(agent, env), masks)
    best = min(itertools.combinations(range(5), m), key=lambda arms: losses[:, arms].sum())
    played = play(agent, env, 5)
    assert played.comparator.label == ", ".join(map(str, best))
    assert played.comparator.loss == pytest.approx(losses[:, best].sum())
    paid = {"realised": masks, "pseudo": masks, "mixture": x}
    for kind, weights in paid.items():
        expected = (weights * losses).sum() - losses[:, best].sum()
        assert regrets(agent, env, [5], kind=kind) == pytest.approx(expected, abs=1e-7)
    each_round = np.sort(losses)[:, :m].sum()
    assert regrets(agent, env, [5], kind="dynamic") == pytest.approx(
        (masks * losses).sum() - each_round
    )


def test_an_arm_that_osmd_has_lost_to_underflow_comes_back():
    agent = ba.OSMD(eta=1000)
    agent.reset(ba.Rules(n_arms=3, n_chosen=2, feedback="semi-bandit"), seed=0)
    agent.update([1, 1, 0], -1.0, chosen_losses=[1, 0, 0])
    assert agent.probabilities.tolist() == [0, 1, 1]
    for _ in range(2):
        agent.update([0, 1, 1], -1.0, chosen_losses=[0, 1, 0])
    np.testing.assert_allclose(agent.probabilities, [1, 0, 1], atol=1e-9)


def test_exp4_follows_its_maths_and_regret_is_against_the_best_expert():
    data = Advice(LOSSES, ADVICE, experts=["ann", "bo", "cy"], loss_bounds=(0, 1))
    p, arms = map(np.array, zip(*naive.exp4(LOSSES, ADVICE, 0.3, KEY), strict=True))
    experts = np.einsum("tek,tk->e", ADVICE, LOSSES)
    for form in (data, json.loads(json.dumps(data.to_dict()))):
        env = gym.make(CONTEXTUAL, adversary=form)
        np.testing.assert_array_equal(actions(ba.EXP4(eta=0.3), env), arms)
        played = play(ba.EXP4(eta=0.3), env, 5)
        assert played.comparator.label == ["ann", "bo", "cy"][experts.argmin()]
        assert played.regret == pytest.approx(LOSSES[range(150), arms].sum() - experts.min())
    mixture = regrets(ba.EXP4(eta=0.3), env, [5], kind="mixture")
    assert mixture == pytest.approx((p * LOSSES).sum() - experts.min())


def test_each_observation_shows_the_coming_rounds_advice():
    advice = pd.DataFrame({"ann": [1, 0], "bo": [1, 1]})
    env = gym.make(CONTEXTUAL, adversary=Advice([[0.5, 0.25], [0, 1]], advice))
    assert env.reset(seed=0)[0].tolist() == [0, 0, 0, 0, 1, 0, 1, 0]
    assert env.step(1)[0].tolist() == [0, 1, 0.25, 1, 0, 0, 1, 0.5]
    assert play(Fixed(1), env).comparator.label == "ann"


def test_on_the_default_contexts_the_best_expert_far_outdoes_the_best_arm():
    best_expert = play(Fixed(0), gym.make(CONTEXTUAL)).comparator.loss
    best_arm = play(Fixed(0), gym.make(BANDIT, adversary="contexts")).comparator.loss
    assert best_expert < best_arm / 2


def test_no_delay_one_arm_and_identity_advice_each_give_exp3():
    game = {"adversary": "alternating", "horizon": 400}
    arms = actions(ba.EXP3(eta=0.05), gym.make(BANDIT, **game))
    for delay in (0, [0] * 400):
        env = gym.make(BANDIT, delay=delay, **game)
        np.testing.assert_array_equal(actions(ba.EXP3(eta=0.05), env), arms)
    masks = actions(ba.OSMD(eta=0.05), gym.make(SEMI, n_chosen=1, **game))
    np.testing.assert_array_equal(masks.argmax(1), arms)
    np.testing.assert_array_equal(actions(ba.EXP4(eta=0.05), gym.make(CONTEXTUAL, **game)), arms)
    assert not regrets(ba.OSMD(), gym.make(SEMI, n_chosen=10, **game), 3).any()


@pytest.mark.parametrize("delay", [7, DELAYS, 500], ids=["fixed", "varied", "endless"])
def test_exp3_divides_by_the_probability_at_the_draw_and_tunes_itself_for_the_delay(delay):
    delays = np.broadcast_to(delay, 150)
    missing = sum(s + delays[s] >= t for t in range(150) for s in range(t))
    eta = math.sqrt(math.log(5) / (5 * 150 + missing))
    env = gym.make(BANDIT, adversary=Table(LOSSES, (0, 1)), delay=delay)
    for agent, rate in [(ba.EXP3(), eta), (ba.EXP3(eta=0.5), 0.5)]:
        assert actions(agent, env).tolist() == naive.delayed_exp3(LOSSES, delays, rate, KEY)
    bound = ba.EXP3().regret_bound(env.unwrapped.rules)
    assert bound.value == pytest.approx(2 * math.sqrt((5 * 150 + missing) * math.log(5)))


def test_observation_and_reward_carry_what_has_arrived_and_the_last_step_pays_the_rest():
    losses = [[0.5, 1], [0, 0.25], [0.125, 1], [1, 0.0625]]
    env = gym.make(BANDIT, adversary=Table(losses), delay=[1, 0, 9, 0])
    env.reset(seed=0)
    seen, rewards, *_ = zip(*map(env.step, [0, 1, 0, 1]), strict=True)
    assert rewards == (0, -0.75, 0, -0.1875)
    assert seen[0].tolist() == [1, 0, *[0] * 8, 0.25]
    assert seen[1].tolist() == [0, 1, 1, 0, 0.5, 0.25, 0, 1, 0.25, 0.5, 0.5]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("delay", "mean", "bound"), [(0, 537, 960), (100, 1560, 3176), (1000, 2480, 9403)]
)
def test_the_reference_values_under_a_delay(delay, mean, bound):
    missing = sum(min(delay, t) for t in range(10_000))
    agent = ba.EXP3(eta=math.sqrt(math.log(10) / (10 * 10_000 + missing)))
    env = gym.make(BANDIT, horizon=10_000, adversary={"name": "gap", "gap": 0.3}, delay=delay)
    results = compare([agent], env, seeds=400)
    (regret,) = results.regret.values()
    assert regret.mean() == pytest.approx(
        mean, abs=5 + 6 * error_of(regret)
    )  # theirs is simulated too
    if delay:
        assert round(results.summary()["bound"].item()) == bound


@each_new_game
def test_no_loss_shows_before_it_is_due_and_no_hidden_one_at_all(id, keywords):
    delays = np.broadcast_to(keywords.get("delay", 0), 150)
    action = [1, 1, 1, 0, 0] if id == SEMI else 0

    def trace(losses):
        env = RegretWrapper(
            gym.make(id, adversary=Advice(losses, ADVICE, loss_bounds=(0, 1)), **keywords)
        )
        return [
            (seen.tolist(), reward, info) for _, seen, reward, info in steps(Fixed(action), env)
        ]

    plain = trace(LOSSES)
    if id != EXPERTS:
        assert trace(LOSSES * [1, 1, 1, 0.1, 0.2])[:-1] == plain[:-1]
    for changed in (0, 20, 21, 99):
        other = trace(np.where(np.arange(150)[:, None] == changed, LOSSES / 2, LOSSES))
        differing = [t for t in range(149) if other[t] != plain[t]]
        assert differing == [changed + delays[changed]]
    assert sum(reward for _, reward, _ in plain) == pytest.approx(-plain[-1][2]["total_loss"])


@each_new_game
def test_the_checker_the_vector_env_and_the_kernels_agree_with_the_single_env(id, keywords):
    env = gym.make(id, horizon=150, **keywords)
    check_env(env.unwrapped)
    envs = VectorRegretWrapper(gym.make_vec(id, 2, horizon=150, **keywords))
    envs.reset(seed=4)
    for action, observation, reward, _ in steps(HOME[id](), env, 5):
        seen, rewards, *_ = envs.step(np.array([action, action]))
        assert observation in env.observation_space
        assert (seen[1] == observation).all() and rewards[1] == reward
    assert regrets(HOME[id](), env, 40)[5] == envs.regret[1]
    assert len(replay(HOME[id](), env)) == 150


@pytest.mark.parametrize("delay", [3, DELAYS], ids=["fixed", "varied"])
@pytest.mark.parametrize(
    "name",
    [name for name, kind in ba.AGENTS.items() if not kind.convex and name not in ("OSMD", "EXP4")],
)
def test_every_agent_on_arms_plays_a_delay_alike_by_hand_and_in_a_batch(name, delay):
    env = gym.make(EXPERTS, n_arms=4, horizon=150, delay=delay)
    results = compare([ba.AGENTS[name]()], env, seeds=3)
    assert results.regret[name][2] == play(ba.AGENTS[name](), env, 2).regret
    assert (results.runs[name].bound is not None) == (name == "EXP3")


class Own(ba.Agent):
    """Exponential weights that read all that the new games give."""

    def start(self):
        self.m = 1 if self.rules.n_chosen is None else self.rules.n_chosen
        self.totals = np.zeros(self.rules.n_arms)
        self.probabilities = np.full(self.rules.n_arms, self.m / self.rules.n_arms)
        self.t = 0

    def choose(self):
        self.t += 1
        if self.rules.n_chosen is not None:
            return np.sin(self.t * (1 + self.totals))
        if self.rules.n_experts is not None:
            self.probabilities = 0.5 * self.advice[0] + 0.5 / self.rules.n_arms
        else:
            self.probabilities = (1 + self.totals) / (1 + self.totals).sum()
        return np.argmax(self.probabilities * np.sin(self.t + self.totals))

    def learn(self, feedback):
        weight = 1 / (1 + feedback.round)
        if self.rules.n_experts is not None:
            weight += feedback.advice[1, feedback.action]
        if self.rules.n_chosen is not None:
            self.totals += weight * feedback.action * feedback.chosen_losses / feedback.probability
        else:
            self.totals[feedback.action] += weight * feedback.loss / feedback.probability


class OwnRows(ba.BatchAgent):
    """`Own`, with a row for each run."""

    def start(self):
        self.m = self.rules.n_chosen or 1
        self.totals = np.zeros((self.runs, self.rules.n_arms))
        self.probabilities = self.totals + self.m / self.rules.n_arms
        self.t = 0

    def choose(self):
        self.t += 1
        if self.rules.n_chosen:
            return np.sin(self.t * (1 + self.totals))
        if self.rules.n_experts:
            self.probabilities = 0.5 * self.advice[:, 0] + 0.5 / self.rules.n_arms
        else:
            self.probabilities = (1 + self.totals) / (1 + self.totals).sum(1, keepdims=True)
        return np.argmax(self.probabilities * np.sin(self.t + self.totals), axis=1)

    def learn(self, feedback):
        runs = np.arange(self.runs)
        weight = 1 / (1 + feedback.round)
        if self.rules.n_experts:
            weight = weight + feedback.advice[runs, 1, feedback.action]
        if self.rules.n_chosen:
            self.totals += weight * feedback.action * feedback.chosen_losses / feedback.probability
        else:
            self.totals[runs, feedback.action] += weight * feedback.loss / feedback.probability


@pytest.mark.parametrize(
    "kind", [OwnRows, pytest.param(ba.jit(Own), marks=pytest.mark.slow)], ids=["batch", "jit"]
)
@pytest.mark.parametrize(("id", "keywords"), [(BANDIT, {}), *NEW_GAMES], ids=[BANDIT, *NAMES])
def test_a_users_agent_plays_alike_plain_compiled_and_in_rows(kind, id, keywords):
    env = gym.make(id, horizon=60, **keywords)
    expected = regrets(Own(), env, 3)
    assert regrets(kind(), env, 3).tolist() == expected.tolist()
    assert play(kind(), env, 2).regret == expected[2]


def test_feedback_names_its_round_and_the_probability_that_its_arm_had_then():
    class Noting(Own):
        def choose(self):
            arm = super().choose()
            drawn.append((len(drawn), arm, self.probabilities[arm], LOSSES[len(drawn), arm]))
            return arm

        def learn(self, feedback):
            told.append((feedback.round, feedback.action, feedback.probability, feedback.loss))
            super().learn(feedback)

    drawn, told = [], []
    play(Noting(), gym.make(BANDIT, adversary=Table(LOSSES), delay=DELAYS))
    due = sorted((s + delay, s) for s, delay in enumerate(DELAYS) if s + delay < 150)
    assert told == [drawn[s] for _, s in due]


@each_new_game
def test_statistics_count_only_the_losses_that_have_arrived(id, keywords):
    env = ArmStatistics(gym.make(id, adversary=Table(LOSSES, (0, 1)), **keywords))
    env.reset(seed=0)
    for _ in range(30):
        seen, *_ = env.step([1, 1, 1, 0, 0] if id == SEMI else 0)
    arrived = (np.arange(150) + keywords.get("delay", 0) < 30).nonzero()[0]
    assert seen in env.observation_space and seen[0] == 30 / 150
    assert seen[5] == pytest.approx((LOSSES[arrived, 0].sum() + 0.5) / (len(arrived) + 1))
    assert (seen[9] == 0.5) == (id != EXPERTS)


@pytest.mark.parametrize("name", OBLIVIOUS)
def test_each_bound_holds_on_the_built_in_adversaries(name):
    for id, keywords in [(SEMI, {}), (CONTEXTUAL, {}), (BANDIT, {"delay": 30})]:
        env = gym.make(id, adversary=name, horizon=5000, **keywords)
        (row,) = compare([HOME[id]()], env, seeds=32).summary().itertuples()
        assert row.high < row.bound


@pytest.mark.slow
def test_regret_grows_as_the_square_roots_say():
    """Against a fixed gap, regret is a steady share of the bound once the game is long enough."""

    def shares(agent, envs):
        tables = [compare([agent], env, seeds=64, kind="pseudo").summary() for env in envs]
        return np.array([(table["mean"] / table["bound"]).item() for table in tables])

    def phases(m):
        return {"name": "phases", "means": [[0.2] * m + [0.5] * (40 - m)]}

    gap = {"name": "gap", "gap": 0.3}
    families = {
        "T": (
            ba.OSMD(),
            [gym.make(SEMI, adversary=phases(3), horizon=T) for T in (20_000, 80_000, 320_000)],
        ),
        "m": (
            ba.OSMD(),
            [gym.make(SEMI, adversary=phases(m), n_chosen=m, horizon=80_000) for m in (1, 3, 9)],
        ),
        "M": (
            ba.EXP4(),
            [
                gym.make(CONTEXTUAL, adversary={"name": "contexts", "n_experts": M}, horizon=20_000)
                for M in (4, 16, 64)
            ],
        ),
        "d": (
            ba.EXP3(),
            [gym.make(BANDIT, adversary=gap, delay=d, horizon=320_000) for d in (10, 100, 1000)],
        ),
    }
    for name, (agent, envs) in families.items():
        share = shares(agent, envs)  # a constant, if regret follows the bound
        assert share.max() < 1.5 * share.min() and share.max() < 1, (name, share)


def test_the_best_hosts_of_seattle(data):
    hosts = Table(pd.read_csv(data / "seattle_node1_rtt.csv").clip(upper=1))
    for m, total in {3: 172.95, 5: 303.21, 10: 662.57}.items():
        best = play(ba.OSMD(), gym.make(SEMI, n_chosen=m, adversary=hosts)).comparator
        assert best.loss == pytest.approx(total) and "node5" in best.label.split(", ")


def test_the_new_keywords_can_be_swept_and_show_in_titles():
    swept = sweep([ba.OSMD()], gym.make(SEMI, horizon=50, delay=2), "n_chosen", [1, 2], seeds=2)
    assert swept.results[2].title == "SemiBandit-v0: alternating, K=10, m=2, T=50, delay=2"
    swept = sweep([ba.EXP3()], gym.make(BANDIT, horizon=50), "delay", [1, 5], seeds=2)
    assert swept.results[5].game["keywords"]["delay"] == 5


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gym.make(SEMI, n_arms=2), "only 2 arms"),
        (lambda: gym.make(SEMI, adversary="punish-last"), "plays a set"),
        (lambda: gym.make(CONVEX, delay=3), "Unknown keyword"),
        (lambda: gym.make(BANDIT, delay=-1), "at least 0"),
        (lambda: gym.make(BANDIT, delay=[1, 2]), "2 numbers, but the horizon is 1000"),
        (lambda: gym.make(BANDIT, delay=[0.5] * 1000), "whole number"),
        (lambda: ba.EXP3().reset(gym.make(SEMI)), "Use OSMD"),
        (lambda: ba.OSMD().reset(gym.make(BANDIT)), SEMI),
        (lambda: ba.EXP4().reset(gym.make(BANDIT)), CONTEXTUAL),
        (lambda: ba.EG().reset(gym.make(CONTEXTUAL)), EXPERTS),
        (lambda: RegretWrapper(gym.make(SEMI), "switching", switches=1), "sets of arms"),
        (lambda: RegretWrapper(gym.make(CONTEXTUAL, adversary="punish-last"), "policy"), "experts"),
        (lambda: Advice(LOSSES, ADVICE[1:]), r"shape \(150, experts, 5\)"),
        (lambda: Advice(LOSSES, 2 * ADVICE), "round 0, expert 0.*sum to 1"),
        (lambda: Advice(LOSSES, np.full((150, 2), 5)), "an arm from 0 to 4"),
        (lambda: Advice(LOSSES, ADVICE, missing="drop"), "part the losses"),
    ],
)
def test_what_makes_no_sense_is_refused_by_name(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_an_agent_that_ignores_advice_shows_no_bound_against_the_experts():
    bounds = compare([ba.EXP3(), ba.EXP4()], CONTEXTUAL, seeds=2).summary()["bound"]
    assert np.isnan(bounds["EXP3"]) and bounds["EXP4"] == pytest.approx(
        math.sqrt(2e4 * math.log(8))
    )
