"""How the results were obtained, and how to obtain them again. It describes only what ran on these data."""

from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from recdom_db.analysis.domains.recipes import WITH_OWN_MEASURE, recipe_for
from recdom_db.analysis.domains.trees import Tree
from recdom_db.analysis.fingerprint import fingerprint
from recdom_db.analysis.review import Review
from recdom_db.model.choices import Basis, Method, Metric, Standardise
from recdom_db.model.codes import DesignName, ErrorSource, PlacedBy
from recdom_db.model.messages import Phrase, command, listed, say
from recdom_db.model.options import AnalysisOptions
from recdom_db.model.release import VERSION
from recdom_db.stats.series.division import KEPT
from recdom_db.views.charts import StabilityChart
from recdom_db.views.frames import frame
from recdom_db.views.phrases import origin_of
from recdom_db.views.result import Table
from recdom_db.views.review.blocks import Block, Bullets, Heading, Listing, Paragraph, paragraph


class Reference(Enum):
    ABDI = (
        "Abdi H, O'Toole AJ, Valentin D, Edelman B (2005). DISTATIS: the analysis of multiple distance matrices. "
        "IEEE CVPR Workshops."
    )
    BROWN = (
        "Brown MB (1975). A method for combining non-independent, one-sided tests of significance. "
        "Biometrics 31, 987–992."
    )
    CIMMYT = "CIMMYT (1988). From Agronomic Data to Farmer Recommendations: An Economics Training Manual."
    FIELD = (
        "Gilmour AR, Cullis BR, Verbyla AP (1997). Accounting for natural and extraneous variation in the analysis "
        "of field experiments. Journal of Agricultural, Biological, and Environmental Statistics 2, 269–293."
    )
    GILMOUR = (
        "Gilmour AR, Thompson R, Cullis BR (1995). Average information REML: an efficient algorithm for variance "
        "parameter estimation in linear mixed models. Biometrics 51, 1440–1450."
    )
    HILDEBRAND = (
        "Hildebrand PE (1984). Modified stability analysis of farmer managed, on-farm trials. "
        "Agronomy Journal 76, 271–274."
    )
    HOLM = (
        "Holm S (1979). A simple sequentially rejective multiple test procedure. "
        "Scandinavian Journal of Statistics 6, 65–70."
    )
    MEAD = (
        "Mead R. Statistical Methods for Dividing Sites into Recommendation Domains on the Basis of Experimental "
        "Results. CIMMYT Training Working Document 4."
    )
    SATTERTHWAITE = (
        "Satterthwaite FE (1946). An approximate distribution of estimates of variance components. "
        "Biometrics Bulletin 2, 110–114."
    )


class Step(NamedTuple):
    sentence: Phrase
    cites: tuple[Reference, ...] = ()


_NOT_FROM_PLOTS = {DesignName.REPORTED_MEANS, DesignName.REPORTED_EFFECTS, DesignName.NO_DATA, DesignName.EXCLUDED}
_STANDARDISED = {
    Standardise.SITE: say("Each site's values are standardised."),
    Standardise.VARIABLE: say("Each variable is standardised."),
    Standardise.BOTH: say("The values are standardised by variable and by site."),
}


def blocks(review: Review, file_name: str) -> Iterator[Block]:
    study = review.study
    cited = {Reference.MEAD}
    for topic in (_trials, _grouping, _tests, _seasons, _advice, _held_out):
        steps = list(topic(review))
        cited.update(reference for step in steps for reference in step.cites)
        yield from paragraph(step.sentence for step in steps)
    yield Heading(say("Settings and references"))
    yield Listing(_settings(review))
    if isinstance(study.options.groups, str | None):
        yield Paragraph(say("On the same archive, this command makes the report again:"), "lead-in")
    else:
        lead_in = say(
            "The groups were given in Python. With them in a file, and its name after --groups, "
            "this command makes the report again:"
        )
        yield Paragraph(lead_in, "lead-in")
    yield Paragraph(command("report", study.experiment.name, **study.options.settings(), output=file_name), "command")
    yield Bullets([reference.value for reference in Reference if reference in cited], "references")


def _settings(review: Review) -> Table:
    study = review.study
    groups = review.across.groups
    if groups.given:
        domains = origin_of(groups.given.origin)
    else:
        domains = say("{method} method", method=recipe_for(study.options).method)
    rows: list[list[object]] = [
        [say("trait"), study.trait.name],
        [say("sites compared on"), study.options.on or groups.compared.basis],
        [say("domains"), domains],
        [say("seed"), str(study.options.seed)],
        [say("program"), f"recdom {VERSION}"],
        [say("fingerprint of the data"), fingerprint(study)],
    ]
    return Table(say("Settings"), frame(["setting", "value"], rows))


def _trials(review: Review) -> Iterator[Step]:
    designs = set(review.anova.designs)
    sources = set(review.anova.trials["error_source"])
    if designs - _NOT_FROM_PLOTS - {DesignName.UNREPLICATED}:
        yield Step(say("Each replicated trial is analysed by least squares, with its own blocks and its own error."))
    if DesignName.SPLIT_PLOT in designs:
        yield Step(say("In a split plot, whole plots are random effects, with their variance by REML."))
    if DesignName.LATTICE in designs:
        yield Step(say("Blocks within replicates are random effects, with their variance by REML."))
    if designs & {DesignName.SPLIT_SPLIT_PLOT, DesignName.STRIP_PLOT}:
        yield Step(say("Each size of plot and of strip has its own error, with the variances by REML."))
    if designs & {DesignName.LATIN_SQUARE, DesignName.ROW_COLUMN}:
        yield Step(say("In a design on rows and columns, both are blocks: fixed if complete, and otherwise random."))
    if len(review.study.fitted.field_parameters):
        sentence = say(
            "Where plots have a row and a column, the means allow for random rows and columns and for a trend that "
            "is autoregressive in both directions, by REML with weak priors. The EMS and CV are those of the design."
        )
        yield Step(sentence, (Reference.FIELD,))
    elif len(review.anova.fields):
        yield Step(say("Where plots have a row and a column, the means allow for both as random effects, by REML."))
    if covariate := review.study.options.covariate:
        yield Step(say("The means are adjusted to each trial's average {covariate}.", covariate=covariate))
    if DesignName.UNREPLICATED in designs:
        yield Step(say("In an unreplicated trial, each treatment's plot stands as its mean."))
    if DesignName.REPORTED_MEANS in designs:
        yield Step(say("Reported treatment means are taken as they are."))
    if DesignName.REPORTED_EFFECTS in designs:
        yield Step(say("Reported factorial effects are taken as they are."))
    if ErrorSource.REPORTED in sources:
        yield Step(say("Their precision comes from the error mean squares that were reported with them."))
    if ErrorSource.GIVEN in sources:
        yield Step(say("Trials with no error of their own have the mean square that was given."))
    if ErrorSource.POOLED in sources:
        yield Step(say("Trials with no error of their own have one pooled from their high-order interactions."))
    if not all(profiles.present.all() for profiles in review.across.groups.compared.seasons):
        yield Step(say("Sites that lack some treatments are compared on those that they share."))


def _grouping(review: Review) -> Iterator[Step]:
    groups = review.across.groups
    if groups.given:
        yield Step(say("The domains are {origin}.", origin=origin_of(groups.given.origin)))
        if review.study.options.on is Basis.ATTRIBUTES:
            yield from map(Step, _method(review))
    elif groups.seasons:
        yield from map(Step, _method(review))
    drawn = [tree.method for tree in review.trees.values() if isinstance(tree, Tree)]
    if drawn and all(season.grouping.tree is None for season in groups.seasons):
        methods = listed(dict.fromkeys(drawn))
        yield Step(say("The trees are a second opinion, by the {methods} method.", methods=methods))


def _method(review: Review) -> Iterator[Phrase]:
    recipe = recipe_for(review.study.options)
    seasons = review.across.groups.seasons
    if recipe.method is not Method.PRECISION:
        yield say('Clusters are found by the "{method}" method.', method=recipe.method)
        yield from _measure(review.study.options)
    elif any(season.profiles.mostly_measured for season in seasons):
        yield say(
            "Each season's clusters come from a mixture model in which each trial is weighed by its own "
            "error, with heavy tails and "
            "shrunken centroids."
        )
    else:
        yield say(
            "Each season's clusters come from a mixture model with heavy tails and shrunken centroids, in which all "
            "trials count alike."
        )
    if recipe.reallocate:
        yield say("Each site is then moved to its nearest centroid.")
    if recipe.k:
        yield say("The number of groups was given as {k}.", k=recipe.k)
    elif recipe.method is Method.PRECISION:
        yield say("The number of clusters, one included, is that with the greatest evidence.")
    elif criteria := max((len({vote.criterion for vote in season.grouping.votes}) for season in seasons), default=0):
        yield say("The number of groups is chosen by a vote of {criteria} criteria.", criteria=criteria)


def _measure(options: AnalysisOptions) -> Iterator[Phrase]:
    if options.attribute:
        yield say("The attributes that count are {attributes}.", attributes=listed(options.attribute))
    if options.transform:
        yield say('The values are first transformed by "{transform}".', transform=options.transform)
    if options.standardise:
        yield _STANDARDISED[options.standardise]
    if options.weight:
        yield say("The terms are weighted as {weights}.", weights=listed(options.weight))
    usual = Metric.GOWER if options.on is Basis.ATTRIBUTES else Metric.SQEUCLIDEAN
    if recipe_for(options).method not in WITH_OWN_MEASURE:
        yield say('The distance is "{metric}".', metric=recipe_for(options).measure.metric or usual)


def _tests(review: Review) -> Iterator[Step]:
    if not review.detailed.seasons:
        return
    sites = review.detailed.sites
    if sites["p"].notna().any():
        yield Step(
            say(
                "Each site is tested against the other sites of its cluster (Mead), by an F-test on the full "
                "covariance with Satterthwaite's degrees of freedom. For a cluster, each site's classical means are "
                "tested against their precision-weighted mean, and the tests are combined by Brown's method. "
                "The p-values are adjusted by Holm's."
            ),
            (Reference.SATTERTHWAITE, Reference.BROWN, Reference.HOLM),
        )
    elif sites["p_spread"].notna().any():
        yield Step(
            say(
                "With no plot error, each site is tested only against the spread of the other sites of its cluster, "
                "and p-values are adjusted by Holm's method."
            ),
            (Reference.HOLM,),
        )


def _seasons(review: Review) -> Iterator[Step]:
    across = review.across
    if len(across.seasons) > 1 and not (across.fixed and across.keeps_names):
        yield Step(say("Clusters are matched across seasons by their centroids."))
    if review.tracking.consensus.compromise:
        yield Step(say("The seasons' distances are combined by DiSTATIS (Abdi and others)."), (Reference.ABDI,))


def _held_out(review: Review) -> Iterator[Step]:
    test = review.tracking.decision.test
    if test is None:
        return
    if test.by_season:
        yield Step(
            say("To test the forecast, it is made again, from the start, without the seasons that it is to foretell.")
        )
    else:
        yield Step(
            say("To test the forecast, it is made again, from the start, without the farms that it is to foretell.")
        )
    if test.placed_by is PlacedBy.GROUPS:
        yield Step(say("The groups stand as given."))
    yield Step(say("The held-out trials overrule a split only when they are clearly against it."))


def _advice(review: Review) -> Iterator[Step]:
    advice = review.advice
    if advice is None:
        return
    yield Step(
        say(
            "The forecast comes from a mixed model of the whole series, in which each trial has its own error, and "
            "trials are alike by their site, season and yield level, and by whatever is known of the sites. Its "
            "variances are found by REML with weak priors. Its shrinkage allows for picking the winner, and its "
            "intervals are for the long-run gain."
        ),
        (Reference.GILMOUR,),
    )
    if advice.tracking.decision.division.groups is None:
        yield Step(
            say(
                "The recommendation domains are the fewest that keep {kept:.0%} of the benefit of advising "
                "each site by "
                "itself, if that comes to {least:g}% of the yield.",
                kept=KEPT,
                least=review.study.options.min_benefit,
            )
        )
    if advice.forecast.evidence.inputs:
        yield Step(
            say(
                "Each site's response to a rate is the average of linear-plateau, quadratic-plateau, Mitscherlich and "
                "quadratic curves, weighed by their evidence, and a domain's is the mean of its sites'. The interval "
                "of the best rate has the doubt about the shape in it."
            )
        )
    if advice.risks:
        yield Step(
            say(
                "The risk comes from the spread of the trials' own gains, less any known plot error, and from the "
                "doubt in the forecast."
            )
        )
    if advice.forecast.standards:
        yield Step(
            say("Each other trait has a forecast of its own over all sites, by which the treatments are judged.")
        )
    if advice.budgets:
        yield Step(say("Budgets follow CIMMYT's practice."), (Reference.CIMMYT,))
    if StabilityChart.of(advice):
        yield Step(say("The regressions on the trial mean are Hildebrand's."), (Reference.HILDEBRAND,))
