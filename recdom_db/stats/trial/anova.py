"""The analysis of each trial. Trials that share a layout are fitted together."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.choices import Spatial
from recdom_db.model.codes import Source
from recdom_db.model.progress import steps
from recdom_db.model.summary import Summary
from recdom_db.stats.trial.designs import Design, Units, design_name, read_design
from recdom_db.stats.trial.fields import Field
from recdom_db.stats.trial.fits import FieldFit, Fit, Residuals, Term, by_terms
from recdom_db.stats.trial.groupings import connected_sets, levels
from recdom_db.stats.trial.layouts import Layout, Plots, layouts
from recdom_db.stats.trial.least_squares import Absorbed
from recdom_db.stats.trial.mixed import Estimates, mixed_means
from recdom_db.stats.trial.squares import confounded_contrasts, error_of, lines
from recdom_db.stats.trial.strata import Classical, UnitSpace, classical_means

LEAST_FIELD_DF = 10
"""With fewer error df, a trial says little of its field, and its means stay those that anyone can work out."""
MOST_TREND_PLOTS = 4000
"""The work on a trend grows as the cube of the plots, and its memory as their square."""

Starts = Mapping[int, Mapping[str, float]]
"""By trial, the parameters of an earlier fit of its field."""


def fit_trials(plots: Plots, spatial: Spatial = Spatial.TREND, starts: Starts | None = None) -> list[Fit]:
    fits = []
    for layout in steps(layouts(plots), "Fitting trials"):
        trials = _Trials.of(plots, layout)
        fit = trials.by_design()
        fits.append(fit if spatial is Spatial.OFF else trials.with_field(fit, spatial, starts or {}))
    return fits


@dataclass(frozen=True)
class _Trials:
    """Of one layout."""

    rows: Array
    trials: Array
    treatments: Array
    """Trials × terms: their positions in the experiment."""
    mean: Array
    values: Array
    """Plots × trials, about the mean."""
    covariate: Array | None
    design: Design
    fixed: Absorbed
    space: UnitSpace | None
    sets: Array
    """Random units join their treatments, so only the fixed blocks can keep them apart."""

    @classmethod
    def of(cls, plots: Plots, layout: Layout) -> "_Trials":
        rows = layout.rows
        covariate = layout.covariate if layout.covariate is not None and np.ptp(layout.covariate) else None
        design, fixed, space = _estimable(read_design(layout), covariate)
        if covariate is not None:
            without = _estimable(read_design(layout), None)
            if not 0 < _error_df(fixed, space) < _error_df(*without[1:]):
                design, fixed, space = without
                covariate = None
        is_connected = covariate is None and len(design.fixed) == 1 and fixed.rank == levels(design.blocks) - 1
        sets = np.zeros(len(fixed.replication), int) if is_connected else connected_sets(fixed.treatment, design.blocks)
        # The plots are in order of treatment, so each treatment's last plot names it.
        treatments = plots.labels.treatment[rows[:, np.cumsum(fixed.replication) - 1]]
        mean = plots.value[rows].mean(axis=1)
        values = plots.value[rows].T - mean
        return cls(rows, plots.trial[rows[:, 0]], treatments, mean, values, covariate, design, fixed, space, sets)

    def by_design(self) -> Fit:
        """With no use of the field, unless the design was made on its rows and columns."""
        space = self.space
        design = self.design
        df = _error_df(self.fixed, space)
        means = self.mean[:, None] + self.fixed.means(self.values).T
        residuals = self._residuals(space)
        sets_of_units = [connected_sets(design.treatment, each.codes) for each in design.random]
        confounded = confounded_contrasts(self.sets, sets_of_units) if space else []
        if space is None:
            covariance = self.fixed.covariance
            ems = residuals.ss[:, None] / (df or np.nan)
            classical = Classical(means, ems, np.full(ems.shape, float(df)), (covariance,), (Source.ERROR,), covariance)
        else:
            contrasts = space.contrasts(self.fixed.residuals(self.values))
            errors = [error_of(units) for units in design.random] if any(map(len, confounded)) else []
            classical = classical_means(space, means, contrasts, errors)
        fit = Fit(
            trials=self.trials,
            design=design_name(design, df, connected=not any(each.any() for each in (self.sets, *sets_of_units))),
            treatments=len(self.sets),
            mean=self.mean,
            terms=lines(
                design, self.covariate, self.values, Term(Source.ERROR, df, residuals.ss), classical, confounded
            ),
            summaries=[],
            rows=self.rows,
            residuals=residuals,
            field=design.field,
        )
        if space is None:
            return replace(
                fit, summaries=list(by_terms(self._shared(fit, classical), self.treatments)), classical=classical
            )
        fit = replace(fit, summaries=self._each(fit, mixed_means(space, means, contrasts)), classical=classical)
        if len(classical.strata) > 2 and _is_balanced(design) and self.covariate is None:
            # The means are the same, but REML would pool two errors that happen to be out of order.
            return replace(fit, summaries=fit.classical_summaries(least_ratio=1))
        return fit

    def with_field(self, fit: Fit, spatial: Spatial, starts: Starts) -> Fit:
        field = self.design.field
        if field is None or _error_df(self.fixed, self.space) < LEAST_FIELD_DF or fit.has_zero_error.any():
            return fit
        if spatial is Spatial.TREND and len(self.values) <= MOST_TREND_PLOTS:
            return self._with_trend(fit, field, starts)
        return self._with_lines(fit, field)

    def _with_trend(self, fit: Fit, field: Field, starts: Starts) -> Fit:
        from recdom_db.stats.trial.spatial import FieldModel

        model = FieldModel(self.fixed, self.design, field)
        found = [model.fit(own, starts.get(trial, {})) for trial, own in zip(self.trials, self.values.T, strict=True)]
        estimates = [each.estimates for each in found]
        means = [each._replace(means=each.means + mean) for each, mean in zip(estimates, self.mean, strict=True)]
        residuals = Residuals(
            np.array([each.residuals for each in found]),
            np.array([each.leverage for each in found]),
            np.array([each.variance for each in estimates]) * self.fixed.df,
            self.fixed.df,
        )
        field_fit = FieldFit([each.parameters for each in found], fit.summaries)
        return replace(fit, summaries=self._each(fit, means), residuals=residuals, field_fit=field_fit)

    def _with_lines(self, fit: Fit, field: Field) -> Fit:
        """Random rows and columns, where they add to the design's own units and leave an error."""
        units = list(self.design.random)
        space = None
        for each in (Units(Source.ROWS, field.rows), Units(Source.COLUMNS, field.columns)):
            tried = UnitSpace(self.fixed, [*units, each])
            if tried.df[-1] and tried.plot_df:
                space = tried
                units.append(each)
        if space is None:
            return fit
        means = self.mean[:, None] + self.fixed.means(self.values).T
        summaries = self._each(fit, mixed_means(space, means, space.contrasts(self.fixed.residuals(self.values))))
        return replace(
            fit, summaries=summaries, residuals=self._residuals(space), field_fit=FieldFit([], fit.summaries)
        )

    def _residuals(self, space: UnitSpace | None) -> Residuals:
        """With every block and unit fixed."""
        left = self.fixed.residuals(self.values)
        basis = space.basis if space else np.zeros((len(left), 0))
        left -= basis @ (basis.T @ left)
        leverage = np.broadcast_to(self.fixed.leverage + (basis**2).sum(axis=1), left.T.shape)
        return Residuals(left.T, leverage, (left**2).sum(axis=0), _error_df(self.fixed, space))

    def _shared(self, fit: Fit, classical: Classical) -> Summary:
        return Summary(
            trials=self.trials,
            terms=self.treatments[0],
            estimates=classical.means,
            scale=np.where(fit.has_zero_error, np.nan, classical.mean_squares[:, 0]),
            strata=classical.strata,
            df=classical.df,
            sets=self.sets,
            replication=self.fixed.replication,
        )

    def _each(self, fit: Fit, estimates: Iterable[Estimates]) -> list[Summary]:
        """Each trial has its own ratios of variances, and so a summary to itself."""
        usable = np.where(fit.has_zero_error, np.nan, 1.0)
        return [
            Summary(
                trials=self.trials[[row]],
                terms=self.treatments[row],
                estimates=each.means[None],
                scale=each.variance * usable[[row]],
                strata=each.strata,
                df=each.df[None],
                sets=self.sets,
                replication=self.fixed.replication,
            )
            for row, each in enumerate(estimates)
        ]


def _estimable(design: Design, covariate: Array | None) -> tuple[Design, Absorbed, UnitSpace | None]:
    """The design without the random units that have no error, or that leave the plots none.

    Whole plots with no replication at all leave plain means. Otherwise such units stand as fixed blocks.
    """
    while True:
        fixed = Absorbed(design.treatment, [each.codes for each in design.fixed], covariate)
        if not design.random:
            return design, fixed, None
        space = UnitSpace(fixed, design.random)
        if not space.plot_df:
            smallest = design.random[-1]
            design = design.without(smallest, as_blocks=smallest.source is Source.BLOCKS_IN_REPLICATES)
        elif not space.df.all():
            design = design.without(design.random[space.df.argmin()], as_blocks=True)
        else:
            return design, fixed, space


def _is_balanced(design: Design) -> bool:
    return not any(np.ptp(np.bincount(codes)) for codes in (design.treatment, *dict(design.random).values()))


def _error_df(fixed: Absorbed, space: UnitSpace | None) -> int:
    return space.plot_df if space else fixed.df
