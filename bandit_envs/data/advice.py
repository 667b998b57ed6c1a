"""Reads experts' advice, and holds it against the table of losses that it is about."""

import os
from typing import Any, NamedTuple

import numpy as np

from bandit_envs import checks
from bandit_envs.arrays import Floats
from bandit_envs.data.loading import is_path, load
from bandit_envs.data.reading import Request


class ReadAdvice(NamedTuple):
    values: Floats  # (rounds, experts) of arms' places, or (rounds, experts, arms)
    experts: tuple[str, ...]
    form: str  # what the numbers were taken for


def read_advice(
    source: Any, shape: tuple[int, ...], arms: tuple[str, ...], index: Any, request: Request
) -> ReadAdvice:
    """`shape`, `arms` and `index` are those of the losses."""
    rounds, n_arms = shape
    numbered = bool(arms) and all(name.isdecimal() for name in arms)
    experts: tuple[str, ...] = ()
    if is_path(source) and os.fspath(source).endswith(".npy"):
        source = np.load(os.path.expanduser(source), allow_pickle=False)  # noqa: PTH111
    elif is_path(source) or hasattr(source, "columns"):
        table = load_table(source if numbered else with_places(source, arms), request)
        refuse_other_rounds(table.index, index)
        source = table.values
        experts = table.names
    given = np.array(checks.finite("advice", source), order="C")
    is_shaped = given.ndim >= 2 and given.size and given.shape[2:] in ((), (n_arms,))
    if not is_shaped or len(given) != rounds:
        raise ValueError(
            f"advice must have shape ({rounds}, experts, {n_arms}) for probabilities, or "
            f"({rounds}, experts) for arms, but has shape {given.shape}."
        )
    if given.ndim == 3:
        wrong = (given.min(2) < 0) | (np.abs(given.sum(2) - 1) > 1e-5)
        refuse(
            wrong, given, "probabilities that sum to 1. If they are rounded, divide by their sum"
        )
        return ReadAdvice(given / given.sum(2, keepdims=True), experts, "as probabilities")
    if request.check:
        refuse_flat_probabilities(given, n_arms)
    if numbered and np.isin(given, labels := np.array(arms, float)).all():
        order = labels.argsort()
        places = order[np.searchsorted(labels[order], given)]
        return ReadAdvice(places.astype(float), experts, "as arms by name")
    refuse(~np.isin(given, range(n_arms)), given, f"an arm from 0 to {n_arms - 1}")
    return ReadAdvice(given, experts, "as arms")


def with_places(source: Any, arms: tuple[str, ...]) -> Any:
    """A DataFrame's columns of arms' names, as their places."""
    if not hasattr(source, "apply"):
        return source
    places = {name: place for place, name in enumerate(arms)}
    return source.apply(lambda one: one.map(places).astype(int) if one.isin(arms).all() else one)


def load_table(source: Any, request: Request) -> Any:
    form = {"header": request.header, "decimal": request.decimal} if is_path(source) else {}
    try:
        return load(source, Request(check=False, sort_dates=request.sort_dates, **form))  # type: ignore[arg-type]
    except ValueError as error:
        error.add_note(
            "That is in the advice, where a file must hold arms' numbers. For their names, or for "
            "other options than header, decimal and sort_dates, pass it as a DataFrame."
        )
        raise


def refuse_other_rounds(own: Any, of_losses: Any) -> None:
    if own is None or of_losses is None or len(own) != len(of_losses):
        return
    mine, theirs = (one.astype(str).str.removesuffix(" 00:00:00") for one in (own, of_losses))
    for t in np.flatnonzero(mine != theirs)[:1]:
        raise ValueError(
            f"Round {t} is {mine[t]} in the advice, but {theirs[t]} in the losses. Align them."
        )


def refuse_flat_probabilities(given: Floats, n_arms: int) -> None:
    """Two experts on two arms may well always differ, and are then no distribution."""
    rounds, width = given.shape
    if width % n_arms or (n_arms <= 2 and np.isin(given, (0, 1)).all()):
        return
    blocks = given.reshape(rounds, -1, n_arms)
    if blocks.min() >= 0 and np.allclose(blocks.sum(2), 1, atol=0.01):
        raise ValueError(
            f"Each {n_arms} columns of the advice sum to 1. If they are probabilities, pass an "
            f"array of shape {blocks.shape}. If each is an expert's arm, pass check=False."
        )


def refuse(wrong: Any, given: Floats, should: str) -> None:
    for t, expert in np.argwhere(wrong)[:1]:
        shown = given[t, expert].round(6).tolist()
        raise ValueError(f"In round {t}, expert {expert} advises {shown}, not {should}.")
