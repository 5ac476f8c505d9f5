"""Findings about one trait's values: wrong scales, wild plots, and errors that are too small, too large or absent."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.codes import Source
from recdom_db.model.wording import amount, command, count, listing
from recdom_db.services.anova_rows import NO_DATA, anova_rows
from recdom_db.services.excluding import plot_labels
from recdom_db.services.fitting import Fitted, Trait
from recdom_db.services.scope import name_trials
from recdom_db.services.suspect_labels import Finding, about
from recdom_db.stats.trial.anova import is_zero_error
from recdom_db.stats.trial.screening import Outlier, outliers, scale_ratios, two_scales
from recdom_db.store.experiment import Experiment, read_attributes
from recdom_db.store.session import Session

LOWEST_CV, HIGHEST_CV = 1.0, 50.0
NOTABLE_CV = 35.0
"""Above this, a CV is also named if it is twice the typical one, among the least precise few of its experiment."""
_MOST_EXPLAINED = 20


@dataclass(frozen=True)
class Screen:
    session: Session
    experiment: Experiment
    trait: Trait
    fitted: Fitted
    others: list["Screen"]
    """Those of all the traits being checked."""

    def findings(self) -> list[Finding]:
        parts = (
            self._other_units,
            self._two_scales,
            self._outliers,
            self._copied,
            self._absent,
            self._no_error,
            self._cvs,
        )
        return [finding for part in parts for finding in part()]

    @cached_property
    def anova(self) -> pd.DataFrame:
        return anova_rows(self.fitted)[0].set_index("trial")

    @cached_property
    def residuals(self) -> Array:
        """Of the plots that were used."""
        residuals = np.zeros(len(self.fitted.data.used_plots))
        for fit in self.fitted.fits:
            if fit.rows is not None:
                residuals[fit.rows] = fit.residuals
        return residuals

    @cached_property
    def _means(self) -> Array:
        """Of all the experiment's trials, so that a few new ones are judged against the stored ones."""
        stored = self.session.rows("anova", ["trial_id", "mean"], trait_id=self.trait.id or 0)
        means = np.full(len(self.experiment.trials), np.nan)
        means[self.experiment.trial_positions(stored["trial_id"])] = stored["mean"]
        means[self.anova.index] = self.anova["mean"]
        return means

    @cached_property
    def _zero_error(self) -> Array:
        zero = np.zeros(len(self.experiment.trials), bool)
        for fit in self.fitted.fits:
            zero[fit.trials] = is_zero_error(
                fit.mean_square(Source.ERROR)[0], fit.mean_square(Source.TREATMENTS)[0], np.nan_to_num(fit.mean)
            )
        return zero

    def _at(self, trial: int, kind: str, message: str, plot: str | None = None, cure: str = "") -> Finding:
        experiment = self.experiment
        site, season, label = (experiment.trials[name].iat[trial] for name in ("site", "season", "trial"))
        target = {"site": site, "season": season, "trial": label if experiment.trial_names[trial] != site else None}
        trait = self.trait.name if len(experiment.traits) > 1 and self.trait.id is not None else None
        cure = cure or command("exclude", experiment.name, **target, plot=plot, trait=trait, reason=kind)
        return about(experiment, trial, kind, message, cure, plot=plot, trait=self.trait.name)

    def _overall(self, kind: str, message: str, cure: str) -> Finding:
        return {"kind": kind, "trait": self.trait.name, "message": message, "command": cure}

    def _plot_names(self, plots: pd.DataFrame) -> list[str]:
        stored = self.session.rows("plot", ["trial_id", "no", "label"], trial_id=plots["trial_id"].unique())
        return list(plot_labels(plots[["trial_id", "no"]].merge(stored, how="left")))

    def _other_units(self) -> Iterator[Finding]:
        ratios = scale_ratios(self._means)
        for trial in self.anova.index[np.isfinite(ratios[self.anova.index])]:
            ratio = ratios[trial]
            size = f"{amount(ratio)} times" if ratio > 1 else f"1/{amount(1 / ratio)} of"
            text = (
                f"The mean {self.trait.name} is {amount(self._means[trial])}, {size} a typical trial's. "
                f"{'Unless the crop failed, it' if ratio < 1 else 'It'} is in another unit: correct the file, and "
                "import it with --replace."
            )
            yield self._at(trial, "other unit", text)

    def _two_scales(self) -> Iterator[Finding]:
        """A whole region or season in another unit is too common among the trials for any one to stand out."""
        trials, means = self.experiment.trials, np.where(np.isnan(scale_ratios(self._means)), self._means, np.nan)
        known = means > 0
        classes = read_attributes(self.session, "site", trials["site_id"].unique()).reindex(trials["site_id"])
        for name, labels in {**dict(classes.items()), "season": trials["season"]}.items():
            codes, values = pd.factorize(labels.where(known))
            if found := two_scales(means, codes):
                high, low, ratio = values[found[0]], values[~found[0]], found[1]
                text = (
                    f"Every trial with {name} {listing(high, last='or')} has a higher {self.trait.name} than any with "
                    f"{listing(low, last='or')}, typically {ratio:.1f} times. Are the unit and the plot size the same? "
                    "If not, the domains will follow the scale; a log trait takes it out."
                )
                yield self._overall(
                    "two scales", text, command("cluster", self.experiment.name, trait=f'log("{self.trait.name}" + 1)')
                )
                return

    def _outliers(self) -> Iterator[Finding]:
        plots = self.fitted.data.used_plots
        found = outliers(self.fitted.fits, plots["value"].to_numpy())
        names = self._plot_names(plots.iloc[[row for each in found for row in (each.row, max(each.twin, 0))]])
        for each, name, twin in zip(found, names[::2], names[1::2], strict=True):
            doubt = f" The wrong one could also be plot {twin}." * bool(each.twin >= 0)
            yield self._at(
                plots["trial"].iat[each.row],
                "outlier",
                f"Plot {name} {self._wild(each)}{doubt} Look at the field book.",
                name,
            )

    def _wild(self, outlier: Outlier) -> str:
        plots = self.fitted.data.used_plots
        plot = {name: plots[name].iat[outlier.row] for name in ("treatment", "rep", "block", "value")}
        where = "".join(f", {name} {plot[name]}" for name in ("rep", "block") if pd.notna(plot[name]))
        slips = [
            times for times in (10, 100, 0.1, 0.01) if 0.7 < plot["value"] / (outlier.expected or np.nan) / times < 1.4
        ]
        return (
            f"({self.experiment.treatments['name'].iat[plot['treatment']]}{where}) has {self.trait.name} "
            f"{plot['value']:,.6g}, where the rest of the trial predicts "
            f"{amount(outlier.expected)} (t = {outlier.t:.1f})."
            + "".join(f" Without a slipped decimal it would be {plot['value'] / times:,.6g}." for times in slips)
        )

    def _copied(self) -> Iterator[Finding]:
        plots = self.fitted.data.used_plots
        for trial in np.flatnonzero(self._zero_error).tolist():
            values = plots["value"][plots["trial"] == trial].unique()
            if len(values) == 1:
                text = f"Every plot has {self.trait.name} {values[0]:g}, so the trial tells no treatments apart."
                yield self._at(trial, "no variation", text)
            else:
                text = (
                    f"Plots of the same treatment agree exactly on {self.trait.name}, as "
                    "when means are copied into each "
                    "block, so the EMS is not used. If they were copied, import the real plots with --replace."
                )
                yield self._at(trial, "copied means", text)

    def _absent(self) -> Iterator[Finding]:
        """A trait that several trials lack, while they have others, was simply not measured there."""
        empty, name = self.anova.index[self.anova["design"] == NO_DATA], self.trait.name
        measured = np.concatenate([empty[:0], *(fit.trials for other in self.others for fit in other.fitted.fits)])
        if len(skipped := empty[np.isin(empty, measured)]) > 1:
            text = (
                f"{name} was not recorded in {count(len(skipped), 'trial')}: "
                f"{name_trials(self.experiment, skipped, 10)}."
            )
            yield self._overall("not recorded", text, command("anova", self.experiment.name, trait=name))
            empty = empty.difference(skipped)
        for trial in empty:
            yield self._at(
                trial, "no data", f"The trial has no value of {name}, and is left out of every analysis of it."
            )

    def _no_error(self) -> Iterator[Finding]:
        anova, name = self.anova, self.trait.name
        lacking = anova.index[
            anova["ems"].isna() & ((anova["treatments"] > 0) | (anova["design"] == "reported effects"))
        ]
        cure = command("validate", self.experiment.name, error="EMS", error_df="DF")
        if len(lacking) > max(len(anova) / 2, 1):
            text = (
                f"{len(lacking):,} of {len(anova):,} trials have no error df for {name}. They can be grouped, but not "
                "tested against plot error unless you give one."
            )
            yield self._overall("no error", text, cure)
            return
        text = f"The trial has no error df for {name}, so it can be grouped but not tested. Are blocks missing?"
        yield from (self._at(trial, "no error", text, cure=cure) for trial in lacking)

    def _cvs(self) -> Iterator[Finding]:
        anova, name = self.anova, self.trait.name
        cv = (100 * np.sqrt(anova["ems"]) / anova["mean"].where(anova["mean"] > 0))[
            ~self._zero_error[anova.index]
        ].dropna()
        if cv.empty:
            return
        # Scores often have a high CV everywhere, and days to flowering a low one. That is no fault of a trial.
        typical, is_yield = cv.median(), "yield" in name.casefold()
        for trial, value in cv[cv < (LOWEST_CV if is_yield else min(LOWEST_CV, typical / 3))].items():
            yield self._at(
                trial,
                "low cv",
                f"The CV of {name} is {value:.2f}%, too good for a field trial. Were values smoothed or copied?",
            )
        high = cv > (HIGHEST_CV if is_yield else max(HIGHEST_CV, 2 * typical))
        high |= (cv > max(NOTABLE_CV, 2 * typical)) & (cv.rank(ascending=False) <= 3)
        for trial, value in cv[high].items():
            text = f"The CV of {name} is {value:.0f}%, against a typical {typical:.0f}%, so the trial says little."
            yield self._at(
                trial, "high cv", f"{text} {self._why_noisy(trial) if high.sum() <= _MOST_EXPLAINED else ''}".strip()
            )

    def _why_noisy(self, trial: int) -> str:
        """The plots that fall furthest short, those that were lost, and any trait whose errors go with this one's."""
        data, sentences = self.fitted.data, []
        own = self._plots_of(trial)
        if own.empty:
            return ""
        lost = data.plots[(data.plots["trial"] == trial) & data.plots["value"].isna()]
        sentences.append(
            f"Furthest below expectation are plots {listing(self._plot_names(own.nsmallest(3, 'residual')))}"
        )
        sentences[0] += f", and there is no value for {listing(self._plot_names(lost))}." if len(lost) else "."
        for other in (each for each in self.others if each is not self):
            both = own.merge(other._plots_of(trial), on="no")[["residual_x", "residual_y"]]
            if len(both) >= 12 and both.std().all() and (r := both.corr().iat[0, 1]) > 0.7:
                sentences.append(
                    f"The poor plots are also low in {other.trait.name} (r = {r:.2f}), which points to damage "
                    "in the field and not to a slip in typing."
                )
        return " ".join(sentences[:2])

    def _plots_of(self, trial: int) -> pd.DataFrame:
        plots = self.fitted.data.used_plots
        own = (plots["trial"] == trial).to_numpy()
        return plots[own].assign(residual=self.residuals[own])
