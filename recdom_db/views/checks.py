"""`check`: what is suspect, and the command that deals with each case."""

from collections.abc import Iterator
from typing import assert_never

import pandas as pd

from recdom_db.analysis.checks import suspects
from recdom_db.analysis.checks.suspects import DataCheck, Suspect
from recdom_db.model import counts
from recdom_db.model.codes import Thing
from recdom_db.model.experiment import Experiment
from recdom_db.model.messages import Message, Phrase, amount, command, either, joined, listed, plural, say
from recdom_db.model.options import AnalysisOptions
from recdom_db.views.frames import frame
from recdom_db.views.omissions import notes_on
from recdom_db.views.result import Result, Table

FINDING_COLUMNS = ["site", "season", "trial", "plot", "trait", "kind", "message", "command"]


def check_result(check: DataCheck, options: AnalysisOptions) -> Result:
    notes = notes_on(check.left_out, check.experiment)
    return Result({"findings": findings_table(check)}, [check_sentence(check)], notes, options.settings())


def findings_table(check: DataCheck) -> Table:
    return Table(say("Suspect data"), lambda: finding_rows(check), as_list=True)


def check_sentence(check: DataCheck) -> Phrase:
    trials = counts.trials(check.trials)
    if not check.suspects:
        return say("Nothing suspect in {trials}.", trials=trials)
    return plural(
        "{count} finding in {trials}: {kinds}. Nothing was changed.",
        "{count} findings in {trials}: {kinds}. Nothing was changed.",
        len(check.suspects),
        trials=trials,
        kinds=kinds_in_brief(check),
    )


def kinds_in_brief(check: DataCheck) -> Phrase:
    return joined(
        (
            say("{kind} at {sites}", kind=kind, sites=listed(dict.fromkeys(sites), 4)) if sites else kind
            for kind, sites in check.sites_by_kind().items()
        ),
        "; ",
    )


def finding_rows(check: DataCheck) -> pd.DataFrame:
    labels = check.experiment.trials[["site", "season", "trial"]].to_numpy()
    rows = [
        [
            *([None] * 3 if each.trial is None else labels[each.trial]),
            _plot(check, each),
            each.trait.name if each.trait else None,
            each.kind,
            _message(check, each),
            _cure(check, each),
        ]
        for each in check.suspects
    ]
    return frame(FINDING_COLUMNS, rows)


def _plot(check: DataCheck, suspect: Suspect) -> str | None:
    return check.plot_labels[suspect.trial, suspect.plot] if isinstance(suspect, suspects.WildPlot) else None


def _cure(check: DataCheck, suspect: Suspect) -> str:
    experiment = check.experiment
    match suspect:
        case suspects.TwoScales():
            return command("cluster", experiment.name, trait=f'log("{suspect.trait.name}" + 1)')
        case suspects.NotRecorded() | suspects.NoError() | suspects.FewErrors():
            return command("anova", experiment.name, trait=suspect.trait.name)
        case suspects.Unrandomised() | suspects.SharedPlan():
            site, season = (experiment.trials[name].iat[suspect.trials[0]] for name in ("site", "season"))
            return command("show", experiment.name, site=site, season=season, table="plots")
        case suspects.DraggedLabel():
            return command("history")
        case suspects.ImpossiblePlace() | suspects.MisplacedSite() | suspects.AllAtSea():
            return command("show", experiment.name, table="sites")
        case suspects.DatesForCodes() | suspects.SimilarNames(can_merge=False):
            return command("show", experiment.name, table="sites" if suspect.of is Thing.SITE else "treatments")
        case suspects.SimilarNames():
            within = experiment.name if suspect.of is Thing.TREATMENT else None
            return command("merge", suspect.of, suspect.rare, suspect.usual, experiment=within)
        case suspects.RareTreatments():
            return command("mark", experiment.name, suspect.treatments[0], local=True)
    site, season, label = (experiment.trials[name].iat[suspect.trial] for name in ("site", "season", "trial"))
    is_one_of_several = len(experiment.traits) > 1 and suspect.trait.id is not None
    return command(
        "exclude",
        experiment.name,
        site=site,
        season=season,
        trial=label if experiment.trial_names[suspect.trial] != site else None,
        plot=_plot(check, suspect),
        trait=suspect.trait.name if is_one_of_several else None,
        reason=suspect.kind,
    )


def _message(check: DataCheck, suspect: Suspect) -> Phrase:
    match suspect:
        case suspects.OtherUnit():
            return _other_unit(suspect)
        case suspects.TwoScales():
            return _two_scales(suspect)
        case suspects.WildPlot():
            return joined(_wild_plot(check, suspect))
        case suspects.CopiedMeans():
            return say(
                "Plots of the same treatment agree exactly on {trait}, as when means are copied into each block, so "
                "the EMS is not used. If they were copied, import the real plots with --replace.",
                trait=suspect.trait.name,
            )
        case suspects.NoVariation():
            return say(
                "Every plot has {trait} {value:g}, so the trial tells no treatments apart.",
                trait=suspect.trait.name,
                value=suspect.value,
            )
        case suspects.NoData() | suspects.NotRecorded() | suspects.NoError() | suspects.FewErrors():
            return _gap(check.experiment, suspect).given(trait=suspect.trait.name)
        case suspects.ImpossiblePlace() | suspects.MisplacedSite() | suspects.AllAtSea():
            return joined([_place(suspect), say("Correct the coordinates, and import them with --replace.")])
        case suspects.LowCv():
            return say(
                "The CV of {trait} is {cv:.2%}, too good for a field trial. Were values smoothed or copied?",
                trait=suspect.trait.name,
                cv=suspect.cv / 100,
            )
        case suspects.HighCv():
            return joined(_high_cv(check, suspect))
        case suspects.SimilarNames():
            if suspect.of is Thing.SITE:
                sentence = say('The site "{rare}" may be "{usual}" under another spelling.')
            else:
                sentence = say('The treatment "{rare}" may be "{usual}" under another spelling.')
            return sentence.given(rare=suspect.rare, usual=suspect.usual)
        case suspects.RareTreatments():
            return _rare(check.experiment, suspect)
        case suspects.Unrandomised():
            return say(
                "Each treatment keeps to one row or one column at {trials}. If it was sown so, a slope of the field "
                "passes for a difference between treatments, and the standard errors are too small. If the places "
                "were only numbered so, analyse with --spatial off.",
                trials=check.experiment.name_trials(suspect.trials),
            )
        case suspects.SharedPlan():
            return say(
                "The treatments have the same places at {trials}. Neighbours then err together at every site, and the "
                "sites seem to differ more often than they do. Randomise each site afresh.",
                trials=check.experiment.name_trials(suspect.trials),
            )
        case suspects.DraggedLabel():
            return say(
                'The {thing} counts up from "{first}" to "{last}", with one treatment in each, as when a cell is '
                "dragged down a spreadsheet. If it was, undo the import, correct the file and import it again.",
                thing=suspect.of,
                first=suspect.first,
                last=suspect.last,
            )
        case suspects.DatesForCodes():
            return say(
                "A spreadsheet seems to have turned the code of a {thing} into a date or a number: {names}. "
                "Put it right "
                "with `recdom rename`, and format the column as text.",
                thing=suspect.of,
                names=listed(suspect.names),
            )
    assert_never(suspect)


def _other_unit(suspect: suspects.OtherUnit) -> Phrase:
    if suspect.ratio > 1:
        sentence = say(
            "The mean {trait} is {mean}, {times} times a typical trial's. "
            "It is in another unit: correct the file, and import it with --replace."
        )
    else:
        sentence = say(
            "The mean {trait} is {mean}, 1/{times} of a typical trial's. "
            "Unless the crop failed, it is in another unit: correct the file, and import it with --replace."
        )
    times = amount(max(suspect.ratio, 1 / suspect.ratio))
    return sentence.given(trait=suspect.trait.name, mean=amount(suspect.mean), times=times)


def _two_scales(suspect: suspects.TwoScales) -> Phrase:
    return say(
        "Every trial with {attribute} {high} has a higher {trait} than any with {low}, typically {ratio:.1f} times. "
        "Are the unit and the plot size the same? If not, the domains will follow the scale; a log trait takes it out.",
        attribute=suspect.attribute or Thing.SEASON,
        high=either(suspect.high),
        low=either(suspect.low),
        trait=suspect.trait.name,
        ratio=suspect.ratio,
    )


def _wild_plot(check: DataCheck, plot: suspects.WildPlot) -> Iterator[Phrase]:
    rep = say("rep {label}", label=plot.rep) if plot.rep else None
    block = say("block {label}", label=plot.block) if plot.block else None
    yield say(
        "Plot {plot} ({place}) has {trait} {value:,.6g}, where the rest of the trial predicts {expected} "
        "(t = {t:.1f}).",
        plot=_plot(check, plot),
        place=joined([plot.treatment, rep, block], ", "),
        trait=plot.trait.name,
        value=plot.value,
        expected=amount(plot.expected),
        t=plot.t,
    )
    if plot.without_slip is not None:
        yield say("Without a slipped decimal it would be {value:,.6g}.", value=plot.without_slip)
    if plot.twin is not None:
        yield say("The wrong one could also be plot {plot}.", plot=check.plot_labels[plot.trial, plot.twin])
    yield say("Look at the field book.")


def _place(suspect: suspects.PlaceSuspect) -> Phrase:
    match suspect:
        case suspects.ImpossiblePlace(are_swapped=True):
            return say(
                "No latitude is above 90, so at {sites} it may be swapped with the longitude.",
                sites=listed(suspect.sites),
            )
        case suspects.ImpossiblePlace(first=(latitude, longitude)):
            return say(
                "The coordinates of {sites}, such as {latitude} and {longitude}, are not decimal degrees.",
                sites=listed(suspect.sites),
                latitude=latitude,
                longitude=longitude,
            )
        case suspects.MisplacedSite(place=(latitude, longitude), mended=(likely_latitude, likely_longitude)):
            return say(
                "Latitude {latitude:g} and longitude {longitude:g} are far from the other sites. Were they swapped, or "
                "was a sign lost? {likely_latitude:g} and {likely_longitude:g} would be among them.",
                latitude=latitude,
                longitude=longitude,
                likely_latitude=likely_latitude,
                likely_longitude=likely_longitude,
            )
        case suspects.MisplacedSite(place=(latitude, longitude)):
            sentence = say("Latitude {latitude:g} and longitude {longitude:g} are at sea, far from the other sites.")
            return sentence.given(latitude=latitude, longitude=longitude)
        case suspects.AllAtSea(are_swapped=True):
            return say("The sites are at sea, and would be on land if latitude and longitude were swapped.")
    return say("The sites are at sea. South and west need a minus sign.")


def _gap(experiment: Experiment, suspect: suspects.GapSuspect) -> Message:
    match suspect:
        case suspects.NoData():
            return say("The trial has no value of {trait}, and is left out of every analysis of it.")
        case suspects.NotRecorded():
            return say(
                "{trait} was not recorded in {trials}: {names}.",
                trials=counts.trials(len(suspect.trials)),
                names=experiment.name_trials(suspect.trials, 10),
            )
        case suspects.NoError():
            return say(
                "The trial has no error df for {trait}, so it can be grouped but not tested. Are blocks missing?"
            )
        case suspects.FewErrors():
            return say(
                "{lacking} of {trials} have no error df for {trait}. They can be grouped, but not tested against plot "
                "error unless you give one with --error and --error-df.",
                lacking=suspect.lacking,
                trials=counts.trials(suspect.trials),
            )
    assert_never(suspect)


def _high_cv(check: DataCheck, suspect: suspects.HighCv) -> Iterator[Phrase]:
    yield say(
        "The CV of {trait} is {cv:.0%}, against a typical {typical:.0%}, so the trial says little.",
        trait=suspect.trait.name,
        cv=suspect.cv / 100,
        typical=suspect.typical / 100,
    )
    lowest = listed(check.plot_labels[suspect.trial, number] for number in suspect.lowest_plots)
    lost = listed(check.plot_labels[suspect.trial, number] for number in suspect.lost_plots)
    if suspect.lost_plots:
        yield say(
            "Furthest below expectation are plots {lowest}, and there is no value for {lost}.", lowest=lowest, lost=lost
        )
    elif suspect.lowest_plots:
        yield say("Furthest below expectation are plots {lowest}.", lowest=lowest)
    if suspect.shared_damage:
        yield say(
            "The poor plots are also low in {trait} (r = {r:.2f}), which points to damage in the field and not to a "
            "slip in typing.",
            trait=suspect.shared_damage.trait,
            r=suspect.shared_damage.correlation,
        )


def _rare(experiment: Experiment, suspect: suspects.RareTreatments) -> Phrase:
    season = str(experiment.trials["season"].iat[suspect.trial])
    if season:
        alone = say("No other trial in {season} has {treatments}, so it cannot help to compare sites.", season=season)
    else:
        alone = say("No other trial has {treatments}, so it cannot help to compare sites.")
    cure = say("If it is misspelt, merge it; if it is the site's own check, mark it.")
    return joined([alone.given(treatments=listed(suspect.treatments, 5)), cure])
