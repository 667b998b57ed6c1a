"""Feedback models and compiled adversaries from outside the package are right, or are refused."""

import gymnasium as gym
import numba
import numpy as np
import pytest

from bandit_agents import EXP3, OGD, Agent
from bandit_arena import check_agent, compare
from bandit_envs.adversaries.base import NAMED, Adversary, AdversaryStages, named
from bandit_envs.engine import Stage, kernel
from bandit_envs.feedback import GRADIENT, LOSS, LOSSES, MODELS, FeedbackModel, Field
from bandit_envs.registry import GAMES, register


@pytest.fixture(autouse=True)
def registries_as_they_were():
    before = [(known, dict(known)) for known in (MODELS, GAMES, NAMED, gym.registry)]
    yield
    for known, entries in before:
        known.clear()
        known.update(entries)


def model(**members):
    usual = {"name": "mine", "fields": (LOSS, Field("flag", 1, (0, 1))), "__module__": __name__}
    return type("Mine", (FeedbackModel,), usual | members)


def make(actions="arms", **keywords):
    register("Mine-v0", actions, "mine")
    return gym.make("Mine-v0", **keywords)


def first_observation(env, action=0):
    env.reset(seed=0)
    return env.step(action)[0]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"fields": (Field("x"), LOSS)}, "must begin with LOSS"),
        ({"fields": (Field("bit", 1),)}, "no model can hide"),
        ({"fields": (LOSS,), "n_points": 2}, "VALUES if two points"),
        ({"n_points": 3}, "the limit is 2"),
        ({"fields": (LOSSES, LOSS)}, "list just one"),
        ({"fields": (LOSS, LOSSES)}, "list just one"),
        ({"fields": (LOSS, Field("x"), GRADIENT)}, "straight after LOSS"),
        ({"fields": LOSS}, "tuple of Fields"),
        ({"fields": (LOSS, "x")}, "tuple of Fields"),
        ({"fields": (LOSS, Field("x"), Field("x"))}, "field 'x' needs a Python name"),
        ({"fields": (LOSS, Field("action"))}, "field 'action' needs a Python name"),
        ({"fields": (LOSS, Field("x", (0, 1)))}, "length of Mine's field 'x'"),
        ({"fields": (LOSS, Field("x", bounds=(1, 0)))}, "bounds of Mine's field 'x'"),
        ({"name": "full"}, "belongs to bandit_envs.feedback.full.Full"),
    ],
)
def test_a_model_that_would_be_misread_is_refused_and_leaves_no_trace(members, message):
    before = dict(MODELS)
    with pytest.raises((TypeError, ValueError), match=message):
        model(**members)
    assert before == MODELS


def test_a_notebook_may_define_its_model_again_but_takes_no_built_in_name():
    model()
    assert model() is MODELS["mine"]
    with pytest.raises(ValueError, match="belongs to"):
        named("gap")(type("Gap", (Adversary,), {}))
    with pytest.raises(ValueError, match="belongs to another game"):
        register("ExpertAdvice-v0", "arms", "mine")
    assert gym.make("ExpertAdvice-v0").unwrapped.rules.feedback == "full"


def test_slips_in_the_registry_line_are_named():
    with pytest.raises(ValueError, match="'arms', 'subsets', 'points'"):
        make("convex")
    with pytest.raises(ValueError, match="Unknown name of a feedback model 'mine'"):
        make()


@kernel
def raise_flag(t, view):
    for run in range(len(view.loss)):
        view.revealed[-1, run] = 1.0


def not_a_kernel():
    return 0.0


@kernel
def calls_python(t, view):
    not_a_kernel()


@pytest.mark.parametrize(
    ("stages", "message"),
    [
        (lambda view: None, "Mine.stages must return a list"),
        (lambda view: Stage(raise_flag, view), "Mine.stages must return a list"),
        (lambda view: [Stage(raise_flag, [1.0])], "not a list"),
        (lambda view: [Stage(calls_python, view)], "stage calls_python.* need @kernel"),
    ],
)
def test_slips_in_stages_are_named(stages, message):
    model(stages=lambda self, dealt, view, evaluator: stages(view))
    with pytest.raises((TypeError, numba.NumbaError), match=message):
        first_observation(make())


def bowl(t, rng):
    return lambda w: ((w - 0.5) @ (w - 0.5) / 4, (w - 0.5) / 2)


@pytest.mark.parametrize("adversary", ["quadratic", bowl])
def test_a_field_after_the_gradient_leaves_the_gradient_as_it_was(adversary):
    def stages(self, dealt, view, evaluator):
        return [evaluator.differentiating(dealt, view), Stage(raise_flag, view)]

    model(fields=(LOSS, GRADIENT, Field("flag", 1, (0, 1))), stages=stages)
    mine = make("points", adversary=adversary)
    usual = gym.make("OnlineConvex-v0", adversary=adversary)
    *shown, clock = first_observation(usual, np.zeros(2))
    assert first_observation(mine, np.zeros(2)).tolist() == [*shown, 1, clock]
    regrets = [compare({"OGD": OGD(eta=0.1)}, env, seeds=[1]).regret for env in (mine, usual)]
    assert regrets[0]["OGD"] == pytest.approx(regrets[1]["OGD"], rel=1e-9)


def test_a_gradient_with_no_room_is_refused():
    model(stages=lambda self, dealt, view, evaluator: [evaluator.differentiating(dealt, view)])
    with pytest.raises(ValueError, match="needs room"):
        first_observation(make("points"), np.zeros(2))


@pytest.mark.slow
def test_the_checker_supplies_a_models_own_fields():
    class Reader(Agent):
        needs = "mine"

        def choose(self):
            return 0

        def learn(self, feedback):
            assert feedback.flag == 1

    model(stages=lambda self, dealt, view, evaluator: [Stage(raise_flag, view)])
    register("Mine-v0", "arms", "mine")
    passed = [one.name for one in check_agent(Reader(), raises=False).findings if one.passed]
    assert "long runs" in passed


@kernel
def deal_level(t, level, dealt):
    for run in range(dealt.values.shape[1]):
        dealt.values[-1, run] = level


@kernel
def look(t, action):
    pass


def adversary(stages, **members):
    def method(self, rules, keys, dealt, action):
        return stages(dealt, action)

    return named("mine")(type("Mine", (Adversary,), {"stages": method, **members}))()


def test_an_adversary_that_reads_the_action_says_so_and_reads_it_afterwards():
    def watching(dealt, action):
        return AdversaryStages([], watch=[Stage(look, action)])

    def peeking(dealt, action):
        return AdversaryStages([Stage(look, action)])

    for stages, message in (watching, "adaptive = True"), (peeking, "before it deals"):
        with pytest.raises(ValueError, match=message):
            first_observation(gym.make("AdversarialBandit-v0", adversary=adversary(stages)))
    declared = adversary(watching, adaptive=True)
    assert first_observation(gym.make("AdversarialBandit-v0", adversary=declared))[0] == 1


@pytest.mark.parametrize("level", [5.0, np.nan])
def test_a_compiled_adversary_is_held_to_its_bounds_on_arms_not_played(level):
    wild = adversary(lambda dealt, action: AdversaryStages([Stage(deal_level, level, dealt)]))
    env = gym.make("AdversarialBandit-v0", adversary=wild)
    with pytest.raises(ValueError, match="in round 0 Mine dealt"):
        first_observation(env)
    with pytest.raises(Exception, match="in round 0 Mine dealt"):
        compare([EXP3()], env, seeds=2)


def test_a_compiled_adversary_may_declare_wider_bounds():
    wide = adversary(
        lambda dealt, action: AdversaryStages([Stage(deal_level, 5.0, dealt)]),
        declare=lambda self, rules: {"loss_bounds": (0, 5)},
    )
    env = gym.make("ExpertAdvice-v0", n_arms=2, horizon=2, adversary=wide)
    assert first_observation(env).tolist() == [1, 0, 0, 5, 0.5]
