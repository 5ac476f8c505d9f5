"""Each trial's analysis of variance, and each season's errors and components."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from recdom_db.analysis.omissions import LeftOut
from recdom_db.analysis.profiles import natural_basis, season_profiles
from recdom_db.analysis.study import Study
from recdom_db.analysis.trials.fitting import AnovaRows
from recdom_db.analysis.trials.traits import Trait
from recdom_db.model.choices import Basis
from recdom_db.model.codes import DesignName, ErrorSource
from recdom_db.model.experiment import Experiment
from recdom_db.model.profiles import Profiles
from recdom_db.stats.inference import LEVEL
from recdom_db.stats.trial import precision
from recdom_db.stats.trial.variation import bartlett, components

_FIRST_COLUMNS = ["design", "mean", "ems", "df", "f", "p"]
_LAST_COLUMNS = ["treatments", "plots", "lost", "error_source"]


@dataclass(frozen=True)
class SeasonErrors:
    """Whether a season's error mean squares are alike, by Bartlett's test."""

    season: str
    trials: int
    with_ems: int
    pooled_ems: float
    max_over_min: float
    chi_square: float
    p: float


@dataclass(frozen=True)
class SeasonVariation:
    """The parts of the variance of a season's treatment means, in percent."""

    season: str
    treatments: float
    site_x_treatment: float
    error: float
    total_variance: float


@dataclass(frozen=True)
class Anova:
    experiment: Experiment
    trait: Trait
    rows: AnovaRows
    left_out: LeftOut
    responses: list[Profiles] | None = None
    """None where the stored ANOVA was read, and not the plots."""

    @classmethod
    def of(cls, study: Study) -> "Anova":
        has_response = any(each.connected and len(each.terms) > 1 for each in study.fitted.with_means)
        if not has_response or natural_basis(study) is not Basis.RESPONSE:
            return cls(study.experiment, study.trait, study.fitted.anova, study.left_out, [])
        responses = season_profiles(study, Basis.RESPONSE).seasons
        return cls(study.experiment, study.trait, study.fitted.anova, study.left_out, responses)

    @cached_property
    def trials(self) -> pd.DataFrame:
        rows = self.rows.trials
        measures = {
            "cv": precision.cv(rows["ems"], rows["mean"]),
            "sed": rows["sed"].to_numpy(),
            "lsd": precision.lsd(rows["sed"], rows["df"]),
            "repeatability": precision.repeatability(rows["f"]),
        }
        return self._labelled(rows.assign(**measures), [*_FIRST_COLUMNS, *measures, *_LAST_COLUMNS])

    @cached_property
    def terms(self) -> pd.DataFrame:
        return self._labelled(self.rows.terms, ["source", "df", "ss", "ms", "f", "p"])

    def _labelled(self, rows: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
        labels = self.experiment.trial_labels(rows["trial"].to_numpy(int))
        return labels.join(rows[columns].reset_index(drop=True))

    @cached_property
    def designs(self) -> dict[DesignName, int]:
        """How many trials have each, the commonest first."""
        return {DesignName(str(design)): trials for design, trials in self.trials["design"].value_counts().items()}

    @cached_property
    def seasons(self) -> list[SeasonErrors]:
        return [_season_errors(str(season), own) for season, own in self.trials.groupby("season", sort=False)]

    @property
    def seasons_with_unlike_errors(self) -> int:
        return sum(season.p < LEVEL for season in self.seasons)

    @cached_property
    def variation(self) -> list[SeasonVariation]:
        found = []
        for profiles in self.responses or ():
            parts = np.array(components(profiles))
            total = float(np.nansum(parts)) or np.nan
            treatments, interaction, error = 100 * parts / total
            found.append(SeasonVariation(profiles.season, treatments, interaction, error, total))
        return found


def _season_errors(season: str, trials: pd.DataFrame) -> SeasonErrors:
    is_reported = trials["design"].isin([DesignName.REPORTED_MEANS, DesignName.REPORTED_EFFECTS])
    # An error of zero has no F, and one that the user gave was not measured.
    is_measured = (trials["f"].notna() | is_reported) & (trials["error_source"] != ErrorSource.GIVEN)
    measured = trials[is_measured & (trials["ems"] > 0)]
    ems = measured["ems"].to_numpy(float)
    df = measured["df"].to_numpy(float)
    spread = ems.max() / ems.min() if len(ems) else np.nan
    test = bartlett(ems, df)
    return SeasonErrors(season, len(trials), len(ems), precision.pooled_ems(ems, df), spread, test.chi_square, test.p)
