"""One experiment's data as tidy frames: intake makes it, the store writes it and export reads it back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from recdom_db.model.layout import LAYOUT
from recdom_db.model.messages import Phrase, say

PLOT_LABELS = [*LAYOUT, "label"]


def no_rows(*columns: str) -> pd.DataFrame:
    return field(default_factory=lambda: pd.DataFrame(columns=list(columns)))


def _bare_row(row: int) -> Phrase:
    return say("row {row:d}", row=row)


@dataclass(frozen=True)
class PassedOver:
    what: str
    """A column's header or a sheet's title. Empty for rows."""
    cells: int
    reason: Phrase


@dataclass(frozen=True)
class Account:
    """Of every cell of an import's files that holds something."""

    taken: int
    """Headers, labels and values."""
    passed_over: Sequence[PassedOver]


@dataclass(frozen=True)
class Dataset:
    """`trial` and `plot` are positions in `trials` and `plots`. `row` is what `place` turns into "file, row 7"."""

    experiment: str | None
    """None where there are only site attributes."""
    sites: Sequence[str] = ()
    trials: pd.DataFrame = no_rows("site", "season", "label")
    plots: pd.DataFrame = no_rows("trial", "treatment", *PLOT_LABELS, "row")
    observations: pd.DataFrame = no_rows("plot", "trait", "value", "row")
    samples: pd.DataFrame = no_rows("plot", "trait", "sample", "value", "row")
    """Within plots. Their mean is the plot's observation, unless it has one of its own."""
    means: pd.DataFrame = no_rows("trial", "trait", "treatment", "mean", "reps", "se", "row")
    errors: pd.DataFrame = no_rows("trial", "trait", "ems", "df", "reps", "row")
    effects: pd.DataFrame = no_rows("trial", "trait", "term", "position", "estimate", "reps", "row")
    site_attributes: pd.DataFrame = no_rows("site", "name", "value", "row")
    trial_attributes: pd.DataFrame = no_rows("trial", "name", "value", "row")
    treatment_attributes: pd.DataFrame = no_rows("treatment", "name", "value", "row")
    exclusions: pd.DataFrame = no_rows("trial", "plot", "treatment", "trait", "reason")
    """The widest first. An empty column matches everything."""
    units: Mapping[str, str] = field(default_factory=dict)
    """Every trait, with its unit or "". The trait "" is one that the file does not name."""
    factors: Sequence[str] = ()
    factor_units: Mapping[str, str] = field(default_factory=dict)
    not_traits: Sequence[str] = ()
    """Columns that the user says are factors or attributes, though the archive has traits of those names."""
    layout_headers: Mapping[str, str] = field(default_factory=dict)
    """For each column of `plots` that the archive may have as a trait, its name in the file."""
    not_factors: Sequence[str] = ()
    """Columns that the user says only describe the treatments."""
    checks: Sequence[str] = ()
    local: Sequence[str] = ()
    """Treatments that are a different thing at every site."""
    fillers: Mapping[str, bool] = field(default_factory=dict)
    """Whether a treatment is a filler, for those of which the file says either."""
    site_codes: Mapping[str, str] = field(default_factory=dict)
    treatment_codes: Mapping[str, str] = field(default_factory=dict)
    """Another system's id for a label. Where there is one, it decides identity."""
    place: Callable[[int], Phrase] = _bare_row
