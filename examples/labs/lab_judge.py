"""Holds a student's answers against the right ones on many cases, and names the likely slip.

A case is a dict of arguments. `slips` is a dict from a hint to a function that makes that slip.
"""

import copy

import numpy as np


class NotYet(AssertionError):
    """The student's code gave a wrong answer."""

    def _render_traceback_(self):
        """Jupyter then shows the hint alone, and not the code of the check."""
        return [f"Not yet. {self}"]


def check(function, cases, right, slips):
    """Try a function on each case."""
    cases = list(cases)
    answers = []
    for case in cases:
        given = copy.deepcopy(case)
        answers.append(outcome(function, given))
        if changed := [name for name in case if not is_same(given[name], case[name])]:
            raise NotYet(f"Your function changed its argument {changed[0]}. Work on a copy.")
    judge("your function returned", cases, answers, right, slips)
    print(f"Correct, on {len(cases)} cases.")


def judge(what, cases, answers, right, slips):
    """Raise at the first wrong answer. A slip is named only if it explains every answer."""
    for case, answer in zip(cases, answers, strict=True):
        expected = outcome(right, case)
        if is_same(answer, expected):
            continue
        hint = next((hint for hint in slips if explains(slips[hint], cases, answers)), None)
        if isinstance(answer, Exception) and hint is None:
            answer.add_note(f"This came with {spelt(case)}.")
            raise answer
        raise NotYet(
            f"With {spelt(case)},\n{what} {spelt(answer)}, where {spelt(expected)} is right.\n"
            f"Hint: {hint or general_hint(answer, expected)}"
        )


def explains(slip, cases, answers):
    pairs = zip(cases, answers, strict=True)
    return all(is_same(answer, outcome(slip, case)) for case, answer in pairs)


def general_hint(answer, expected):
    if answer is None:
        return "Is there a return statement?"
    if np.shape(answer) != np.shape(expected):
        return f"The answer should have the shape {np.shape(expected)}, not {np.shape(answer)}."
    return "Work this case by hand, and print what your code does at each step."


def outcome(function, case):
    """What the function returns, or the error that it raises."""
    try:
        with np.errstate(all="ignore"):
            return function(*case.values())
    except NotImplementedError:
        raise
    except Exception as error:
        return error


def is_same(first, second):
    if isinstance(first, Exception) or isinstance(second, Exception):
        return type(first) is type(second)
    if np.shape(first) != np.shape(second) or np.asarray(first).dtype.kind not in "biuf":
        return False
    return np.allclose(first, second, rtol=1e-6, atol=1e-9, equal_nan=True)


def spelt(value):
    if isinstance(value, dict):
        return ", ".join(f"{name} = {spelt(one)}" for name, one in value.items())
    if isinstance(value, Exception):
        return f"nothing but {value!r}"
    if np.asarray(value).dtype.kind in "iuf":
        return str(np.round(value, 4).tolist())
    return repr(value)
