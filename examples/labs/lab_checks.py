"""The checks of the labs' exercises: for each, its cases, the right answer and the usual slips."""

import numpy as np
from lab_judge import NotYet, check, is_same, judge
from numpy.linalg import norm
from scipy.special import softmax

from bandit_agents import Rules
from bandit_envs import Ball

CASES = 100
GAMES = 7  # that an agent plays
ROUNDS = 40  # of each


def sizes(count=CASES):
    """A generator and a size for each case. Small ones come first, to be worked by hand."""
    rng = np.random.default_rng(0)
    return [(rng, 2 + i % 7) for i in range(count)]


def numbers(rng, *shape, low=0.05, high=1.0):
    return np.round(rng.uniform(low, high, shape), 2)


def distribution(rng, size):
    return normalised(rng.integers(1, 10, size))


def normalised(weights):
    return weights / np.sum(weights)


def only(arm, value, size):
    vector = np.zeros(size)
    vector[arm] = value
    return vector


# Lab 1


def check_leader(function):
    cases = [{"totals": rng.integers(0, 6, d) / 2} for rng, d in sizes()]
    slips = {
        "That is the leader's total. Return its index, with argmin.": np.min,
        "The leader has the least loss, not the most.": np.argmax,
        "Break ties towards the lowest index.": lambda L: len(L) - 1 - L[::-1].argmin(),
        "Experts count from 0.": lambda L: L.argmin() + 1,
    }
    check(function, cases, np.argmin, slips)


def check_exponential_weights(function):
    cases = [{"totals": numbers(rng, d, high=5), "eta": numbers(rng)} for rng, d in sizes()]
    cases.append({"totals": np.array([5000.0, 5002]), "eta": 0.5})
    cases.append({"totals": np.array([0.0, 5000]), "eta": 0.5})
    cases.append({"totals": np.array([5000.0, 0]), "eta": 0.5})
    slips = {
        "The sign is wrong: more loss means less weight.": lambda L, eta: softmax(eta * L),
        "eta is missing from the exponent.": lambda L, eta: softmax(-L),
        "Multiply by eta; do not divide.": lambda L, eta: softmax(-L / eta),
        "Divide the weights by their sum.": lambda L, eta: np.exp(-eta * (L - L.min())),
        "The weights must sum to 1.": lambda L, eta: np.exp(-eta * L),
        "Every weight became 0, and 0/0 is nan. Subtract the least total before exp.": (
            lambda L, eta: normalised(np.exp(-eta * L))
        ),
        "Subtracting the largest total, or the mean, makes exp overflow. Subtract the least.": (
            lambda L, eta: normalised(np.exp(-eta * (L - L.max())))
        ),
        "The first total may be far above the others. Subtract the least.": (
            lambda L, eta: normalised(np.exp(-eta * (L - L[0])))
        ),
    }
    check(function, cases, lambda L, eta: softmax(-eta * L), slips)


def check_eg(agent_class):
    def rate(d, T):
        return np.sqrt(8 * np.log(d) / T)

    slips = {
        "The sign is wrong: more loss means less weight.": (
            lambda p, arm, losses, eta: reweighed(p, -eta * losses)
        ),
        "Add each round's losses to the totals, with +=.": (
            lambda p, arm, losses, eta: softmax(-eta * losses)
        ),
        "Every expert's loss is shown. Use feedback.losses, not just your own.": (
            lambda p, arm, losses, eta: reweighed(p, eta * only(arm, losses[arm], len(p)))
        ),
    }
    check_updates(
        agent_class, "full", lambda p, arm, losses, eta: reweighed(p, eta * losses), slips, rate
    )


def reweighed(p, charges):
    return normalised(p * np.exp(-charges))


def check_updates(agent_class, feedback, right, slips, rate):
    """Hold each round's distribution against the one that should follow from the round before."""
    cases = []
    answers = []
    for rng, d in sizes(GAMES):
        agent = started(agent_class, Rules(n_arms=d, horizon=ROUNDS * d, feedback=feedback))
        eta = tuned(agent, "eta", rate(d, ROUNDS * d), f"d = {d} and T = {ROUNDS * d}")
        rounds = list(rounds_of(agent, numbers(rng, ROUNDS, d)))
        if not is_same(rounds[0]["p"], np.full(d, 1 / d)):
            raise NotYet(f"self.probabilities should start uniform, not as {rounds[0]['p']}.")
        cases += [one | {"eta": eta} for one in rounds[:-1]]
        answers += [one["p"] for one in rounds[1:]]
    judge("your next self.probabilities was", cases, answers, right, slips)
    check_draws(agent_class, feedback)
    print(f"Correct, in {len(cases)} rounds.")


def started(agent_class, rules):
    agent = agent_class()
    agent.reset(rules, seed=0)
    return agent


def tuned(agent, name, right, where):
    value = getattr(agent, name, None)
    if not is_same(value, right):
        raise NotYet(f"With {where}, start should set self.{name} to {right:.4g}, not {value}.")
    return right


def rounds_of(agent, table):
    for losses in table:
        arm = agent.act()
        if getattr(agent, "probabilities", None) is None:
            raise NotYet("Keep the distribution that you draw from in self.probabilities.")
        yield {"p": np.array(agent.probabilities, float), "arm": arm, "losses": losses}
        shown = {"losses": losses} if agent.rules.feedback == "full" else {}
        agent.update(arm, -losses[arm], **shown)


def check_draws(agent_class, feedback):
    """Two arms take turns to lose and the third always does, so p is mixed but not uniform."""
    rules = Rules(n_arms=3, horizon=400, feedback=feedback)
    table = np.tile([[1.0, 0, 1], [0, 1, 1]], (200, 1))
    first, second = (list(rounds_of(started(agent_class, rules), table)) for _ in range(2))
    arms = np.array([one["arm"] for one in first])
    p = np.array([one["p"] for one in first])
    if (p[np.arange(len(arms)), arms] == p.max(1)).all():
        raise NotYet("You always play the likeliest arm. Draw it, with self.rng.choice(d, p=...).")
    check_seeding(arms, [one["arm"] for one in second])
    surplus = np.bincount(arms, minlength=3) - p.sum(0)
    if (np.abs(surplus) > 5 * np.sqrt((p * (1 - p)).sum(0)) + 2).any():
        raise NotYet("Your draws do not follow self.probabilities. Pass them to choice, as p=...")


def check_seeding(first, second):
    if not is_same(first, second):
        raise NotYet("One seed gave two different runs. Draw with self.rng, and not np.random.")


# Lab 2


def estimate(arm, loss, p):
    return only(arm, loss / p[arm], len(p))


ESTIMATE_SLIPS = {
    "Divide by the arm's probability, or rare arms look too good.": (
        lambda arm, loss, p: only(arm, loss, len(p))
    ),
    "Divide by the probability; do not multiply.": (
        lambda arm, loss, p: only(arm, loss * p[arm], len(p))
    ),
    "Divide by the arm's own probability, not by 1/d.": (
        lambda arm, loss, p: only(arm, loss * len(p), len(p))
    ),
    "1 - loss is the gain. This estimates the loss itself.": (
        lambda arm, loss, p: estimate(arm, 1 - loss, p)
    ),
    "Only the arm that you pulled gets an estimate. The others get 0.": (
        lambda arm, loss, p: loss / p
    ),
    "The sign is wrong: a loss is not a reward.": lambda arm, loss, p: -estimate(arm, loss, p),
}


def check_estimate(function):
    cases = [
        {"arm": rng.integers(d), "loss": numbers(rng), "p": distribution(rng, d)}
        for rng, d in sizes()
    ]
    slips = ESTIMATE_SLIPS | {
        "There are not always three arms. Take their number from len(p).": (
            lambda arm, loss, p: only(arm, loss / p[arm], 3)
        ),
        "Return a whole vector, with 0 for the other arms.": lambda arm, loss, p: loss / p[arm],
    }
    check(function, cases, estimate, slips)


def check_exp3(agent_class):
    def rate(d, T):
        return np.sqrt(2 * np.log(d) / (d * T))

    def step_by(guess):
        return lambda p, arm, losses, eta: reweighed(p, eta * guess(arm, losses[arm], p))

    slips = {hint: step_by(slip) for hint, slip in ESTIMATE_SLIPS.items()}
    check_updates(agent_class, "bandit", step_by(estimate), slips, rate)


# Lab 3


def one_point_estimate(loss, u, delta):
    return len(u) / delta * loss * u


ONE_POINT_SLIPS = {
    "The factor d, the length of u, is missing.": lambda loss, u, delta: loss * u / delta,
    "The loss and the factor d are both missing.": lambda loss, u, delta: u / delta,
    "The loss is missing.": lambda loss, u, delta: len(u) * u / delta,
    "Divide by delta.": lambda loss, u, delta: len(u) * loss * u,
    "d is not always 2. Take it from len(u).": lambda loss, u, delta: 2 * loss * u / delta,
    "The sign is wrong. The estimate points uphill, and the step subtracts it.": (
        lambda loss, u, delta: -one_point_estimate(loss, u, delta)
    ),
}


def check_one_point_estimate(function):
    cases = []
    for rng, d in sizes():
        u = rng.normal(size=d)
        cases.append({"loss": numbers(rng), "u": u / norm(u), "delta": numbers(rng)})
    check(function, cases, one_point_estimate, ONE_POINT_SLIPS)


def project(v, alpha):
    return Ball(len(v)).project(v, float(alpha))


PROJECTION_SLIPS = {
    "From the ball's own edge, v + delta u can leave. Project onto the radius 1 - alpha.": (
        lambda v, alpha: project(v, 0)
    ),
    "A point that is already inside must stay where it is.": (
        lambda v, alpha: (1 - alpha) * project(v, 0)
    ),
    "Move a point only if it lies outside.": lambda v, alpha: (1 - alpha) * v / norm(v),
    "A point is outside once its length passes 1 - alpha, not 1.": (
        lambda v, alpha: v if norm(v) <= 1 else project(v, alpha)
    ),
    "Clipping each coordinate projects onto a box. Scale the whole vector.": (
        lambda v, alpha: np.clip(v, alpha - 1, 1 - alpha)
    ),
    "The projection is missing.": lambda v, alpha: v,
}


def check_projection(function):
    cases = [
        {"v": numbers(rng, d, low=-0.8, high=0.8), "alpha": numbers(rng, high=0.5)}
        for rng, d in sizes()
    ]
    check(function, [*cases, {"v": np.zeros(2), "alpha": 0.5}], project, PROJECTION_SLIPS)


def check_bgd(agent_class):
    def step_by(guess, projection):
        return lambda v, u, loss, eta, delta: projection(v - eta * guess(loss, u, delta), delta)

    cases = []
    answers = []
    for rng, d in sizes(GAMES):
        T = ROUNDS * d
        agent = started(agent_class, Rules(domain=Ball(d), horizon=T, lipschitz=0.5))
        where = f"d = {d}, T = {T} and L = 0.5"
        delta = tuned(agent, "delta", min(1, T**-0.25 * np.sqrt(d)), where)
        eta = tuned(agent, "eta", delta / (d * np.sqrt(T)), where)
        if not is_same(getattr(agent, "v", None), np.zeros(d)):
            raise NotYet(f"With d = {d}, start should set self.v to {d} zeros.")
        for loss in numbers(rng, T):
            v = np.array(agent.v)
            w = agent.act()
            cases.append({"v": v, "u": (w - v) / delta, "loss": loss, "eta": eta, "delta": delta})
            agent.update(w, -loss)
            answers.append(np.array(agent.v))
    short = started(agent_class, Rules(domain=Ball(8), horizon=16, lipschitz=0.5))
    tuned(short, "delta", 1, "d = 8, T = 16 and L = 0.5")
    check_seeding(*(started(agent_class, agent.rules).act() for _ in range(2)))
    check_directions([case["u"] for case in cases])
    slips = {hint: step_by(slip, project) for hint, slip in ONE_POINT_SLIPS.items()}
    slips |= {hint: step_by(one_point_estimate, slip) for hint, slip in PROJECTION_SLIPS.items()}
    slips["Step from v, and not from the point that you played."] = lambda v, u, loss, eta, delta: (
        project(v + delta * u - eta * one_point_estimate(loss, u, delta), delta)
    )
    judge("your next self.v was", cases, answers, step_by(one_point_estimate, project), slips)
    print(f"Correct, in {len(cases)} rounds.")


def check_directions(directions):
    """On the sphere, a coordinate has the mean 0, and its fourth power 3 / (d (d + 2))."""
    if not all(is_same(norm(u), 1) for u in directions):
        raise NotYet("Play v + delta u, where u has the length 1. Divide u by its norm.")
    if abs(np.concatenate(directions).mean()) > 0.1:
        raise NotYet("u must point every way alike. Draw it anew each round, with rng.normal.")
    if np.mean([(u**4).sum() * (len(u) + 2) / 3 for u in directions]) < 0.9:
        raise NotYet("A point of a cube leans towards the corners. Draw u with rng.normal.")


# Lab 4


def check_arm_statistics(function):
    def statistics(arms, losses, d, T, smoothing=1, pulls_over=None):
        pulls = np.bincount(arms, minlength=d)
        means = (np.bincount(arms, losses, d) + smoothing / 2) / np.maximum(pulls + smoothing, 1)
        return np.r_[pulls / (pulls_over or T), means, len(arms) / T]

    cases = []
    for rng, d in sizes():
        t = rng.integers(1, 2 * d)
        played = {"arms": rng.integers(d, size=t), "losses": numbers(rng, t)}
        cases.append(played | {"n_arms": d, "horizon": 10 * d})
    slips = {
        "Divide the pulls by the horizon.": lambda *case: statistics(*case, pulls_over=1),
        "Divide the pulls by the horizon, not by the rounds so far.": (
            lambda arms, *rest: statistics(arms, *rest, pulls_over=len(arms))
        ),
        "Smooth the means: an untried arm must not look perfect.": (
            lambda *case: statistics(*case, smoothing=0)
        ),
    }
    check(function, cases, statistics, slips)


def check_adversarys_reward(function):
    def right(totals, losses, arm):
        return losses[arm] - (np.min(totals + losses) - np.min(totals))

    cases = [
        {"totals": numbers(rng, d, high=2), "losses": numbers(rng, d), "arm": rng.integers(d)}
        for rng, d in sizes()
    ]
    slips = {
        "That pays for a loss of 1 on every arm, which causes no regret.": (
            lambda totals, losses, arm: losses[arm]
        ),
        "The comparator is the best arm in total, not this round's best.": (
            lambda totals, losses, arm: losses[arm] - losses.min()
        ),
        "The best arm can change in this round. Take the least total before, and after.": (
            lambda totals, losses, arm: losses[arm] - losses[totals.argmin()]
        ),
        "The sign is wrong: the adversary wants regret.": lambda *case: -right(*case),
    }
    check(function, cases, right, slips)


# Lab 5


def check_regret(function):
    def paid(table, arms):
        return table[np.arange(len(arms)), arms].sum()

    def right(table, arms):
        return paid(table, arms) - table.sum(0).min()

    cases = [
        {"table": numbers(rng, d + 1, d), "arms": rng.integers(d, size=d + 1)} for rng, d in sizes()
    ]
    cases.append({"table": np.array([[1.0, 0], [0, 2]]), "arms": np.array([1, 0])})
    slips = {
        "Compare with the best single column: first sum, then take the least.": (
            lambda table, arms: paid(table, arms) - table.min(1).sum()
        ),
        "Sum over the rounds, which are axis 0.": (
            lambda table, arms: paid(table, arms) - table.sum(1).min()
        ),
        "The best column has the least total, not the most.": (
            lambda table, arms: paid(table, arms) - table.sum(0).max()
        ),
        "Regret is your loss minus the comparator's.": lambda *case: -right(*case),
        "Do not clamp: regret can be negative.": lambda *case: max(0, right(*case)),
    }
    check(function, cases, right, slips)


def check_gradient(function):
    cases = [
        {"p": distribution(rng, d), "x": numbers(rng, d, high=9), "y": numbers(rng, high=9)}
        for rng, d in sizes()
    ]
    slips = {
        "The derivative of a square has a factor 2.": lambda p, x, y: (p @ x - y) * x,
        "The sign is wrong: the error is the forecast minus y.": (
            lambda p, x, y: 2 * (y - p @ x) * x
        ),
        "By the chain rule, multiply by x.": lambda p, x, y: 2 * (p @ x - y),
        "The error is that of the mixture p @ x, not each expert's own.": (
            lambda p, x, y: 2 * (x - y) * x
        ),
    }
    check(function, cases, lambda p, x, y: 2 * (p @ x - y) * x, slips)


def check_forecast(function):
    cases = [{"past": numbers(rng, 12 + d, low=18, high=29)} for rng, d in sizes()]
    slips = {
        "The month to forecast comes just after past[-1], so a year before it is past[-12].": (
            lambda past: past[-1] + past[-13] - past[-14]
        ),
        "Last year's change led into the month to forecast: from past[-13] to past[-12].": (
            lambda past: past[-1] + past[-11] - past[-12]
        ),
        "Add last year's change; do not subtract it.": (
            lambda past: past[-1] - past[-12] + past[-13]
        ),
    }
    check(function, cases, lambda past: past[-1] + past[-12] - past[-13], slips)


# Lab 6


def check_gap(function):
    cases = [
        {"A": numbers(rng, d, d), "x": distribution(rng, d), "y": distribution(rng, d)}
        for rng, d in sizes()
    ]
    cases += [
        {"A": numbers(rng, 2, d), "x": distribution(rng, 2), "y": distribution(rng, d)}
        for rng, d in sizes(GAMES)
    ]
    slips = {
        "x mixes the rows, and y the columns: x @ A and A @ y.": (
            lambda A, x, y: (A @ x).max() - (y @ A).min()
        ),
        "A holds the row player's losses, so it replies with a min, and the other with a max.": (
            lambda A, x, y: (A @ y).max() - (x @ A).min()
        ),
        "That is the row player's gain alone. Add the other's.": (
            lambda A, x, y: x @ A @ y - (A @ y).min()
        ),
        "The sign is wrong: the gap is never negative.": (
            lambda A, x, y: (A @ y).min() - (x @ A).max()
        ),
    }
    check(function, cases, lambda A, x, y: (x @ A).max() - (A @ y).min(), slips)


def check_regret_matching(agent_class):
    def matched(regrets):
        positive = np.maximum(regrets, 0)
        return normalised(positive if positive.any() else np.ones(len(regrets)))

    def regrets(ps, losses):
        return (ps * losses).sum() - losses.sum(0)

    cases = []
    answers = []
    for rng, d in sizes(GAMES):
        agent = started(agent_class, Rules(n_arms=d, horizon=ROUNDS, feedback="full"))
        table = numbers(rng, ROUNDS, d)
        rounds = list(rounds_of(agent, table))
        ps = np.array([one["p"] for one in rounds])
        cases += [{"past p": ps[:t], "past losses": table[:t]} for t in range(ROUNDS)]
        answers += list(ps)
    slips = {
        "The sign is wrong: regret is what you paid, minus the action's loss.": (
            lambda *past: matched(-regrets(*past))
        ),
        "Add each round's regrets to the sums, with +=.": (
            lambda ps, losses: matched(regrets(ps[-1:], losses[-1:]))
        ),
    }
    judge(
        "your self.probabilities was", cases, answers, lambda *past: matched(regrets(*past)), slips
    )
    check_draws(agent_class, "full")
    print(f"Correct, in {len(cases)} rounds.")
