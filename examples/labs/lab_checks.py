"""Checks for the labs' exercises. Each tries small cases, and names the likely slip."""

import numpy as np

from bandit_envs import Ball


def expect(question, answer, right, slips=()):
    """Raise unless `answer` is `right`. `slips` pairs known wrong answers with a hint."""

    def equals(value):
        return np.shape(answer) == np.shape(value) and np.allclose(answer, value, atol=1e-6)

    if answer is None:
        raise AssertionError(f"{question} gave None. Is there a return statement?")
    if not equals(right):
        hint = next((hint for wrong, hint in slips if equals(wrong)), "Work this case by hand.")
        if not np.isfinite(answer).all():
            hint = "Something overflowed or became 0/0. Subtract the least total before exp."
        raise AssertionError(f"{question} gave {answer}, but should give {right}. {hint}")


def check_leader(leader):
    slips = [(2, "The leader has the least loss, not the most."), (3, "Break ties to the lowest.")]
    expect("leader([2, 1, 5, 1])", leader(np.array([2.0, 1, 5, 1])), 1, slips)
    print("Correct.")


def check_exponential_weights(weights):
    slips = [
        ([0.2, 0.8], "The sign is wrong: more loss means less weight."),
        ([1, 0.25], "The weights must sum to 1."),
        ([0.880797, 0.119203], "eta is missing from the exponent."),
    ]
    expect(
        "totals (0, 2) with eta = ln 2", weights(np.array([0.0, 2]), np.log(2)), [0.8, 0.2], slips
    )
    with np.errstate(all="ignore"):
        expect("totals (5000, 5002)", weights(np.array([5000.0, 5002]), np.log(2)), [0.8, 0.2])
    print("Correct, and it survives large totals.")


def check_estimate(estimate):
    slips = [
        ([0, 0.5, 0], "Divide by the probability of the arm, or rare arms look too good."),
        ([0, 0.125, 0], "Divide by the probability; do not multiply."),
        ([0, 1.5, 0], "Divide by the arm's own probability, not by 1/K."),
        (2, "Return a whole vector, with 0 for the arms not pulled."),
    ]
    answer = estimate(1, 0.5, np.array([0.5, 0.25, 0.25]))
    expect("A loss of 0.5 on arm 1, pulled with probability 0.25,", answer, [0, 2, 0], slips)
    print("Correct.")


def check_one_point_estimate(estimate):
    u = np.array([0.6, 0.8])
    slips = [
        (5 * u, "The factor d is missing."),
        (u, "Divide by delta."),
        (-10 * u, "This estimates the gradient, so there is no minus sign yet."),
    ]
    expect(
        "A loss of 0.5 along u = (0.6, 0.8), with delta = 0.1,",
        estimate(0.5, u, 0.1),
        10 * u,
        slips,
    )
    print("Correct.")


def check_shrunken_projection(project):
    rng = np.random.default_rng(0)
    slips = [([0.6, 0.8], "That is on the ball's own boundary, from which v + delta u can leave.")]
    expect("(3, 4) with alpha = 0.5", project(np.array([3.0, 4]), 0.5), [0.3, 0.4], slips)
    for v in [np.zeros(3), *rng.normal(0, 0.5, (20, 3))]:
        slips = [
            (0.8 * Ball(3).project(v), "A point that is already inside must stay where it is.")
        ]
        expect(
            f"{v.round(2)} with alpha = 0.2", project(v.copy(), 0.2), Ball(3).project(v, 0.2), slips
        )
    print("Correct.")


def check_arm_statistics(statistics):
    slips = [
        ([2, 1, 0, 0.5, 0.25, 0.5, 0.3], "Divide the pulls by the horizon."),
        ([0.2, 0.1, 0, 0.5, 0, 0, 0.3], "Smooth the means: an untried arm must not look perfect."),
    ]
    answer = statistics(np.array([0, 1, 0]), np.array([1.0, 0, 0]), 3, 10)
    expect(
        "Arms (0, 1, 0) with losses (1, 0, 0)", answer, [0.2, 0.1, 0, 0.5, 0.25, 0.5, 0.3], slips
    )
    print("Correct.")


def check_regret(regret):
    table = np.array([[1.0, 0], [0, 2], [4, 0]])
    slips = [
        (7, "Compare with the best single column, not with each round's best: sum, then minimise."),
        (-5, "Regret is your loss minus the comparator's."),
        (2, "The best column has the least total, not the most."),
    ]
    expect(
        "Playing (0, 1, 0) on [[1, 0], [0, 2], [4, 0]]",
        regret(table, np.array([0, 1, 0])),
        5,
        slips,
    )
    slips = [(0, "Do not clamp: regret can be negative.")]
    expect("Playing (1, 0, 1) on the same table", regret(table, np.array([1, 0, 1])), -2, slips)
    print("Correct.")
