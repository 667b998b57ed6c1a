"""The convex sets that a player picks points from."""

import math
from typing import Any, ClassVar

import numpy as np

from bandit_envs import checks
from bandit_envs.arrays import Floats, filled, zeros
from bandit_envs.core.projections import (
    BALL,
    BOX,
    SCRATCH_ROWS,
    SIMPLEX,
    Geometry,
    linear_min,
    project,
)
from bandit_envs.engine import standalone

MAX_DIM = 10**5


class Domain:
    """A convex set that lies between balls of `inner_radius` and `outer_radius` about `centre`.

    Attributes:
        dim: The number of a point's coordinates.
        degrees: The dimension d that goes into the formulas: `dim`, or `dim - 1` on the simplex.
        low, high: The corners of the bounding box.
    """

    name: ClassVar[str]
    inner_radius: float
    outer_radius: float

    def __init__(self, kind: int, centre: Floats, half: Floats) -> None:
        self.dim = self.degrees = len(centre)
        self.geometry = Geometry(kind, centre.copy(), half.copy())

    @property
    def centre(self) -> Floats:
        return self.geometry.centre.copy()

    @property
    def low(self) -> Floats:
        return self.geometry.centre - self.geometry.half

    @property
    def high(self) -> Floats:
        return self.geometry.centre + self.geometry.half

    @property
    def diameter(self) -> float:
        return 2 * self.outer_radius

    @property
    def tolerance(self) -> float:
        """How far outside a point may lie and still count as inside: room for float32."""
        return 1e-6 * self.outer_radius + 1.2e-7 * float(np.linalg.norm(self.geometry.centre))

    def project(self, point: Any, alpha: float = 0.0) -> Floats:
        """The nearest point of the set, after shrinking the set about its centre by 1 - alpha."""
        x, scratch = self._columns("point", point)
        standalone(project)(self.geometry, checks.real("alpha", alpha, 0, 1), x, scratch)
        return x.T.reshape(np.shape(point))

    def linear_min(self, gradient: Any) -> Floats:
        """The point w that minimises gradient . w. Like `project`, it also takes rows of them."""
        g, scratch = self._columns("gradient", gradient)
        out = np.empty_like(g)
        standalone(linear_min)(self.geometry, g, out, scratch)
        return out.T.reshape(np.shape(gradient))

    def contains(self, point: Any) -> bool:
        return bool(np.linalg.norm(self.distances(point)) <= self.tolerance)

    def distances(self, points: Any) -> Floats:
        """How far each row lies outside the set."""
        return np.asarray(np.linalg.norm(self.project(points) - points, axis=-1))

    def along(self, vectors: Floats) -> Floats:
        """The part of each row that lies in the set's own plane."""
        return vectors

    def _columns(self, name: str, rows: Any) -> tuple[Floats, Floats]:
        array = checks.finite(name, rows, (*np.shape(rows)[:-1], self.dim)).reshape(-1, self.dim)
        return array.T.copy(), zeros(SCRATCH_ROWS, len(array))

    def to_dict(self) -> dict[str, Any]:
        """A dict that JSON can hold, which the `domain` keyword also takes."""
        return {"name": self.name, "dim": self.dim}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Domain) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((self.name, self.dim))

    def __repr__(self) -> str:
        fields = (f"{key}={value}" for key, value in self.to_dict().items() if key != "name")
        return f"{type(self).__name__}({', '.join(fields)})"


class Ball(Domain):
    """The points within `radius` of `centre`. The domain "ball" is the unit ball."""

    name = "ball"

    def __init__(self, dim: int | None = None, radius: float = 1.0, centre: Any = None) -> None:
        if dim is None and centre is None:
            raise ValueError("A ball needs a dimension. Pass dim=..., or a centre.")
        dim = checks.whole("dim", np.size(centre) if dim is None else dim, 1, MAX_DIM)
        self.inner_radius = self.outer_radius = checks.real("radius", radius, 1 / checks.LARGEST)
        centre = zeros(dim) if centre is None else checks.finite("centre", centre, (dim,))
        super().__init__(BALL, centre, filled(radius, dim))

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"radius": self.outer_radius, "centre": self.centre.tolist()}


class Box(Domain):
    """The points between the corners `low` and `high`. The domain "box" is [-1, 1]^dim."""

    name = "box"

    def __init__(self, low: Any = -1.0, high: Any = 1.0, dim: int | None = None) -> None:
        corners = checks.finite("low", low), checks.finite("high", high)
        if dim is None:
            dim = next((len(corner) for corner in corners if corner.ndim), None)
        if dim is None:
            raise ValueError(
                f"A box from low={low} to high={high} needs a dimension. Pass dim=..., as in "
                "Box(dim=3), or give the corners as lists."
            )
        dim = checks.whole("dim", dim, 1, MAX_DIM)
        low, high = (
            checks.finite("A corner", corner, (dim,)).copy() if corner.ndim else filled(corner, dim)
            for corner in corners
        )
        if (low >= high).any():
            raise ValueError(f"A box needs low < high in every coordinate; got {low} and {high}.")
        half = (high - low) / 2
        super().__init__(BOX, low + half, half)
        self.inner_radius = float(half.min())
        self.outer_radius = float(np.linalg.norm(half))
        self._corners = {"low": low.tolist(), "high": high.tolist()}

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | self._corners


class Simplex(Domain):
    """The probability vectors with `dim` entries. Its radii are measured inside its plane."""

    name = "simplex"

    def __init__(self, dim: int) -> None:
        dim = checks.whole("dim", dim, 1, MAX_DIM)
        super().__init__(SIMPLEX, filled(1 / dim, dim), zeros(dim))
        self.degrees = dim - 1
        self.inner_radius = 1 / math.sqrt(dim * (dim - 1)) if dim > 1 else 0.0
        self.outer_radius = math.sqrt((dim - 1) / dim)

    @property
    def low(self) -> Floats:
        return np.zeros(self.dim)

    @property
    def high(self) -> Floats:
        return np.ones(self.dim)

    @property
    def diameter(self) -> float:
        return math.sqrt(2) if self.dim > 1 else 0.0

    def along(self, vectors: Floats) -> Floats:
        return np.asarray(vectors - vectors.mean(-1, keepdims=True))


DOMAINS: dict[str, type[Domain]] = {"ball": Ball, "box": Box, "simplex": Simplex}


def make_domain(spec: Any, dim: int | None) -> Domain:
    """Build a domain from a name, a dict or an object. `dim` counts where `spec` gives no size."""
    if isinstance(spec, Domain):
        return spec
    options = dict(spec) if isinstance(spec, dict) else {"name": spec}
    kind = DOMAINS[checks.one_of("domain", options.pop("name", None), DOMAINS)]
    if not any(np.ndim(value) for value in options.values()):
        options.setdefault("dim", 2 if dim is None else dim)
    return checks.construct(kind, options)
