"""Suspect values of one trait: wrong scales, wild plots, and errors that are too small, too large or absent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import chdtr

from recdom_db.analysis.checks import suspects
from recdom_db.analysis.checks.labels import Sown, rare_treatments, similar_labels
from recdom_db.analysis.checks.places import place_faults
from recdom_db.analysis.checks.plans import plan_faults
from recdom_db.analysis.checks.spreadsheets import dates_for_codes, dragged_labels
from recdom_db.analysis.checks.suspects import Suspect
from recdom_db.analysis.study import positions
from recdom_db.analysis.trials.fitting import Fitted
from recdom_db.analysis.trials.traits import Trait
from recdom_db.model.arrays import Array
from recdom_db.model.codes import DesignName, Suspicion
from recdom_db.model.experiment import Experiment
from recdom_db.model.traits import is_yield
from recdom_db.stats.trial.precision import cv
from recdom_db.stats.trial.screening import Outlier, outliers, scale_ratios, two_scales

LOWEST_CV = 1.0
HIGHEST_CV = 50.0
"""The CVs of yield in field trials lie between these."""
NOTABLE_CV = 35.0
"""Above this, a CV is also named if it is twice the typical one, and among the three highest of its experiment."""
_MOST_EXPLAINED = 20
"""With more noisy trials than this, nobody would read the account of each."""
_DF_OF_CHANCE = 4
"""With no more error df, two strips' rounded yields can differ by the same amount in every pair by chance."""
_LOW_BY_CHANCE = 0.05
"""The chance that any sound trial of a series is called too precise."""
_LEAST_SERIES = 3
_SLIPS = (10, 100, 0.1, 0.01)
_NEAR_A_SLIP = (0.7, 1.4)
"""A value is taken for a slipped decimal if, put right, it lies between these shares of what is expected."""
_LEAST_PLOTS_CORRELATED = 12
_SHARED_DAMAGE = 0.7
"""Chance alone gives twelve plots a correlation above this about one time in two hundred."""


@dataclass(frozen=True)
class TraitScreen:
    trait: Trait
    fitted: Fitted
    stored_means: Array
    """Of all the experiment's trials, so that a few new ones are judged against the others. NaN for none."""

    @cached_property
    def anova(self) -> pd.DataFrame:
        return self.fitted.anova.trials.set_index("trial")

    @cached_property
    def means(self) -> Array:
        means = self.stored_means.copy()
        means[self.anova.index] = self.anova["mean"]
        return means

    @cached_property
    def has_zero_error(self) -> Array:
        is_zero = np.zeros(len(self.stored_means), bool)
        for fit in self.fitted.fits:
            is_zero[fit.trials] = fit.has_zero_error
        return is_zero

    @cached_property
    def _residuals(self) -> Array:
        residuals = np.zeros(len(self.fitted.data.used_plots))
        for fit in self.fitted.fits:
            if fit.residuals is not None:
                residuals[fit.rows] = fit.residuals.values
        return residuals

    def plots_of(self, trial: int) -> pd.DataFrame:
        """Those that were used, with their residuals."""
        plots = self.fitted.data.used_plots
        own = (plots["trial"] == trial).to_numpy()
        return plots[own].assign(residual=self._residuals[own])


def find_suspects(experiment: Experiment, screens: Sequence[TraitScreen], attributes: pd.DataFrame) -> list[Suspect]:
    """The gravest first. `attributes` are the sites', by id."""
    found: list[Suspect] = []
    for screen in screens:
        found += _other_units(screen)
        found += _two_scales(screen, experiment, attributes)
        found += _wild_plots(screen, experiment)
        found += _copied(screen)
        found += _absent(screen, screens)
        found += _without_error(screen)
        found += _odd_cvs(screen, screens)
    sown = Sown.of(experiment, [summary for screen in screens for summary in screen.fitted.with_means])
    found += similar_labels(experiment, sown, [screen.fitted.data.plots for screen in screens])
    if screens:
        found += plan_faults(
            max((each.fitted for each in screens), key=lambda own: len(own.trials)), experiment.site_of_trial
        )
    found += rare_treatments(experiment, sown)
    found += dates_for_codes(experiment, sown)
    found += place_faults(experiment, attributes)
    if screens and (dragged := list(dragged_labels(experiment, sown, screens[0].fitted.data.plots))):
        spoilt = {trial for each in dragged for trial in each.trials}
        found = [
            *dragged,
            *(each for each in found if each.trial not in spoilt and not isinstance(each, suspects.FewErrors)),
        ]
    gravity = list(Suspicion)
    return sorted(found, key=lambda each: (gravity.index(each.kind), -1 if each.trial is None else each.trial))


def _other_units(screen: TraitScreen) -> Iterator[Suspect]:
    ratios = scale_ratios(screen.means)
    for trial in screen.anova.index[np.isfinite(ratios[screen.anova.index])]:
        yield suspects.OtherUnit(screen.trait, trial, screen.means[trial], ratios[trial])


def _two_scales(screen: TraitScreen, experiment: Experiment, attributes: pd.DataFrame) -> Iterator[Suspect]:
    """A whole region or season in another unit is too common among the trials for any one to stand out."""
    means = np.where(np.isnan(scale_ratios(screen.means)), screen.means, np.nan)
    of_trials = attributes.reindex(experiment.trials["site_id"])
    classes = [*((str(name), labels) for name, labels in of_trials.items()), (None, experiment.trials["season"])]
    for attribute, labels in classes:
        codes, values = pd.factorize(labels.where(means > 0))
        if found := two_scales(means, codes):
            high = tuple(values[found.is_high])
            low = tuple(values[~found.is_high])
            yield suspects.TwoScales(screen.trait, attribute, high, low, found.ratio)
            return


def _wild_plots(screen: TraitScreen, experiment: Experiment) -> Iterator[Suspect]:
    plots = screen.fitted.data.used_plots
    column = {name: plots[name].to_numpy() for name in ("trial", "no", "treatment", "value")}

    def label(name: str, outlier: Outlier) -> str | None:
        value = plots[name].iat[outlier.row]
        return value if isinstance(value, str) else None

    for outlier in outliers(screen.fitted.fits, column["value"]):
        value = column["value"][outlier.row]
        yield suspects.WildPlot(
            screen.trait,
            trial=int(column["trial"][outlier.row]),
            plot=int(column["no"][outlier.row]),
            treatment=experiment.treatment_names[int(column["treatment"][outlier.row])],
            rep=label("rep", outlier),
            block=label("block", outlier),
            value=value,
            expected=outlier.expected,
            t=outlier.t,
            without_slip=_without_slip(value, outlier.expected),
            twin=int(column["no"][outlier.twin]) if outlier.twin >= 0 else None,
        )


def _without_slip(value: float, expected: float) -> float | None:
    low, high = _NEAR_A_SLIP
    return next((value / slip for slip in _SLIPS if expected and low < value / slip / expected < high), None)


def _copied(screen: TraitScreen) -> Iterator[Suspect]:
    plots = screen.fitted.data.used_plots
    is_usual = screen.has_zero_error.sum() > len(screen.anova) / 2
    rows = plots.groupby("trial").indices if screen.has_zero_error.any() else {}
    for trial in np.flatnonzero(screen.has_zero_error).tolist():
        own = plots.iloc[rows[trial]] if trial in rows else plots[:0]
        values = own["value"].unique()
        if len(values) == 1:
            yield suspects.NoVariation(screen.trait, trial, values[0])
        elif screen.anova["df"][trial] > _DF_OF_CHANCE or (is_usual and len(values) <= own["treatment"].nunique()):
            yield suspects.CopiedMeans(screen.trait, trial)


def _absent(screen: TraitScreen, screens: Sequence[TraitScreen]) -> Iterator[Suspect]:
    """A trait that several trials lack, while they have others, was simply not measured there."""
    empty = screen.anova.index[screen.anova["design"] == DesignName.NO_DATA].to_numpy()
    skipped = np.intersect1d(empty, np.concatenate([each.fitted.trials for each in screens]))
    if len(skipped) > 1:
        yield suspects.NotRecorded(screen.trait, positions(skipped))
        empty = np.setdiff1d(empty, skipped)
    for trial in empty.tolist():
        yield suspects.NoData(screen.trait, trial)


def _without_error(screen: TraitScreen) -> Iterator[Suspect]:
    anova = screen.anova
    has_results = (anova["treatments"] > 0) | (anova["design"] == DesignName.REPORTED_EFFECTS)
    lacking = anova.index[anova["ems"].isna() & anova["sed"].isna() & has_results]
    if len(lacking) > max(len(anova) / 2, 1):
        yield suspects.FewErrors(screen.trait, len(lacking), len(anova))
    else:
        yield from (suspects.NoError(screen.trait, trial) for trial in lacking)


def _odd_cvs(screen: TraitScreen, screens: Sequence[TraitScreen]) -> Iterator[Suspect]:
    anova = screen.anova
    cvs = pd.Series(cv(anova["ems"], anova["mean"]), anova.index)[~screen.has_zero_error[anova.index]].dropna()
    if cvs.empty:
        return
    typical = cvs.median()
    # Scores often have a high CV everywhere, and days to flowering a low one. That is no fault of a trial.
    lowest = LOWEST_CV if is_yield(screen.trait.name) else min(LOWEST_CV, typical / 3)
    highest = HIGHEST_CV if is_yield(screen.trait.name) else max(HIGHEST_CV, 2 * typical)
    is_low = cvs < lowest
    if len(cvs) >= _LEAST_SERIES:
        # An EMS is the true variance × χ²(df) / df, and with few df is often a small share of it.
        df = anova["df"][cvs.index]
        is_low &= (chdtr(df, df * (cvs / typical) ** 2) < _LOW_BY_CHANCE / len(cvs)) & (cvs < typical / 3)
    for trial in cvs.index[is_low]:
        yield suspects.LowCv(screen.trait, trial, cvs[trial])
    is_notable = (cvs > max(NOTABLE_CV, 2 * typical)) & (cvs.rank(ascending=False) <= 3)
    noisy = cvs.index[(cvs > highest) | is_notable]
    for trial in noisy:
        found = suspects.HighCv(screen.trait, trial, cvs[trial], typical)
        yield _explained(found, screen, screens) if len(noisy) <= _MOST_EXPLAINED else found


def _explained(found: suspects.HighCv, screen: TraitScreen, screens: Sequence[TraitScreen]) -> suspects.HighCv:
    """With the plots that fall furthest short, those that were lost, and any trait whose errors go with this one's."""
    own = screen.plots_of(found.trial)
    if own.empty:
        return found
    plots = screen.fitted.data.plots
    lost = plots[(plots["trial"] == found.trial) & plots["value"].isna()]
    others = (_shared_damage(own, other, found.trial) for other in screens if other is not screen)
    return replace(
        found,
        lowest_plots=tuple(own.nsmallest(3, "residual")["no"]),
        lost_plots=tuple(lost["no"]),
        shared_damage=next(filter(None, others), None),
    )


def _shared_damage(own: pd.DataFrame, other: TraitScreen, trial: int) -> suspects.SharedDamage | None:
    both = own.merge(other.plots_of(trial), on="no")[["residual_x", "residual_y"]]
    if len(both) < _LEAST_PLOTS_CORRELATED or not both.std().all():
        return None
    correlation = both["residual_x"].corr(both["residual_y"])
    return suspects.SharedDamage(other.trait.name, correlation) if correlation > _SHARED_DAMAGE else None
