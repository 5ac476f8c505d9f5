"""`anova`, `means` and `contrasts`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from recdom_db.analysis.study import Study
from recdom_db.analysis.trials.anova import Anova, SeasonErrors, SeasonVariation
from recdom_db.analysis.trials.estimates import Contrasts, Means
from recdom_db.model import counts
from recdom_db.model.choices import Basis
from recdom_db.model.codes import SPLIT_DESIGNS
from recdom_db.model.experiment import TRIAL_COLUMNS
from recdom_db.model.messages import Phrase, amount, listed, plural, say
from recdom_db.model.options import AnalysisOptions
from recdom_db.views.frames import frame_of, worded
from recdom_db.views.omissions import notes_on
from recdom_db.views.result import Grid, Outline, Result, Shown, Table
from recdom_db.views.study import result_of

_CONTRAST_TITLES = {
    Basis.RESPONSE: say("Each treatment against its trial's level"),
    Basis.EFFECTS: say("Factorial effects"),
    Basis.CONTRASTS: say("Contrasts"),
}


def anova_result(anova: Anova, options: AnalysisOptions) -> Result:
    of_one = Shown.ALWAYS if len(anova.trials) == 1 else Shown.IN_FILES
    of_several = Shown.IN_FILES if len(anova.trials) == 1 else Shown.ALWAYS
    bartlett = say("Are the error mean squares alike? (Bartlett's test)")
    tables = {
        "trials": trials_table(anova.trials, anova.trait.unit),
        "terms": Table(
            say("Analysis of variance"), lambda: _terms(anova), of_one, outline=Outline("source", "part_of")
        ),
        "seasons": Table(bartlett, lambda: frame_of(SeasonErrors, anova.seasons), of_several),
    }
    if anova.fitted and len(anova.experiment.levels.columns) > 1:
        title = say("The difference between two levels of a factor")
        tables["differences"] = Table(title, lambda: _differences(anova), of_one, unit=anova.trait.unit)
    if len(anova.fields):
        tables["fields"] = Table(say("What allowing for the field gained"), anova.fields, unit=anova.trait.unit)
    if anova.responses is not None:
        title = say("How the variance of the treatment means divides, in percent")
        tables["variation"] = Table(title, lambda: frame_of(SeasonVariation, anova.variation), of_several)
    settings = {"experiment": anova.experiment.name, "trait": anova.trait.name, **options.settings()}
    return Result(tables, lambda: anova_sentences(anova), notes_on(anova.left_out, anova.experiment), settings)


def _terms(anova: Anova) -> pd.DataFrame:
    terms = anova.terms
    shown = worded(terms, "source", "against", "part_of")
    return shown.assign(source=shown["source"].mask(terms["is_named_by_user"], terms["source"])).drop(
        columns="is_named_by_user"
    )


def _differences(anova: Anova) -> pd.DataFrame:
    rows = anova.differences.rename(columns={"is_averaged": "others"})
    return rows.assign(others=rows["others"].map({True: say("averaged over"), False: say("at one level")}))


def trials_table(trials: pd.DataFrame, unit: str) -> Table:
    return Table(say("Each trial"), lambda: worded(trials, "design", "error_source"), unit=unit)


def anova_sentences(anova: Anova) -> Iterator[Phrase]:
    trials = anova.trials
    tallied = [say("{design} ({trials})", design=design, trials=number) for design, number in anova.designs.items()]
    yield plural(
        "{count} trial of {trait}: {designs}.",
        "{count} trials of {trait}: {designs}.",
        len(trials),
        trait=anova.trait.name,
        designs=listed(anova.designs if len(anova.designs) == 1 else tallied),
    )
    cv = trials["cv"].dropna()
    if len(cv) > 1 and anova.typical_cv is not None:
        yield say(
            "The median CV is {median:.1%}, and the range {low:.1%} to {high:.1%}.",
            median=cv.median() / 100,
            low=cv.min() / 100,
            high=cv.max() / 100,
        )
    if anova.designs.keys() & set(SPLIT_DESIGNS):
        yield say("No one LSD fits a split or strip plot. For each factor's, use --table differences.")
    if len(fields := anova.fields):
        yield plural(
            "Allowing for the field takes the SED from {plain} to {sed}, which is worth {times:.1f} times the "
            "replicates. The EMS, CV and F are those of the design alone.",
            "Allowing for the field in {count} trials takes a typical SED from {plain} to {sed}, which is worth "
            "{times:.1f} times the replicates. The EMS, CV and F are those of the design alone.",
            len(fields),
            plain=amount(_typical(fields["plain_sed"])),
            sed=amount(_typical(fields["sed"])),
            times=_typical(fields["efficiency"]),
        )
    if lacking := int((trials["ems"].isna() & trials["sed"].isna() & trials["mean"].notna()).sum()):
        yield say(
            "There is no error mean square for {trials}; site × treatment then includes error.",
            trials=counts.trials(lacking),
        )
    if anova.seasons_with_unlike_errors and len(anova.seasons) == 1:
        yield say("The error mean squares differ, so each trial is judged by its own.")
    elif anova.seasons_with_unlike_errors:
        yield say(
            "The error mean squares differ in {unlike} of {seasons}, so each trial is judged by its own.",
            unlike=anova.seasons_with_unlike_errors,
            seasons=counts.seasons(len(anova.seasons)),
        )


def _typical(values: pd.Series) -> float:
    """The geometric mean, so that a typical ratio is the ratio of the typical values."""
    return float(np.exp(np.log(values).mean()))


def means_result(study: Study, means: Means) -> Result:
    grid = Grid(("season", "treatment"), ("site", "trial"), "mean")
    table = Table(say("Treatment means"), means.rows, unit=study.trait.unit, grid=grid)
    sentence = say(
        "Least-squares means of {trait} in {trials}.", trait=study.trait.name, trials=counts.trials(means.trials)
    )
    return result_of(study, means.left_out, {"means": table}, [sentence, *adjustments(study)])


def adjustments(study: Study) -> Iterator[Phrase]:
    if spatial := sum(len(fit.trials) for fit in study.fitted.fits if fit.field_fit):
        yield say("In {trials}, the means allow for where the plots lay in the field.", trials=counts.trials(spatial))


def contrasts_result(study: Study, contrasts: Contrasts) -> Result:
    rows = contrasts.rows
    grid = Grid(tuple(TRIAL_COLUMNS), ("contrast",), "estimate")
    table = Table(_CONTRAST_TITLES[contrasts.basis], worded(rows, "note"), unit=study.trait.unit, grid=grid)
    sentences = [
        plural(
            "{count} contrast of {trait}.",
            "{count} contrasts of {trait}.",
            rows["contrast"].nunique(),
            trait=study.trait.name,
        )
    ]
    if gaps := int(rows["estimate"].isna().sum()):
        sentences.append(
            say(
                "{gaps} of the {values} values cannot be estimated: a treatment is missing, or is confounded with "
                "blocks.",
                gaps=gaps,
                values=len(rows),
            )
        )
    return result_of(study, contrasts.left_out, {"contrasts": table}, [*sentences, *adjustments(study)])
