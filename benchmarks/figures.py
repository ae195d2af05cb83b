"""What a benchmark returns: a measured value, the peer's, and the target."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Target:
    side: Literal["at most", "at least"]
    limit: float
    times_peer: bool
    """Whether `limit` is a multiple of the peer's value, rather than in the figure's unit."""


def at_most(limit: float, *, times_peer: bool = False) -> Target:
    return Target("at most", limit, times_peer)


def at_least(limit: float, *, times_peer: bool = False) -> Target:
    return Target("at least", limit, times_peer)


@dataclass(frozen=True)
class Figure:
    name: str
    ours: float
    peer: float | None = None
    unit: str = ""
    """Printed straight after a value: "°", "%" or " ms"."""
    target: Target | None = None

    @property
    def met(self) -> bool | None:
        """None for a figure that is only reported. A NaN misses any target."""
        if self.target is None:
            return None
        limit = self.target.limit * (self.peer if self.target.times_peer else 1)
        return bool(self.ours <= limit if self.target.side == "at most" else self.ours >= limit)
