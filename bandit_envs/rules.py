"""What a player may know before the first round."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.core import ActionSet, Arms, Domain, Points, Subsets
from bandit_envs.feedback.base import MODELS, FeedbackModel
from bandit_envs.feedback.delay import checked_delay
from bandit_envs.registry import GAMES

MAX_ARMS = 10**6
MAX_ADVICE = 10**7  # experts times arms
MAX_HORIZON = 10**10


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The public facts of a game. Give `n_arms` or `domain`; write one by hand to play with no env.

    Attributes:
        n_arms: K, in a game of arms or experts.
        n_chosen: m, if that many arms are played in each round.
        n_experts: M, if that many experts give advice.
        delay: How many rounds late a loss arrives: a number, one for each round, or None.
        domain: W, in a convex game: a `Ball`, `Box` or `Simplex`.
        horizon: T, the number of rounds, or None if the game has no known end.
        feedback: "bandit", "full", "advice" or "semi-bandit" on arms; "bandit", "two-point" or
            "gradient" in a convex game.
        loss_bounds: (low, high), which no arm's or point's loss leaves.
        lipschitz: L, a bound on the Euclidean norm of a gradient, within the domain's plane.
        gradient_bounds: (low, high), which no coordinate of a gradient leaves.
        gradient_spread: The most by which two coordinates of one gradient differ. On the simplex
            only such differences matter.
        strong_convexity: sigma, the least curvature of a loss.
        smoothness: beta, the greatest curvature of a loss; 0 for linear losses.
        exp_concavity: a, for which exp(-a f) is concave for every loss f.
        square_loss: Whether every convex loss has the form c (z . w - y)^2.
        awake: If experts sit some rounds out, (T, K) booleans that say who is awake in each.
        model: The `FeedbackModel` that `feedback` names. Give one only if it has options.
    """

    n_arms: int | None = None
    n_chosen: int | None = None
    n_experts: int | None = None
    delay: Any = field(default=None, repr=False)
    domain: Domain | None = None
    horizon: int | None = None
    feedback: str = "bandit"
    loss_bounds: tuple[float, float] = (0.0, 1.0)
    lipschitz: float | None = None
    gradient_bounds: tuple[float, float] | None = None
    gradient_spread: float | None = None
    strong_convexity: float | None = None
    smoothness: float | None = None
    exp_concavity: float | None = None
    square_loss: bool = False
    awake: Any = field(default=None, repr=False, compare=False)
    model: FeedbackModel = field(default=None, repr=False)  # type: ignore[assignment]

    def __post_init__(self) -> None:
        if (self.n_arms is None) == (self.domain is None):
            raise ValueError("Rules need either n_arms or a domain, and not both.")
        if self.domain is not None and not isinstance(self.domain, Domain):
            raise ValueError(f"domain must be a Ball, Box or Simplex, but got {self.domain!r}.")
        if (self.n_chosen is None) == (self.feedback == "semi-bandit") and self.model is None:
            raise ValueError(
                "n_chosen and feedback='semi-bandit' go together. Give both or neither."
            )
        if self.model is None or self.model.name != self.feedback:
            checks.one_of("feedback for this game", self.feedback, self._ids())
            object.__setattr__(self, "model", checks.construct(MODELS[self.feedback], {}))
        self._tidy("n_arms", checks.whole, 1, MAX_ARMS)
        self._tidy("horizon", checks.whole, 1, MAX_HORIZON)
        self._tidy("n_chosen", checks.whole, 1)
        self._tidy("n_experts", checks.whole, 1, MAX_ADVICE // self.size)
        if self.delay is not None:
            object.__setattr__(self, "delay", checked_delay(self.delay, self.horizon))
        self._check_variants()
        for name in ("loss_bounds", "gradient_bounds"):
            self._tidy(name, checks.interval)
        curvatures = "strong_convexity", "smoothness", "exp_concavity"
        for name in ("lipschitz", "gradient_spread", *curvatures):
            self._tidy(name, checks.real, 0)
        checks.flag("square_loss", self.square_loss)
        if self.awake is not None:
            object.__setattr__(self, "awake", self._checked_awake())

    def _check_variants(self) -> None:
        if self.convex and (self.delay or self.n_chosen):
            raise ValueError("delay and n_chosen are for games of arms, not for convex games.")
        if (self.n_chosen or 0) > self.size:
            raise ValueError(
                f"n_chosen is {self.n_chosen}, but there are only {self.size} arms. Lower it."
            )
        if self.model.shows_advice and self.n_experts is None:
            object.__setattr__(self, "n_experts", self.size)
        if self.n_experts and not self.model.shows_advice:
            raise ValueError("n_experts goes with feedback='advice'.")
        if self.delay and self.awake is not None:
            raise ValueError("Sleeping experts cannot be played with a delay. Leave one out.")

    def _checked_awake(self) -> Any:
        if self.feedback not in ("full", "gradient"):
            raise ValueError(
                f"With experts asleep, a player must see the losses of all who are awake, and "
                f"{self.id} hides some. Use ExpertAdvice-v0 or OnlineConvex-v0."
            )
        awake = np.array(self.awake, bool)
        if awake.shape[1:] != (self.size,) or len(awake) < (self.horizon or 1):
            raise ValueError(f"awake needs a row of {self.size} for each round, not {awake.shape}.")
        if not awake.any(1).all():
            raise ValueError(f"Nobody is awake in round {awake.any(1).argmin()}. Leave it out.")
        return awake

    def _tidy(self, name: str, check: Any, *limits: int) -> None:
        if getattr(self, name) is not None:
            object.__setattr__(self, name, check(name, getattr(self, name), *limits))

    @property
    def wakes_experts(self) -> bool:
        """Whether the player must steer clear of sleepers. On the simplex the game does that."""
        return self.awake is not None and not self.convex

    @property
    def convex(self) -> bool:
        return self.domain is not None

    def _ids(self) -> dict[str, str]:
        """The id for each feedback, among the games with this kind of action."""
        actions = Points.name if self.convex else Subsets.name if self.n_chosen else Arms.name
        return {game.feedback: id for id, game in GAMES.items() if game.actions == actions}

    @property
    def id(self) -> str:
        """The Gymnasium id of the game with this kind of action and feedback."""
        return self._ids().get(self.feedback, self.feedback)

    @property
    def actions(self) -> ActionSet:
        if self.n_chosen is not None:
            return Subsets(self.size, self.n_chosen)
        if self.domain is None:
            return Arms(self.size)
        return Points(self.domain, self.domain.dim, self.model.n_points)

    @property
    def size(self) -> int:
        """The number of arms, or of a point's coordinates."""
        return self.n_arms or self.known("domain").dim

    @property
    def n_points(self) -> int:
        """How many points make an action: none for one arm, and one, its mask, for a set."""
        return self.actions.n_points

    @property
    def span(self) -> float:
        """The width of the loss bounds. A bound for losses in [0, 1] is multiplied by it."""
        return self.loss_bounds[1] - self.loss_bounds[0]

    @property
    def allowed_losses(self) -> tuple[float, float]:
        """The loss bounds, widened by what rounding can add."""
        return padded(self.loss_bounds)

    @property
    def allowed_payments(self) -> tuple[float, float]:
        """The same for all that a round costs."""
        low, high = self.allowed_losses
        return low * (self.n_chosen or 1), high * (self.n_chosen or 1)

    def known(self, name: str, cure: str = "") -> Any:
        """Return the attribute `name`, or raise if these rules leave it open."""
        if getattr(self, name) is None:
            raise ValueError(
                f"The game's {name} is needed, but its Rules have none. {cure}".strip()
            )
        return getattr(self, name)


def padded(bounds: tuple[float, float]) -> tuple[float, float]:
    low, high = bounds
    slack = 1e-7 * (high - low) + 1e-12 * max(abs(low), abs(high))
    return low - slack, high + slack
