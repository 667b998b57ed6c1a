"""Compiled agents and adversaries in every interface."""

import copy
import dataclasses
import functools
import pickle
import time

import gymnasium as gym
import joblib
import numpy as np
import pytest

from bandit_agents import EG, EXP3, OGD, Agent, BatchAgent, JitError, Rules, jit
from bandit_arena import bench, check_agent, compare, find_worst_case, sweep
from bandit_envs import Custom, RegretWrapper, VectorRegretWrapper
from helpers import BANDIT, CONVEX, EXPERTS, GRADIENT, TWO_POINT

pytestmark = pytest.mark.slow

RATE = 1.0
GAP = 0.2


class Mine(Agent):
    def __init__(self, eta=0.05, log=None):
        self.eta = eta
        self.log = [] if log is None else log

    def start(self):
        self.totals = np.zeros(self.rules.n_arms)

    @property
    def probabilities(self):
        w = np.exp(-RATE * self.eta * (self.totals - self.totals.min()))
        return w / w.sum()

    def choose(self):
        return self.rng.choice(len(self.totals), p=self.probabilities)

    def learn(self, feedback):
        self.totals[feedback.action] += feedback.loss / self.probabilities[feedback.action]
        self.log.append(feedback.loss)


Fast = jit(Mine)
SHORT = gym.make(BANDIT, horizon=200)


def coins(t, rng, rules, gap=0.2):
    return rng.random(rules.n_arms) < means(t, rules, gap)


def means(t, rules, gap=0.2):
    return 0.5 - gap * (np.arange(rules.n_arms) == 0)


def grudge():
    pulls = np.zeros(10)
    worst = 0

    def deal(t, actions, rng):
        nonlocal worst
        if t == 0:
            return [0] * 10
        pulls[actions[-1]] += rng.random()
        worst = max(worst, pulls.argmax())
        return GAP + (np.arange(10) == worst) / 2

    return deal


def play(agent, env, seed=0, rounds=None, between=lambda t: None):
    env = RegretWrapper(env)
    observation, _ = env.reset(seed=seed)
    agent.reset(env, seed=seed)
    for t in range(rounds or env.unwrapped.rules.horizon):
        between(t)
        action = agent.act(observation)
        observation, reward, *_ = env.step(action)
        agent.update(action, reward, observation)
    return env


def regrets(agent, env, **options):
    (found,) = compare([agent], env, **{"seeds": 3} | options).regret.values()
    return found.tolist()


def test_a_seed_gives_one_answer_by_hand_in_any_batch_and_on_any_number_of_workers():
    env = gym.make(BANDIT, horizon=30_000, adversary=jit(coins))  # long enough to amplify a digit
    many = regrets(Fast(eta=0.01), env, seeds=40, workers=2)
    assert many == regrets(Fast(eta=0.01), env, seeds=40, workers=1)
    assert many[37:38] == regrets(Fast(eta=0.01), env, seeds=[37])
    assert many[37] == play(Fast(eta=0.01), env, seed=37).regret


def test_jit_leaves_the_plain_class_alone_and_the_compiled_one_runs_no_python():
    class Timed(Mine):
        def learn(self, feedback):
            self.last = time.time()

    play(Timed(), SHORT)
    with pytest.raises(JitError, match=r"time\.time"):
        play(jit(Timed)(), SHORT)
    play(Timed(), SHORT)


def test_as_a_decorator_it_keeps_the_class_that_its_own_code_names():
    @dataclasses.dataclass
    @jit
    class Child(Mine):
        scale: float = 2.0

        def start(self):
            Mine.__init__(self)
            super(Child, self).start()  # noqa: UP008

        def learn(self, feedback):
            super(Child, self).learn(feedback._replace(loss=self.scale * feedback.loss))  # noqa: UP008

    assert regrets(Child(scale=2.0), SHORT) == regrets(Mine(eta=0.1), SHORT)


@pytest.mark.parametrize("kind", ["mixture", "pseudo", "dynamic"])
def test_each_kind_of_regret_is_that_of_the_plain_agent(kind):
    assert regrets(Fast(), SHORT, kind=kind) == pytest.approx(regrets(Mine(), SHORT, kind=kind))


def test_it_plays_under_wrappers_and_against_a_plain_adversary():
    wrapped = gym.wrappers.TransformReward(SHORT, lambda reward: reward / 2)
    for env in (wrapped, gym.make(BANDIT, horizon=200, adversary=grudge())):
        assert regrets(Fast(), env) == regrets(Mine(), env)


def test_the_loop_can_read_and_change_the_state_between_rounds(monkeypatch):
    def story(kind):
        log = []
        agent = kind(log=log)
        seen = []

        def between(t):
            seen.extend([len(log), agent.totals.sum(), vars(agent)["eta"], *agent.probabilities])
            if t == 20:
                agent.eta = 0.5
            if t == 40:
                agent.totals[:] = 0
                log.clear()
            if t == 60:
                agent.totals = agent.totals + np.arange(10)
            monkeypatch.setitem(globals(), "RATE", 1.0 if t < 80 else 0.25)

        return [play(agent, SHORT, between=between).regret, *seen, *agent.log]

    assert story(Fast) == pytest.approx(story(Mine))


def test_the_loop_can_override_what_the_class_inherits():
    class Child(Fast):
        pass

    agent = Child()
    play(agent, SHORT, rounds=5)
    Child.choose = lambda self: 7
    assert [agent.act() for _ in range(5)] == [7] * 5


def test_a_list_that_the_loop_has_taken_stays_the_agents_own():
    agent = Fast()
    play(agent, SHORT, rounds=5)
    log = agent.log
    agent.update(agent.act(), -0.5)
    assert log[5:] == [0.5]
    log.clear()
    agent.update(agent.act(), -0.25)
    assert log == agent.log == [0.25]


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda one: pickle.loads(pickle.dumps(one))])
def test_a_copy_in_the_middle_of_an_episode_carries_on_identically(copied):
    agent = Fast()
    env = play(agent, gym.make(BANDIT, adversary=jit(Walk)()), rounds=50)

    def rest(agent, env):
        for _ in range(50):
            action = agent.act()
            agent.update(action, env.step(action)[1])
        return type(agent), agent.log, env.regret

    twins = copied(agent), copied(env)
    assert rest(*twins) == rest(agent, env)


class Walk:
    def __init__(self, sigma=0.05):
        self.sigma = sigma
        self.path = [np.full(10, 0.5)]

    def __call__(self, t, actions, rng):
        self.path.append(np.clip(self.path[-1] + rng.normal(0, self.sigma, 10), 0, 1))
        return self.path[-1] * (1 + (len(actions) > 0 and actions[-1] == 0)) / 2


def test_each_run_of_an_adversary_has_its_own_closure_by_hand_and_in_a_vector_env():
    plain = regrets(EXP3(), gym.make(BANDIT, horizon=200, adversary=grudge()))
    deal = jit(grudge())
    assert regrets(EXP3(), gym.make(BANDIT, horizon=200, adversary=deal)) == plain
    assert play(EXP3(), gym.make(BANDIT, horizon=200, adversary=deal), seed=1).regret == plain[1]
    found = []
    for adversary in (deal, grudge()):
        envs = VectorRegretWrapper(gym.make_vec(BANDIT, 3, horizon=40, adversary=adversary))
        envs.reset(seed=0)
        found.append([envs.step([t % 10, 1, 2])[1].tolist() for t in range(90)])
    assert found[0] == found[1]


def test_an_adversarys_options_and_means_are_swept_as_a_plain_ones_are():
    def swept(deal):
        env = gym.make(BANDIT, horizon=200, adversary=Custom(deal, means=means))
        return sweep([EXP3()], env, "adversary.gap", [0.1, 0.4], seeds=3, kind="pseudo").summary()

    assert swept(jit(coins)).equals(swept(coins))
    lying = Custom(functools.partial(jit(coins), gap=0.5), means=np.full(10, 0.5))
    with pytest.raises(ValueError, match="not those of the losses"):
        compare([EXP3()], gym.make(BANDIT, adversary=lying), seeds=2, kind="pseudo")


def test_a_change_that_a_compiled_adversary_would_miss_is_refused(monkeypatch):
    env = gym.make(BANDIT, adversary=jit(grudge()))
    with pytest.raises(JitError, match="`GAP`, which other code changed"):
        play(EXP3(), env, between=lambda t: monkeypatch.setitem(globals(), "GAP", t // 100 / 10))
    assert play(EXP3(), env, rounds=1).total_loss == 0


def bowl(t, rng):
    target = rng.uniform(-0.5, 0.5, 2)
    return lambda w: ((w - target) @ (w - target) / 4, (w - target) / 2)


def test_a_convex_adversarys_comparator_is_the_plain_ones_and_is_certified():
    def played(deal):
        adversary = Custom(deal, lipschitz=1.0, gradient_bounds=(-1, 1))
        return compare([OGD()], gym.make(GRADIENT, horizon=60, adversary=adversary), seeds=2).runs[
            "OGD"
        ]

    compiled = played(jit(bowl))
    assert compiled.certified
    np.testing.assert_allclose(compiled.curves, played(bowl).curves, atol=1e-6)


class Outward(Agent):
    def __init__(self, reach=2.0):
        self.reach = reach

    def choose(self):
        return self.reach * self.rng.random(2)


@pytest.mark.parametrize("id", [CONVEX, TWO_POINT])
def test_points_outside_the_domain_are_projected_and_counted_or_refused(id):
    env = gym.make(id, horizon=100)
    plain, compiled = (
        compare([kind()], env, seeds=3).runs["Outward"] for kind in (Outward, jit(Outward))
    )
    assert compiled.projected.tolist() == plain.projected.tolist() != [0] * 3
    np.testing.assert_allclose(compiled.curves, plain.curves, atol=1e-9)
    with pytest.raises(ValueError, match="outside the ball"):
        regrets(jit(Outward)(), gym.make(id, on_infeasible="raise"))
    with pytest.raises(ValueError, match="must be finite"):
        regrets(jit(Outward)(reach=np.nan), env)


@jit
class Slipping(Agent):
    def __init__(self, arm):
        self.arm = arm

    def start(self):
        self.t = 0
        self.unlucky = int(self._episode_keys[0]) == UNLUCKY

    def choose(self):
        self.t += 1
        if self.unlucky and self.t == 78:
            return [0, 10, -1][self.arm]
        return 0


UNLUCKY = int(np.random.SeedSequence(5).generate_state(1, np.uint64)[0])


@pytest.mark.parametrize(
    ("arm", "seen"), [(1, "0 to 9. Got 10"), (2, "0 to 9. Got -1"), (3, "IndexError")]
)
def test_a_failure_names_its_seed_and_round_and_spares_the_others(arm, seen):
    with pytest.warns(RuntimeWarning, match=seen):
        results = compare({"slipping": Slipping(arm), "ours": EXP3()}, SHORT, seeds=20)
    failure = results.failures["slipping"]
    assert (failure.seed, failure.round, list(results.regret)) == (5, 77, ["ours"])
    assert ("test_playing.py, line" in str(failure)) == (arm == 3)


@pytest.mark.parametrize(
    ("loss", "seen"), [(1.5, "round 9, arm 0 has 1.5"), (np.nan, "must be finite")]
)
def test_an_adversarys_losses_are_held_to_their_bounds(loss, seen):
    env = gym.make(BANDIT, adversary=jit(lambda t, rng: np.full(10, loss if t == 9 else 0.0)))
    with pytest.raises(ValueError, match=seen) as raised:
        regrets(EXP3(), env)
    assert "adversary" in raised.value.__notes__[-1]


def test_a_fixed_seed_or_the_clock_is_refused_as_for_plain_python():
    @jit
    class Fixed(Mine):
        def start(self):
            super().start()
            self.rng = np.random.default_rng(0)

    @jit
    class Clocked(Mine):
        def start(self):
            super().start()
            self.rng = np.random.default_rng(time.time_ns())

    with pytest.raises(ValueError, match="fixed seed"):
        regrets(Fixed(), SHORT)
    with pytest.raises(ValueError, match="played twice"):
        regrets(Clocked(), SHORT)


def test_the_tools_take_it():
    swept = [sweep([kind()], SHORT, "eta", [0.01, 0.1], seeds=3).summary() for kind in (Mine, Fast)]
    assert swept[0].equals(swept[1])
    assert "Mine" in repr(bench([Fast()], seeds=2))
    worst = find_worst_case(
        Fast(), gym.make(BANDIT, n_arms=2, horizon=100), candidates=20, fresh_seeds=50
    )
    assert worst.regret > 5


def test_the_checker_finds_weights_that_vanish():
    @jit
    class Fading(Agent):
        def start(self):
            self.w = np.ones(self.rules.n_arms)

        def choose(self):
            return np.argmax(self.w / self.w.sum() * self.rng.random(len(self.w)))

        def learn(self, feedback):
            self.w[feedback.action] *= np.exp(-feedback.loss)

    assert "long runs" in [one.name for one in check_agent(Fading(), raises=False).failures]


def test_it_plays_in_other_processes():
    expected = regrets(Fast(), gym.make(BANDIT, horizon=200, adversary=jit(coins)))
    env = gym.make(BANDIT, horizon=200, adversary=jit(coins))
    (found,) = joblib.Parallel(2)([joblib.delayed(regrets)(Fast(), env)])
    assert found == expected


def test_fields_that_an_agent_does_not_need_may_be_left_out():
    @jit
    class Curious(Mine):
        def learn(self, feedback):
            self.log.append(0.0 if feedback.losses is None else feedback.losses.sum())

    agent = Curious()
    agent.reset(Rules(n_arms=2, feedback="full"))
    agent.update(agent.act(), -1.0)
    agent.update(agent.act(), -1.0, losses=[1.0, 0.5])
    assert agent.log == [0, 1.5]
    assert regrets(Fast(), gym.make(EXPERTS, horizon=50)) == regrets(
        Mine(), gym.make(EXPERTS, horizon=50)
    )


class Acting(Mine):
    def act(self, observation=None):
        return 0


@pytest.mark.parametrize(
    ("misuse", "advice"),
    [
        (lambda: jit(Mine()), r"jit\(Mine\)"),
        (lambda: jit(EG), "reference agent"),
        (lambda: jit(BatchAgent), "one of the two"),
        (lambda: jit(Rules), "needs no @jit"),
        (lambda: jit(Acting)().reset(SHORT), "overrides act"),
    ],
)
def test_what_jit_is_not_for_is_refused(misuse, advice):
    with pytest.raises(JitError, match=advice):
        misuse()
