"""Each trial's analysis of variance, and each season's errors and components."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from recdom_db.analysis.omissions import LeftOut, Limit, PastLimit
from recdom_db.analysis.profiles import natural_basis, season_profiles
from recdom_db.analysis.study import Study
from recdom_db.analysis.trials.factors import difference_rows, factor_rows
from recdom_db.analysis.trials.fields import field_parameters
from recdom_db.analysis.trials.fitting import AnovaRows, Fitted
from recdom_db.analysis.trials.traits import Trait
from recdom_db.model.choices import Basis
from recdom_db.model.codes import SPLIT_DESIGNS, DesignName, ErrorSource, Source
from recdom_db.model.experiment import Experiment
from recdom_db.model.profiles import Profiles, mostly_known
from recdom_db.stats.inference import LEVEL
from recdom_db.stats.trial import precision
from recdom_db.stats.trial.factor_lines import MOST_TREATMENTS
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
    fitted: Fitted | None = None

    @classmethod
    def of(cls, study: Study) -> "Anova":
        fitted = study.fitted
        has_response = any(each.connected and len(each.terms) > 1 for each in fitted.with_means)
        has_response &= natural_basis(study) is Basis.RESPONSE
        responses = season_profiles(study, Basis.RESPONSE).seasons if has_response else []
        left_out = study.left_out
        if study.levels and any(fit.treatments > MOST_TREATMENTS for fit in fitted.fits):
            left_out = (*left_out, PastLimit(Limit.FACTOR_TREATMENTS, MOST_TREATMENTS))
        return cls(study.experiment, study.trait, fitted.anova, left_out, responses, fitted)

    @cached_property
    def trials(self) -> pd.DataFrame:
        rows = self.rows.trials
        measures = {
            "cv": precision.cv(rows["ems"], rows["mean"]),
            "sed": rows["sed"].to_numpy(),
            "lsd": precision.lsd(rows["sed"].mask(rows["design"].isin(SPLIT_DESIGNS)), rows["df"]),
            "heritability": rows["heritability"].to_numpy(),
            "repeatability": precision.repeatability(rows["f"]),
        }
        return self._labelled(rows.assign(**measures), [*_FIRST_COLUMNS, *measures, *_LAST_COLUMNS])

    @cached_property
    def terms(self) -> pd.DataFrame:
        """Below a line of treatments come its factors, each of which is `part_of` it."""
        rows = self.rows.terms
        errors = {source.value: source.error.value for source in Source if source.error}
        rows = rows.assign(against=rows["source"].map(errors), part_of=None, is_named_by_user=False)
        parts = factor_rows(self.experiment, self.fitted.fits) if self.fitted else []
        rows = pd.concat([rows, *parts]).sort_values(["trial", "position"], kind="stable")
        rows["against"] = rows["against"].where(rows["f"].notna())
        return self._labelled(rows, ["source", "df", "ss", "ms", "f", "p", "against", "part_of", "is_named_by_user"])

    @cached_property
    def differences(self) -> pd.DataFrame:
        rows = difference_rows(self.experiment, self.fitted.fits if self.fitted else [])
        rows = rows.assign(lsd=precision.lsd(rows["sed"], rows["df"]))
        return self._labelled(rows, list(rows.columns[1:]))

    @cached_property
    def fields(self) -> pd.DataFrame:
        """The trials whose means allow for the field. The efficiency is how many times the replicates that is worth."""
        rows = self.rows.trials[self.rows.trials["plain_sed"].notna()][["trial", "plain_sed", "sed"]]
        rows = rows.assign(efficiency=(rows["plain_sed"] / rows["sed"]) ** 2)
        if self.fitted and len(self.fitted.field_parameters):
            rows = rows.join(field_parameters(self.fitted), on="trial")
        return self._labelled(rows, list(rows.columns[1:]))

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
    def typical_cv(self) -> float | None:
        """The median. None unless most trials have one, since the few that do may be unlike the rest."""
        cv = self.trials["cv"]
        return float(cv.median()) if mostly_known(cv.notna().to_numpy()) else None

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
