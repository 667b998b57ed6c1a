import copy
import pickle

import gymnasium as gym
import joblib
import numpy as np
import pytest
from gymnasium import wrappers

import bandit_agents as ba
from bandit_agents import AGENTS, Agent, Rules
from bandit_arena.experiments.homes import accepts
from bandit_envs import Ball, Simplex
from helpers import (
    BANDIT,
    CONVEX,
    EXPERTS,
    GRADIENT,
    TWO_POINT,
    Greedy,
    at_home,
    play,
    regrets,
    steps,
)


def through_joblib(item, folder):
    joblib.dump(item, folder / "saved")
    return joblib.load(folder / "saved")


@pytest.mark.parametrize("name", AGENTS)
def test_a_copy_made_mid_episode_carries_on_identically(name, tmp_path):
    agent, env = at_home(name, horizon=60)
    episode = steps(agent, env)
    for _ in range(25):
        _, seen, *_ = next(episode)
    pair = agent, env
    copies = [pickle.loads(pickle.dumps(pair)), copy.deepcopy(pair), through_joblib(pair, tmp_path)]
    for action, *_ in episode:
        for twin, game in copies:
            np.testing.assert_array_equal(twin.act(seen), action)
            observation, reward, *_ = game.step(action)
            twin.update(action, reward, observation)
        seen = observation


@pytest.mark.parametrize("name", AGENTS)
def test_an_agent_plays_from_hand_written_rules_as_it_does_in_an_env(name):
    agent, env = at_home(name, horizon=40)
    twin, rules = AGENTS[name](), env.unwrapped.rules
    twin.reset(Rules(**vars(rules)), seed=0)
    before = env.reset(seed=0)[0]
    for action, seen, reward, _ in steps(agent, env):
        advice = {"advice": before[11:-1].reshape(-1, 10)} if rules.n_experts else {}
        np.testing.assert_array_equal(twin.act(**advice), action)
        before = seen
        told = {
            "semi-bandit": {"chosen_losses": seen[11:-1]},
            "full": {"losses": seen[10:-1]},
            "gradient": {"gradient": seen[3:-1]},
            "two-point": {"values": seen[4:-1]},
        }
        twin.update(action, reward, **told.get(rules.feedback, {}))


@pytest.mark.parametrize(
    "name",
    [
        "EG",
        "AdaHedge",
        "MLPoly",
        "TrackingMLPoly",
        "FollowTheLeader",
        "EXP3",
        "EXP3IX",
        "TsallisINF",
        "UCB1",
        "ThompsonSampling",
        "EpsilonGreedy",
    ],
)
def test_an_anytime_agent_learns_with_no_horizon(name):
    agent, losses, arms = AGENTS[name](), [1.0, 0.0, 1.0], []
    agent.reset(Rules(n_arms=3, feedback="full"), seed=0)
    for _ in range(500):
        arms.append(agent.act())
        agent.update(arms[-1], -losses[arms[-1]], losses=losses)
    assert arms.count(1) > 350
    assert agent.regret_bound(agent.rules) is None


@pytest.mark.parametrize("name", AGENTS)
@pytest.mark.parametrize("horizon", [1, 20])
def test_one_arm_one_round_and_one_dimension_work(name, horizon):
    agent, home = at_home(name)
    sizes = (
        [{"dim": 1, "domain": one} for one in ("ball", "simplex")]
        if home.unwrapped.rules.convex
        else [{"n_arms": 1} | ({"n_chosen": 1} if name == "OSMD" else {})]
    )
    envs = [
        env
        for size in sizes
        if accepts(agent, env := gym.make(home.spec.id, horizon=horizon, **size))
    ]
    assert len(envs) == len(sizes) or name in ("SCRiBLe", "HazanLevy")
    for env in envs:
        rules, regret = env.unwrapped.rules, play(agent, env).regret
        alone = not rules.convex or rules.domain.name == "simplex"
        assert regret == pytest.approx(0, abs=1e-12) if alone else abs(regret) <= horizon
        bound = agent.regret_bound(rules)
        assert bound is None or 0 <= bound.value < np.inf


@pytest.mark.parametrize(
    ("agent", "ids"),
    [
        (ba.EXP3(), [BANDIT, EXPERTS]),
        (Greedy(), [BANDIT, EXPERTS]),
        (ba.BGD(), [CONVEX, TWO_POINT, GRADIENT]),
    ],
)
def test_extra_feedback_changes_nothing(agent, ids):
    assert len({play(agent, gym.make(id, horizon=100), seed=3).regret for id in ids}) == 1


@pytest.mark.parametrize(
    ("agent", "id", "cure"),
    [
        (ba.EG(), BANDIT, EXPERTS),
        (ba.OGD(), CONVEX, GRADIENT),
        (ba.TwoPointBGD(), GRADIENT, TWO_POINT),
        (ba.EXP3(), CONVEX, BANDIT),
        (ba.BGD(), BANDIT, CONVEX),
        (ba.EG(), GRADIENT, "simplex"),
        (ba.BGD(delta=2), CONVEX, "Lower delta"),
        (ba.BGD(delta=0.5, alpha=0.1), CONVEX, "Lower delta"),
    ],
)
def test_a_game_that_does_not_fit_is_refused_with_the_cure(agent, id, cure):
    with pytest.raises(ValueError, match=cure):
        agent.reset(gym.make(id))


@pytest.mark.parametrize("eta", [-1, 0, np.nan, np.inf, "0.1", True])
@pytest.mark.parametrize("kind", [ba.EG, ba.EXP3, ba.BGD, ba.OGD, ba.TwoPointBGD, ba.EXP3S])
def test_a_bad_rate_is_refused(kind, eta):
    with pytest.raises(ValueError, match="eta must be"):
        kind(eta=eta)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((-1, -0.5), "from 0 to 2"),
        ((1.5, -0.5), "integer"),
        ((0, np.nan), "loss_bounds"),
        ((0, 1.0), "Reward is minus the loss"),
        ((0, -0.5), "needs the round's losses"),
        ((0, -0.5, np.zeros(4)), "7 numbers"),
        ((0, -0.5, np.full(7, np.nan)), "finite"),
        ((0, -0.5, np.full(7, 3.0)), "loss_bounds"),
    ],
)
def test_a_bad_update_leaves_the_agent_as_it_was(arguments, message):
    agent = ba.EG()
    agent.reset(Rules(n_arms=3, horizon=10, feedback="full"), seed=0)
    before = pickle.dumps(agent)
    with pytest.raises(ValueError, match=message):
        agent.update(*arguments)
    assert pickle.dumps(agent) == before


def test_an_agent_refuses_feedback_that_it_cannot_learn_from():
    agent = ba.BGD()
    agent.reset(Rules(domain=Ball(2), horizon=100), seed=0)
    with pytest.raises(ValueError, match="what act"):
        agent.update(agent.act() / 2, -0.5)
    agent = ba.EXP3(eta=1000)
    agent.reset(Rules(n_arms=2), seed=0)
    agent.update(0, -1.0)
    with pytest.raises(ValueError, match="probability of 0"):
        agent.update(0, -1.0)


def test_an_agent_must_be_reset_first():
    with pytest.raises(RuntimeError, match="reset"):
        ba.EXP3().act()


class Halved(gym.Wrapper):
    def step(self, action):
        observation, reward, *rest = self.env.step(action)
        return observation, reward / 2, *rest


@pytest.mark.parametrize(
    "wrapper", [wrappers.NormalizeObservation, wrappers.NormalizeReward, Halved]
)
def test_a_reference_agent_is_not_misled_by_a_wrapper(wrapper):
    with pytest.raises(ValueError, match=f"{wrapper.__name__} alters the feedback"):
        regrets(ba.EXP3(), wrapper(gym.make(BANDIT)), 2)


def test_a_harmless_wrapper_is_accepted():
    env = gym.make(CONVEX, horizon=30)
    assert regrets(ba.BGD(), gym.Wrapper(env), 2).tolist() == regrets(ba.BGD(), env, 2).tolist()


def test_feedback_holds_the_point_as_played_and_what_was_revealed():
    class Outside(Agent):
        needs = "gradient"

        def choose(self):
            return [3.0, 1.0]

        def learn(self, feedback):
            self.feedback = feedback

    agent = Outside()
    _, seen, reward, _ = next(steps(agent, gym.make(GRADIENT, domain=Simplex(2))))
    assert agent.feedback.action.tolist() == [1, 0]
    assert (agent.feedback.loss, agent.feedback.losses) == (-reward, None)
    assert agent.feedback.gradient.tolist() == seen[3:5].tolist()


def test_agent_and_adversary_draw_independently_from_one_seed():
    """Were the streams shared, Uniform's arm would give away the round's first coin."""
    env = gym.make(EXPERTS, n_arms=2, horizon=1, adversary="coin-flips")
    pairs = np.array(
        [(arm, seen[2]) for seed in range(1000) for arm, seen, *_ in steps(ba.Uniform(), env, seed)]
    )
    assert abs(np.corrcoef(pairs.T)[0, 1]) < 4 / np.sqrt(1000)


def test_labels_show_the_settings_that_were_changed():
    class Mine(Agent):
        def __init__(self, rate=1, mode="a"):
            self.step = rate

    labels = map(str, [ba.EXP3(), ba.EXP3(0.1), ba.BGD(tuning="fkm1"), Mine(2, mode="a"), Greedy()])
    assert list(labels) == ["EXP3", "EXP3(eta=0.1)", "BGD(tuning='fkm1')", "Mine(rate=2)", "Greedy"]


@pytest.mark.parametrize(
    ("agent", "id"),
    [
        (ba.EG(), BANDIT),
        (ba.EG(), GRADIENT),
        (ba.OGD(), CONVEX),
        (ba.TwoPointBGD(), CONVEX),
        (ba.EXP3(), CONVEX),
    ],
)
def test_there_is_no_bound_for_a_game_that_the_agent_cannot_play(agent, id):
    assert agent.regret_bound(gym.make(id).unwrapped.rules) is None


def test_checks_cannot_be_sidestepped_by_accident():
    agent = ba.UCB1()
    agent.reset(Rules(n_arms=3))
    with pytest.raises(ValueError, match="from 0 to 2"):
        agent.learn(ba.Feedback(3, 0.5))
    agent = ba.EXP3()
    agent.eta = -1
    with pytest.raises(ValueError, match="positive"):
        agent.reset(Rules(n_arms=3))
    with pytest.raises(TypeError, match="eta"):
        Greedy(eta=0.1)
