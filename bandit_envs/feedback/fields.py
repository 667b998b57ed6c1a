"""The named parts of a round's feedback, and the order that their readers rely on."""

from typing import Any, NamedTuple

from bandit_envs import checks


class Field(NamedTuple):
    """Some numbers that a round reveals."""

    name: str
    length: int | None = None  # None for one number to each arm or coordinate
    bounds: str | tuple[float, float] = "loss_bounds"  # a pair, or its name among the Rules


LOSS = Field("loss", 1)  # the loss paid, which the game fills in
LOSSES = Field("losses")  # every arm's
CHOSEN_LOSSES = Field("chosen_losses")  # 0 for an arm that was not played
VALUES = Field("values", 2)  # at each of two points
GRADIENT = Field("gradient", bounds="gradient_bounds")
RESERVED = {"self", "action", "reward", "observation", "loss", "losses", "values"}
RESERVED |= {"round", "probability", "advice", "available"}


def check_fields(model: str, fields: Any, n_points: int) -> None:
    if not isinstance(fields, tuple) or not all(isinstance(field, Field) for field in fields):
        raise TypeError(f"{model}.fields must be a tuple of Fields, such as (LOSS,).")
    openings = [(VALUES,)] if n_points == 2 else [(LOSS,), (LOSSES,)]
    if fields[:1] not in openings:
        raise ValueError(
            f"{model}.fields must begin with LOSS or LOSSES, or with VALUES if two points are "
            "played. The reward is minus the loss paid, so no model can hide that."
        )
    taken = set(RESERVED)
    for place, field in enumerate(fields[1:], 1):
        about = f"{model}'s field {field.name!r}"
        if field.name in taken or not field.name.isidentifier():
            raise ValueError(
                f"{about} needs a Python name that is none of {sorted(taken)}. "
                "Of LOSS, LOSSES and VALUES, list just one, and list it first."
            )
        taken.add(field.name)
        if field.name == GRADIENT.name and (place, fields[0]) != (1, LOSS):
            raise ValueError(f"{about} must come straight after LOSS.")
        if field.length is not None:
            checks.whole(f"The length of {about}", field.length, 1)
        if field.bounds not in (LOSS.bounds, GRADIENT.bounds):
            checks.interval(f"The bounds of {about}", field.bounds)
