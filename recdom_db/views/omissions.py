"""The note for each thing that an analysis left out or assumed."""

from typing import assert_never

from recdom_db.analysis import omissions as kinds
from recdom_db.analysis.omissions import LeftOut, Limit, Omission
from recdom_db.model.choices import Basis
from recdom_db.model.codes import ErrorSource
from recdom_db.model.experiment import Experiment, in_season
from recdom_db.model.grouping import Caveat
from recdom_db.model.messages import Phrase, joined, listed, plural, say
from recdom_db.views.phrases import labelled, origin_of, season_name
from recdom_db.views.refusals import refusal_sentence

_CAVEATS = {
    Caveat.FEW_ERRORS: say("Too few trials have an error mean square, so all count alike."),
    Caveat.ASSUMED_ERRORS: say("Trials with no error mean square are weighed as typical trials of their season."),
    Caveat.GAPS_FILLED: say("For k-means, a missing value is taken as its term's mean."),
    Caveat.RELATED_ATTRIBUTES: say(
        "Some attributes go together within the classes, so these may only be steps along a gradient. Choose one of "
        "each such pair with --attribute."
    ),
    Caveat.SEARCH_CUT_SHORT: say("The search was cut short, so a slightly larger recurrent group may exist."),
}
_LIMITS = {
    Limit.VARIATION_PLOTS: say(
        "How the variation divides needs every plot, and is given on request: add --table variation."
    ),
    Limit.FACTOR_PLOTS: say("So does the test of each factor: add --table terms."),
    Limit.FACTOR_TREATMENTS: say("A trial of more than {most} treatments has no test of each factor."),
    Limit.LISTED_PAIRS: say(
        "A season of more than {most} sites has too many pairs to list; these are of a seeded sample of that many."
    ),
    Limit.DIAGNOSTICS: say(
        "Ratios, tree diagnostics, votes and second opinions come from a seeded sample of at most {most} sites."
    ),
    Limit.CONSENSUS_SITES: say("Pairs of sites and DiSTATIS cover the {most} sites that were sown most often."),
    Limit.NETWORK_PLACES: say(
        "A seeded sample of {most} sites stands for them all, in the network and as its targets."
    ),
    Limit.LONE_SITES: say(
        "The ungrouped sites are too many for the table of distances between clusters, and are left out of it."
    ),
}
_NO_PROFILE = {
    Basis.RESPONSE: say("Left out, with no two treatments that can be compared: {trials}."),
    Basis.MEANS: say("Left out, with no means that can be estimated: {trials}."),
    Basis.EFFECTS: say("Left out, with no effects that can be estimated: {trials}."),
    Basis.CONTRASTS: say("Left out, with no contrasts that can be estimated: {trials}."),
}
_BORROWED = {
    ErrorSource.POOLED: say("The error is not measured, but pooled from high-order interactions, at {trials}."),
    ErrorSource.GIVEN: say("The error is not measured, but the one that you gave, at {trials}."),
}


def notes_on(left_out: LeftOut, experiment: Experiment) -> list[Phrase]:
    """One for each, however many parts of the analysis met it."""
    notes = [_note(omission, experiment) for omission in dict.fromkeys(left_out)]
    return list({str(note): note for note in notes}.values())


def _note(omission: Omission, experiment: Experiment) -> Phrase:
    if isinstance(omission, kinds.DataOmission):
        return _on_data(omission, experiment)
    if isinstance(omission, kinds.PlotOmission):
        return _on_plots(omission, experiment)
    if isinstance(omission, kinds.ProfileOmission):
        return _on_profiles(omission, experiment)
    if isinstance(omission, kinds.GroupOmission):
        return _on_groups(omission, experiment)
    if isinstance(omission, kinds.AdviceOmission):
        return _on_advice(omission, experiment)
    if isinstance(omission, kinds.ListOmission):
        return _on_traits(omission)
    if isinstance(omission, kinds.SeriesOmission):
        return _on_series(omission)
    return _LIMITS[omission.limit].given(most=omission.most)


def _on_data(omission: kinds.DataOmission, experiment: Experiment) -> Phrase:
    named = experiment.name_trials
    match omission:
        case kinds.Excluded(reason, parts):
            return say("Excluded ({reason}): {parts}.", reason=reason, parts=listed(map(_excluded, parts)))
        case kinds.NoValue(trait, trials, formula_needs_plots=True):
            return say(
                "Left out, with no value of {trait} (the formula needs plots, and must not divide by zero or take the "
                "log of it): {trials}.",
                trait=trait,
                trials=named(trials),
            )
        case kinds.NoValue(trait, trials):
            return say("Left out, with no value of {trait}: {trials}.", trait=trait, trials=named(trials))
        case kinds.LostPlots(plots, trials):
            return plural(
                "{count} plot had no value, at {trials}.",
                "{count} plots had no value, at {trials}.",
                plots,
                trials=named(trials, 5),
            )
        case kinds.EmptiedCells(treatments, trials):
            cells = [
                say("{treatment} at {trial}", treatment=treatment, trial=named([trial]))
                for treatment, trial in zip(treatments, trials, strict=True)
            ]
            return say("No plot is left, and so no mean, for {cells}.", cells=listed(cells, 5))
        case kinds.MeansUnused(trials):
            return say("Plots were used, and not the reported means, at {trials}.", trials=named(trials))
        case kinds.BorrowedError(source, trials):
            return _BORROWED[source].given(trials=named(trials))
        case kinds.AssumedDf(trials):
            return say(
                "No error df was reported for {trials}, so it is taken as that of complete blocks: two of them, where "
                "the reps are not known either. To give it, import the file again with --df.",
                trials=named(trials),
            )
        case kinds.ConfoundedMeans(trials):
            return say(
                "The means are not estimable at {trials}: some treatments never share a block with the others. "
                "`recdom contrasts` gives what can be estimated.",
                trials=named(trials),
            )
    assert_never(omission)


def _excluded(part: kinds.ExcludedPart) -> Phrase:
    if part.site is None:
        return say("{treatment} in every trial", treatment=part.treatment)
    trial = in_season(part.site, part.season or "")
    if part.plot:
        return say("plot {plot} at {trial}", plot=part.plot, trial=trial)
    if part.treatment:
        return say("{treatment} at {trial}", treatment=part.treatment, trial=trial)
    return say("the trial at {trial}", trial=trial)


def _on_plots(omission: kinds.PlotOmission, experiment: Experiment) -> Phrase:
    trials = experiment.name_trials(omission.trials, 5)
    match omission:
        case kinds.FieldUnused():
            return say(
                "The means make no use of the rows and columns at {trials}, where too few plots have a place of "
                "their own, or the error has too few df.",
                trials=trials,
            )
        case kinds.WithoutTrend(_, most):
            return say(
                "With more than {most} plots, the means allow for rows and columns, but for no trend, at {trials}.",
                most=most,
                trials=trials,
            )
        case kinds.WithoutCovariate(covariate, plots):
            return plural(
                "Left out, with no value of {covariate}: {count} plot, at {trials}.",
                "Left out, with no value of {covariate}: {count} plots, at {trials}.",
                plots,
                covariate=covariate,
                trials=trials,
            )
        case kinds.Adjusted(covariate):
            return say("The results are adjusted to each trial's average {covariate}.", covariate=covariate)
        case kinds.Unadjusted(covariate):
            return say(
                "Not adjusted for {covariate}, which is lacking or has no slope that can be estimated: {trials}.",
                covariate=covariate,
                trials=trials,
            )
        case kinds.AffectedCovariate(covariate):
            return say(
                "The treatments differ in {covariate} itself at {trials}. Adjusting for it takes away that part of "
                "their effect, which a farmer would still get.",
                covariate=covariate,
                trials=trials,
            )
    assert_never(omission)


def _on_profiles(omission: kinds.ProfileOmission, experiment: Experiment) -> Phrase:
    match omission:
        case kinds.NoProfile(basis, trials):
            return _NO_PROFILE[basis].given(trials=experiment.name_trials(trials))
        case kinds.NeverEstimable(terms):
            return say("Not estimable in any trial of some season: {terms}.", terms=listed(terms))
        case kinds.IdleAttributes(attributes):
            return say(
                "Attributes left out, as the same everywhere or different everywhere: {attributes}.",
                attributes=listed(attributes),
            )
        case kinds.UndescribedSites(sites):
            return say("Left out, with no attributes: {sites}.", sites=listed(sites))
    assert_never(omission)


def _on_groups(omission: kinds.GroupOmission, experiment: Experiment) -> Phrase:
    match omission:
        case Caveat():
            return _CAVEATS[omission]
        case kinds.ThinSeasons(seasons, shortage):
            not_sought = say("No domains were sought in {seasons}.", seasons=listed(map(season_name, seasons)))
            return joined([not_sought, refusal_sentence(shortage)])
        case kinds.SeparateSets(sets, season):
            apart = say(
                "The trials fall into {sets} sets that share too few treatments to be compared; "
                "each is grouped by itself.",
                sets=sets,
            )
            return labelled(season, apart) if season else apart
        case kinds.SeasonsOutsideGroups(origin, seasons):
            return say("No site is in {origin} in {seasons}.", origin=origin_of(origin), seasons=listed(seasons))
        case kinds.LackingAttribute(attribute, trials):
            return say(
                "Left out of every group, with no {attribute}: {trials}.",
                attribute=attribute,
                trials=experiment.name_trials(trials),
            )
        case kinds.StaleAnalysis(name):
            return say('The saved analysis "{name}" is out of date: its data have changed since.', name=name)
        case kinds.SitesWithoutTrials(origin, sites):
            return say(
                "In {origin}, but with no trial in {experiment}: {sites}.",
                origin=origin_of(origin),
                experiment=experiment.name,
                sites=listed(sites),
            )
        case kinds.MethodPassedOver(refusal):
            return say("Passed over: {reason}", reason=refusal_sentence(refusal))
    assert_never(omission)


def _on_advice(omission: kinds.AdviceOmission, experiment: Experiment) -> Phrase:
    match omission:
        case kinds.RetiredTreatments(count):
            return plural(
                "Not considered, as no longer under test: {count} treatment. --all-treatments has it too.",
                "Not considered, as no longer under test: {count} treatments. --all-treatments has them too.",
                count,
            )
        case kinds.Fillers(treatments):
            return say(
                "Never advised, as fillers: {treatments}. If one is a real entry, use `recdom mark` with --no-filler.",
                treatments=listed(treatments),
            )
        case kinds.TooFewTrials(treatments, least):
            return say(
                "Not advised, with fewer than {least} trials: {treatments}. --min-trials changes that.",
                least=least,
                treatments=listed(treatments),
            )
        case kinds.SeldomSownRates(treatments, least):
            return say(
                "Counted in the curves, but not advised by name, with fewer than {least} trials: {treatments}.",
                least=least,
                treatments=listed(treatments),
            )
        case kinds.OffTheCurves(treatments):
            return say(
                "On no curve, because another treatment has the same rates: {treatments}. If they differ in a "
                "product or a timing, import that with --factor.",
                treatments=listed(treatments),
            )
        case kinds.WithoutCurve(factors):
            return say(
                "There is no curve for {factors}: that needs three rates, compared with all else equal.",
                factors=listed(factors),
            )
        case kinds.OwnDressings(factors):
            return say(
                "Each trial had its own rate of {factors}, so there is no curve. Those rates count as one typical "
                "dressing, which alone is advised.",
                factors=listed(factors),
            )
        case kinds.CurveBetweenFarms(factors):
            return say(
                "Most trials had only one rate of {factors} besides none, so the curve compares farms. It holds only "
                "if the rates were allotted to them at random.",
                factors=listed(factors),
            )
        case kinds.BlocksApart(treatments, trials, others):
            return say(
                "{treatments} shared no block with {others}, so cannot be compared with them, and are left "
                "out at {trials}.",
                treatments=listed(treatments),
                others=listed(others),
                trials=experiment.name_trials(trials),
            )
        case kinds.Unlinked(treatments, trials):
            return say(
                "No chain of shared treatments links {trials} with the trials that are advised on. "
                "They are left out, and so are {treatments}.",
                trials=experiment.name_trials(trials),
                treatments=listed(treatments),
            )
        case kinds.UnusedColumns(columns):
            return say("Not used, as the trials' sites have no such attribute: {columns}.", columns=listed(columns))
        case kinds.MissingCosts(treatments):
            return say(
                "Costs are not counted, because no cost is stored for {treatments}. "
                "Add it with `recdom costs`; 0 is a cost too.",
                treatments=listed(treatments),
            )
    assert_never(omission)


def _on_traits(omission: kinds.ListOmission) -> Phrase:
    match omission:
        case kinds.GuessedDirection(traits):
            return say(
                "From the name, less is taken to be better for {traits}. If it is the other way, say so with "
                "`recdom traits --more-is-better`.",
                traits=listed(traits),
            )
        case kinds.WithoutTrait(trait, treatments, is_limit):
            if is_limit:
                sentence = say("Not advised, with no value of {trait} to set against its limit: {treatments}.")
            else:
                sentence = say("Counted in the index as average, with no value of {trait}: {treatments}.")
            return sentence.given(trait=trait, treatments=listed(treatments))
        case kinds.GoalsUnused(has_prices):
            if has_prices:
                return say("The stored index is not used, because costs are counted.")
            return say("The stored limits and index are not used, because they need treatment means.")
        case kinds.PriceOfHarm(trait):
            return say("The stored price and costs are not counted, because less {trait} is better.", trait=trait)
        case kinds.LocalNotListed(treatments):
            return say("Not listed, as a different thing at every site: {treatments}.", treatments=listed(treatments))
        case kinds.TraitsNotListed(traits):
            return say("The list has no room for {traits}. Choose its traits with --also.", traits=listed(traits))
    assert_never(omission)


def _on_series(omission: kinds.SeriesOmission) -> Phrase:
    match omission:
        case kinds.FittedToSample(trials, of):
            return say("The model is fitted to a seeded sample of {trials} of the {of} trials.", trials=trials, of=of)
        case kinds.OtherSeries(sites):
            return say(
                "Only the largest series is described. These sites test other treatments, and --site can select "
                "them: {sites}.",
                sites=listed(sites),
            )
        case kinds.RetiredFromTables(count):
            return plural(
                "{count} treatment that is no longer under test counts in the variances alone. See --all-treatments.",
                "{count} treatments that are no longer under test count in the variances alone. See --all-treatments.",
                count,
            )
        case kinds.OutOfTheTable(treatments, sites):
            of_treatments = say(
                "Left out of AMMI and GGE, as sown at under half of their sites: {names}.", names=listed(treatments)
            )
            of_sites = say(
                "Left out of AMMI and GGE, with under half of their treatments: {names}.", names=listed(sites)
            )
            return joined([of_treatments if treatments else None, of_sites if sites else None])
    assert_never(omission)
