"""What is wanted of each trait: its direction, its limits and its weight in the index."""

from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class Goal:
    """None is not set."""

    better: Literal["less", "more"] | None = None
    at_least: float | None = None
    at_most: float | None = None
    weight: float | None = None

    @property
    def less_is_better(self) -> bool | None:
        return None if self.better is None else self.better == "less"

    @property
    def has_limit(self) -> bool:
        return self.at_least is not None or self.at_most is not None

    @property
    def bears_on_advice(self) -> bool:
        return self.has_limit or bool(self.weight)

    def changed_by(self, other: "Goal") -> "Goal":
        return replace(self, **{name: value for name, value in vars(other).items() if value is not None})
