"""Names suspect data, and the command that deals with each case. Nothing is changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.options import DataOptions
from recdom_db.model.result import Result, Table
from recdom_db.model.wording import amount, command, count, in_season, listing
from recdom_db.services.anova_rows import NO_DATA, anova_rows
from recdom_db.services.fitting import Fitted, Trait, find_trait, fit_trait, load_trait
from recdom_db.services.scope import chosen_trials, exclusion_notes
from recdom_db.stats.anova import ERROR, TREATMENTS, is_zero_error
from recdom_db.stats.screening import outliers, scale_ratios, similar_names
from recdom_db.store.experiment import Experiment, read_experiment
from recdom_db.store.session import Session

FINDING_COLUMNS = ["site", "season", "trial", "plot", "trait", "kind", "message", "command"]
KINDS = (
    "other unit",
    "outlier",
    "copied means",
    "no data",
    "no error",
    "similar names",
    "low cv",
    "high cv",
    "rare treatment",
)
LOWEST_CV, HIGHEST_CV = 1.0, 50.0
Finding = dict[str, Any]


def check(session: Session, name: str | None, options: DataOptions) -> Result:
    """Every measured trait, unless one is asked for."""
    experiment = read_experiment(session, name)
    trials = chosen_trials(experiment, options.season)
    traits = [
        find_trait(experiment, each) for each in ([options.trait] if options.trait else experiment.traits["name"])
    ]
    fitted = [(trait, fit_trait(load_trait(session, experiment, trait, trials))) for trait in traits]
    found = findings(session, experiment, fitted)
    return checked(found, len(trials), exclusion_notes(session, experiment, trials), options)


def checked(found: pd.DataFrame, trials: int, left_out: Sequence[str], options: DataOptions) -> Result:
    looked = count(trials, "trial")
    sentence = f"{count(len(found), 'finding')} in {looked}: {kinds_in_brief(found)}. Nothing was changed."
    table = Table("Suspect data", found, as_list=True)
    return Result(
        {"findings": table}, [sentence if len(found) else f"Nothing suspect in {looked}."], left_out, options.settings()
    )


def kinds_in_brief(found: pd.DataFrame) -> str:
    by_kind = {kind: sites.dropna().unique() for kind, sites in found.groupby("kind", sort=False)["site"]}
    return "; ".join(f"{kind} at {listing(sites, 4)}" if len(sites) else kind for kind, sites in by_kind.items())


def findings(session: Session, experiment: Experiment, traits: Sequence[tuple[Trait, Fitted]]) -> pd.DataFrame:
    """The gravest kinds first."""
    found: list[Finding] = []
    for trait, fitted in traits:
        screen = _Screen(session, experiment, trait, fitted, anova_rows(fitted)[0].set_index("trial"))
        found += [*screen.scales(), *screen.plots(), *screen.errors()]
    if traits:
        with_means = [each for _, fitted in traits for each in fitted.summaries if not each.are_effects]
        cells = [(each.trials[:, None] * len(experiment.treatments) + each.terms).ravel() for each in with_means]
        trial, treatment = np.divmod(
            pd.unique(np.concatenate([np.zeros(0, int), *cells])), max(len(experiment.treatments), 1)
        )
        found += [*_names(experiment, trial, treatment), *_rare_treatments(experiment, trial, treatment)]
    found.sort(key=lambda each: (KINDS.index(each["kind"]), each.get("at", -1)))
    return pd.DataFrame(found, columns=FINDING_COLUMNS, dtype=object)


def _about(experiment: Experiment, trial: int, kind: str, message: str, cure: str, **rest: Any) -> Finding:
    labels = {name: experiment.trials[name].iat[trial] for name in ("site", "season", "trial")}
    return {**labels, "at": trial, "kind": kind, "message": message, "command": cure, **rest}


@dataclass(frozen=True)
class _Screen:
    session: Session
    experiment: Experiment
    trait: Trait
    fitted: Fitted
    anova: pd.DataFrame

    def finding(self, trial: int, kind: str, message: str, plot: str | None = None, cure: str = "") -> Finding:
        experiment, several = self.experiment, len(self.experiment.traits) > 1 and self.trait.id is not None
        site, season, label = (experiment.trials[name].iat[trial] for name in ("site", "season", "trial"))
        target = {
            "site": site,
            "season": season,
            "trial": label if experiment.trial_names[trial] != site else None,
            "plot": plot,
        }
        cure = cure or command(
            "exclude", experiment.name, **target, trait=self.trait.name if several else None, reason=kind
        )
        return _about(experiment, trial, kind, message, cure, plot=plot, trait=self.trait.name)

    def scales(self) -> Iterator[Finding]:
        """A few new trials are judged against all the stored ones."""
        stored = self.session.rows("anova", ["trial_id", "mean"], trait_id=self.trait.id or 0)
        means = np.full(len(self.experiment.trials), np.nan)
        means[self.experiment.trial_positions(stored["trial_id"])] = stored["mean"]
        means[self.anova.index] = self.anova["mean"]
        ratios = scale_ratios(means)
        for trial in self.anova.index[np.isfinite(ratios[self.anova.index])]:
            ratio = ratios[trial]
            size = f"{amount(ratio)} times" if ratio > 1 else f"1/{amount(1 / ratio)} of"
            text = (
                f"The mean {self.trait.name} is {amount(means[trial])}, {size} that of a typical trial. "
                f"{'Unless the crop failed, it' if ratio < 1 else 'It'} is in another unit: "
                "correct the file, and import it with --replace."
            )
            yield self.finding(trial, "other unit", text)

    def plots(self) -> Iterator[Finding]:
        plots = self.fitted.data.used_plots
        found = outliers(self.fitted.fits, plots["value"].to_numpy())
        trial_ids = plots["trial_id"].to_numpy()[[each.row for each in found]]
        labels = self.session.rows("plot", ["trial_id", "no", "label"], trial_id=trial_ids).set_index(
            ["trial_id", "no"]
        )["label"]

        def named(row: int) -> str:
            number = plots["no"].iat[row]
            return str(labels[plots["trial_id"].iat[row], number] or number)

        for each in found:
            plot = {name: plots[name].iat[each.row] for name in ("trial", "treatment", "rep", "block", "value")}
            where = "".join(f", {name} {plot[name]}" for name in ("rep", "block") if pd.notna(plot[name]))
            text = (
                f"Plot {named(each.row)} ({self.experiment.treatments['name'].iat[plot['treatment']]}{where}) has "
                f"{self.trait.name} {plot['value']:.6g}, where the rest of the trial predicts "
                f"{amount(each.expected)} (t = {each.t:.1f})."
            )
            if each.expected and (
                slip := next((n for n in (10, 100, 0.1, 0.01) if 0.7 < plot["value"] / each.expected / n < 1.4), 0)
            ):
                text += f" A slipped decimal would make it {plot['value'] / slip:.6g}."
            if each.twin >= 0:
                text += f" The wrong one could also be plot {named(each.twin)}."
            yield self.finding(plot["trial"], "outlier", f"{text} Look at the field book.", named(each.row))

    def errors(self) -> Iterator[Finding]:
        anova, name = self.anova, self.trait.name
        zero = np.zeros(len(self.experiment.trials), bool)
        for fit in self.fitted.fits:
            zero[fit.trials] = is_zero_error(
                fit.mean_square(ERROR)[0], fit.mean_square(TREATMENTS)[0], np.nan_to_num(fit.mean)
            )
        for trial in np.flatnonzero(zero).tolist():
            text = (
                f"The blocks agree exactly on {name}, as when means are copied into each. The EMS is not used. "
                "Import the real plots, with --replace."
            )
            yield self.finding(trial, "copied means", text)
        for trial in anova.index[anova["design"] == NO_DATA]:
            yield self.finding(
                trial, "no data", f"The trial has no value of {name}, and is left out of every analysis of it."
            )
        lacking = anova.index[
            anova["ems"].isna()
            & anova["sed"].isna()
            & ((anova["treatments"] > 0) | (anova["design"] == "reported effects"))
        ]
        pool = command("validate", self.experiment.name, error="EMS", error_df="DF")
        if len(lacking) > max(len(anova) / 2, 1):
            text = (
                f"{len(lacking):,} of {len(anova):,} trials have no error df for {name}. "
                "They can be grouped, but not tested against plot error unless you give one."
            )
            yield {"kind": "no error", "trait": name, "message": text, "command": pool}
        else:
            for trial in lacking:
                yield self.finding(
                    trial,
                    "no error",
                    f"The trial has no error df for {name}, so it can be grouped but not tested. Are blocks missing?",
                    cure=pool,
                )
        cv = (100 * np.sqrt(anova["ems"]) / anova["mean"].where(anova["mean"] > 0))[~zero[anova.index]]
        # Scores often have a high CV everywhere, and days to flowering a low one. That is no fault of a trial.
        for trial, value in cv[(cv < LOWEST_CV) & (cv < cv.median() / 3)].items():
            yield self.finding(
                trial,
                "low cv",
                f"The CV of {name} is {value:.2f}%, too good for a field trial. Were values smoothed or copied?",
            )
        usual = cv.median() > HIGHEST_CV and "yield" not in name.casefold()
        for trial, value in cv[cv > (2 * cv.median() if usual else HIGHEST_CV)].items():
            yield self.finding(
                trial,
                "high cv",
                f"The CV of {name} is {value:.0f}%, so the trial says little. Look for wrong plots or a failed crop.",
            )


def _names(experiment: Experiment, trial: Array, treatment: Array) -> Iterator[Finding]:
    """The rarer spelling is the suspect. Names a letter apart that are often sown side by side are two things."""
    site, sites = pd.factorize(experiment.trials["site"])
    season = pd.factorize(experiment.trials["season"])[0]
    every, in_scope = np.arange(len(site)), np.bincount(trial, minlength=len(site)) > 0
    for noun, names, codes, trials, beside in (
        ("site", list(sites), site, every, season),
        ("treatment", list(experiment.treatments["name"]), treatment, trial, trial),
    ):
        for *pair, exact in similar_names(names):
            rare, usual = sorted(pair, key=lambda index: (np.count_nonzero(codes == index), names[index]))
            at = trials[codes == rare][in_scope[trials[codes == rare]]]
            together = len(np.intersect1d(beside[codes == rare], beside[codes == usual]))
            if len(at) and (exact or together <= (noun == "treatment")):
                text = f'The {noun} "{names[rare]}" may be "{names[usual]}" under another spelling.'
                cure = command(
                    "merge", noun, names[rare], names[usual], experiment=experiment.name * (noun == "treatment")
                )
                yield _about(experiment, int(at.min()), "similar names", text, cure)


def _rare_treatments(experiment: Experiment, trial: Array, treatment: Array) -> Iterator[Finding]:
    """Treatments that one trial alone has, in a season of four or more."""
    season, seasons = pd.factorize(experiment.trials["season"])
    whole = np.bincount(season[pd.unique(trial)], minlength=len(seasons)) >= np.maximum(0.9 * np.bincount(season), 4)
    cell = pd.factorize(season[trial] * len(experiment.treatments) + treatment)[0]
    alone = (
        (np.bincount(cell)[cell] == 1)
        & whole[season[trial]]
        & ~experiment.treatments["is_local"].to_numpy(bool)[treatment]
    )
    for at, own in pd.Series(experiment.treatments["name"].to_numpy()[treatment[alone]]).groupby(trial[alone]):
        text = (
            f"No other trial{in_season(seasons[season[at]])} has {listing(sorted(own), 5)}, which so cannot help "
            "to compare sites. If it is a site's own check, mark it."
        )
        yield _about(experiment, at, "rare treatment", text, command("mark", experiment.name, min(own), local=True))
