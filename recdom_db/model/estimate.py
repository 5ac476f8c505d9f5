"""A number with its 95% interval."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    """NaN where there is none."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
