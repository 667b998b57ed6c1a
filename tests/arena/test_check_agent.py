import math

import numpy as np
import pytest

from bandit_agents import AGENTS, Agent
from bandit_arena import AgentCheckError, check_agent


class Exp3(Agent):
    """A student's correct EXP3. Each subclass breaks it in one way."""

    def start(self):
        k = self.rules.n_arms
        self.totals, self.probabilities = np.zeros(k), np.full(k, 1 / k)
        self.least_seen = np.full(k, np.inf)  # infinite, and no fault
        self.eta = np.sqrt(2 * np.log(k) / (k * self.rules.horizon))

    def choose(self):
        return np.searchsorted(self.probabilities.cumsum()[:-1], self.uniform())

    def uniform(self):
        return self.rng.random()

    def estimate(self, loss, p):
        return loss / p

    def learn(self, feedback):
        self.totals[feedback.action] += self.estimate(
            feedback.loss, self.probabilities[feedback.action]
        )
        weights = np.exp(-self.eta * (self.totals - self.totals.min()))
        self.probabilities = weights / weights.sum()


class UnweightedLosses(Exp3):
    def estimate(self, loss, p):
        return loss


class UnweightedRewards(Exp3):
    def estimate(self, loss, p):
        return loss - 1


class WrongSign(Exp3):
    def estimate(self, loss, p):
        return -loss / p


class Underflowing(Exp3):
    def learn(self, feedback):
        self.totals[feedback.action] += feedback.loss / self.probabilities[feedback.action]
        self.weights = np.exp(-self.eta * self.totals)
        self.probabilities = self.weights / self.weights.sum()


class Overflowing(Exp3):
    def learn(self, feedback):
        self.totals += 1
        self.totals[feedback.action] -= feedback.loss / self.probabilities[feedback.action]
        self.weights = np.exp(self.eta * self.totals)
        self.probabilities = self.weights / self.weights.sum()


class OverflowingHedge(Agent):
    needs = "full"

    def start(self):
        self.gains = np.zeros(self.rules.n_arms)
        self.eta = np.sqrt(8 * np.log(self.rules.n_arms) / self.rules.horizon)

    def choose(self):
        weights = np.exp(self.eta * self.gains).cumsum()
        return (weights[:-1] / weights[-1] < self.rng.random()).sum()

    def learn(self, feedback):
        self.gains += 1 - feedback.losses


class NeverRenormalised(OverflowingHedge):
    """Its weights stick at the smallest floats, with no flag from NumPy and no NaN."""

    def start(self):
        super().start()
        self.w = [1.0] * self.rules.n_arms

    def choose(self):
        self.probabilities = [one / sum(self.w) for one in self.w]
        return int(self.rng.random() > self.probabilities[0]) if len(self.w) == 2 else self.draw()

    def draw(self):
        return self.rng.choice(len(self.w), p=self.probabilities)

    def learn(self, feedback):
        losses = zip(self.w, feedback.losses.tolist(), strict=True)
        self.w = [weight * math.exp(-self.eta * loss) for weight, loss in losses]


class GlobalRandomness(Exp3):
    def uniform(self):
        return np.random.random()  # noqa: NPY002


class OwnSeed(Exp3):
    def start(self):
        super().start()
        self.rng = np.random.default_rng(0)


class Misreporting(UnweightedLosses):
    def choose(self):
        return self.rng.integers(self.rules.n_arms)


class OffByOne(Exp3):
    def choose(self):
        return super().choose() + 1


class Bgd(Agent):
    """A student's correct BGD, on the ball and the box."""

    shrinks = True

    def start(self):
        self.domain, horizon = self.rules.domain, self.rules.horizon
        self.v, self.delta = self.domain.centre, horizon**-0.25
        self.eta = self.delta / (self.domain.dim * horizon**0.5)

    def choose(self):
        u = self.rng.normal(size=self.domain.dim)
        self.u = u / np.linalg.norm(u)
        return self.v + self.delta * self.u

    def learn(self, feedback):
        step = self.eta * self.domain.dim / self.delta * feedback.loss * self.u
        self.v = self.domain.project(self.v - step, self.delta * self.shrinks)


class Mistyped(Bgd):
    def choose(self):
        return self.detla


class Unshrunken(Bgd):
    shrinks = False


class Clipping(Agent):
    needs = "gradient"

    def start(self):
        self.w = self.rules.domain.centre

    def choose(self):
        return self.w

    def learn(self, feedback):
        self.w = np.clip(self.w - feedback.gradient / self.rules.horizon**0.5, -1, 1)


@pytest.mark.parametrize("kind", [Exp3, Bgd])
@pytest.mark.slow
def test_a_correct_agent_passes(kind):
    assert len(check_agent(kind()).findings) >= 7


@pytest.mark.parametrize(
    ("kind", "check", "cause"),
    [
        (UnweightedLosses, "regret on alternating", "importance weighting"),
        (UnweightedRewards, "regret on a switch of the best arm", "rewards that are not divided"),
        (WrongSign, "regret on alternating", "wrong sign"),
        (Underflowing, "long runs", "overflow"),
        (Overflowing, "long runs", "overflow"),
        (OverflowingHedge, "long runs", "overflow"),
        (NeverRenormalised, "long runs", "underflow"),
        (Mistyped, "interface", "choose"),
        (GlobalRandomness, "seeding", "self.rng"),
        (OwnSeed, "seeding", "fixed seed"),
        (Misreporting, "probabilities", "another distribution"),
        (OffByOne, "interface", "choose"),
        (Clipping, "feasible actions", "clipped like a box"),
        (Unshrunken, "feasible actions", "not shrunk"),
    ],
)
@pytest.mark.slow
def test_a_broken_agent_is_caught_with_its_cause(kind, check, cause):
    with pytest.raises(AgentCheckError, match=f"FAILED  {check}") as caught:
        check_agent(kind())
    first = caught.value.report.failures[0]
    assert first.name == check
    assert cause in first.cause
    assert kind is not Mistyped or "'detla' (test_check_agent.py, line" in first.seen


FOILS = {
    "FollowTheLeader": ["ftl-killer", "ucb-killer"],
    "UCB1": ["a bad first impression", "ucb-killer"],
    "ThompsonSampling": ["a bad first impression"],
    "EpsilonGreedy": ["a switch of the best arm", "a bad first impression"],
    "Uniform": ["alternating", "a switch of the best arm", "a bad first impression"],
}


@pytest.mark.parametrize("name", AGENTS)
def test_shipped_agents_pass_and_those_without_a_bound_fail_only_their_traps(name):
    failures = check_agent(AGENTS[name](), raises=False).failures
    assert [finding.name for finding in failures] == [
        f"regret on {trap}" for trap in FOILS.get(name, [])
    ]
