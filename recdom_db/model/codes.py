"""The codes in findings. Each one's value is what tables show and the archive stores, so it never changes."""

from enum import StrEnum


class Code(StrEnum):
    """A code whose value can be shown to a reader, and so is translated."""


def word(text: str) -> str:
    """Marks a code's value for the catalogue of translations."""
    return text


class Thing(Code):
    """What a name can be the name of."""

    ATTRIBUTE = word("site attribute")
    BLOCK = word("block")
    COLUMN = word("column")
    CONTRASTS = word("set of contrasts")
    DEFINITION = word("definition")
    DOMAIN = word("domain")
    EXPERIMENT = word("experiment")
    FACTOR = word("factor")
    LEVEL = word("level")
    MEASURED_TRAIT = word("measured trait")
    OPTION = word("option")
    PLOT = word("plot")
    ROLE = word("role")
    SAVED = word("saved analysis")
    SEASON = word("season")
    SHEET = word("sheet")
    SITE = word("site")
    STATION = word("station")
    ALIAS = word("alias")
    TABLE = word("table")
    TERM = word("term")
    TRAIT = word("trait")
    TREATMENT = word("treatment")
    TRIAL = word("trial")
    ZONE = word("zone")


class DefinitionKind(Code):
    FORMULA = word("formula")
    CONTRASTS = word("contrasts")


class Action(Code):
    """The kinds of change in an archive's history."""

    IMPORT = word("import")
    EXCLUSION = word("exclusion")
    INCLUSION = word("inclusion")
    RENAMING = word("renaming")
    MERGE = word("merge")
    MARKING = word("marking")
    DEFINITION = word("definition")
    COSTS = word("costs")
    GOALS = word("traits")
    SAVE = word("save")


# Trials


class DesignName(Code):
    RANDOMISED = word("completely randomised")
    COMPLETE_BLOCKS = word("complete blocks")
    INCOMPLETE_BLOCKS = word("incomplete blocks")
    CONFOUNDED = word("confounded blocks")
    AUGMENTED = word("augmented")
    LATTICE = word("lattice")
    LATIN_SQUARE = word("Latin square")
    ROW_COLUMN = word("row-column")
    PARTLY_REPLICATED = word("partially replicated")
    SPLIT_PLOT = word("split plot")
    SPLIT_SPLIT_PLOT = word("split-split plot")
    STRIP_PLOT = word("strip plot")
    UNREPLICATED = word("unreplicated")
    REPORTED_MEANS = word("reported means")
    REPORTED_EFFECTS = word("reported effects")
    NO_DATA = word("no data")
    EXCLUDED = word("excluded")


SPLIT_DESIGNS = (DesignName.SPLIT_PLOT, DesignName.SPLIT_SPLIT_PLOT, DesignName.STRIP_PLOT)
"""Their comparisons differ in precision, by the size of plot that they are made on."""


class Source(Code):
    """Of variation, in a trial's analysis of variance."""

    BLOCKS = word("blocks")
    REPLICATES = word("replicates")
    BLOCKS_IN_REPLICATES = word("blocks in replicates")
    WHOLE_PLOTS = word("whole plots")
    WHOLE_PLOT_TREATMENTS = word("whole-plot treatments")
    CONFOUNDED_TREATMENTS = word("confounded treatments")
    WHOLE_PLOT_ERROR = word("whole-plot error")
    FIRST_STRIPS = word("first strips")
    FIRST_STRIP_TREATMENTS = word("first-strip treatments")
    FIRST_STRIP_ERROR = word("first-strip error")
    SECOND_STRIPS = word("second strips")
    SECOND_STRIP_TREATMENTS = word("second-strip treatments")
    SECOND_STRIP_ERROR = word("second-strip error")
    CROSSINGS = word("strip crossings")
    CROSSING_TREATMENTS = word("crossing treatments")
    CROSSING_ERROR = word("crossing error")
    SUB_PLOTS = word("sub-plots")
    SUB_PLOT_TREATMENTS = word("sub-plot treatments")
    SUB_PLOT_ERROR = word("sub-plot error")
    ROWS = word("rows")
    COLUMNS = word("columns")
    COVARIATE = word("covariate")
    TREATMENTS = word("treatments")
    SATELLITES = word("factorial against satellites")
    AMONG_SATELLITES = word("among satellites")
    OTHER_DIFFERENCES = word("other differences")
    ERROR = word("error")

    @property
    def error(self) -> "Source | None":
        """The source that tests it, if any does."""
        return _ERRORS.get(self)


_ERRORS = {
    Source.WHOLE_PLOT_TREATMENTS: Source.WHOLE_PLOT_ERROR,
    Source.CONFOUNDED_TREATMENTS: Source.WHOLE_PLOT_ERROR,
    Source.FIRST_STRIP_TREATMENTS: Source.FIRST_STRIP_ERROR,
    Source.SECOND_STRIP_TREATMENTS: Source.SECOND_STRIP_ERROR,
    Source.CROSSING_TREATMENTS: Source.CROSSING_ERROR,
    Source.SUB_PLOT_TREATMENTS: Source.SUB_PLOT_ERROR,
    Source.COVARIATE: Source.ERROR,
    Source.TREATMENTS: Source.ERROR,
}


class FieldTerm(Code):
    """The parameters of a field's trend."""

    TREND = word("trend")
    ROW_CORRELATION = word("correlation between rows")
    COLUMN_CORRELATION = word("correlation between columns")


class ErrorSource(Code):
    """Where a trial's error mean square came from."""

    PLOTS = word("plots")
    REPORTED = word("reported")
    GIVEN = word("given")
    POOLED = word("pooled interactions")


class Unestimated(Code):
    """Why a contrast has no test."""

    NOT_ESTIMABLE = word("not estimable")
    NO_ERROR = word("no error")


class Suspicion(Code):
    """The kinds of suspect data, the gravest first."""

    DRAGGED = word("dragged label")
    OTHER_UNIT = word("other unit")
    TWO_SCALES = word("two scales")
    OUTLIER = word("outlier")
    COPIED_MEANS = word("copied means")
    NO_VARIATION = word("no variation")
    UNRANDOMISED = word("not randomised")
    SHARED_PLAN = word("shared plan")
    NO_DATA = word("no data")
    NO_ERROR = word("no error")
    DATE_FOR_CODE = word("date for a code")
    SIMILAR_NAMES = word("similar names")
    COORDINATES = word("coordinates")
    LOW_CV = word("low cv")
    HIGH_CV = word("high cv")
    RARE_TREATMENT = word("rare treatment")
    NOT_RECORDED = word("not recorded")


# Domains


class Unit(Code):
    """What is grouped."""

    SITE = word("site")
    TREATMENT = word("treatment")
    ATTRIBUTE = word("attribute")
    EFFECT = word("effect")
    CONTRAST = word("contrast")


class Untested(Code):
    """Why a site has no test against plot error."""

    UNGROUPED = word("ungrouped")
    ALONE = word("alone in its group")
    NO_ERROR = word("no error mean square")
    NO_PARTNER = word("no other site to compare with")


class Criterion(Code):
    """For the number of groups."""

    SILHOUETTE = word("silhouette")
    CALINSKI_HARABASZ = word("Calinski-Harabasz")
    DAVIES_BOULDIN = word("Davies-Bouldin")
    GAP = word("gap")
    JUMP = word("jump")


class Difference(Code):
    """How two domains differ."""

    RANKING = word("ranking")
    SIZE = word("size")
    UNCLEAR = word("not clearly")


class Redrawn(Code):
    ERRORS = word("the trials' errors")
    TERMS = word("the terms")


# Seasons


class Fate(Code):
    """What became of a kind of response in a season."""

    APPEARS = word("appears")
    CONTINUES = word("continues")
    RETURNS = word("returns")
    SPLITS = word("splits")
    MERGES = word("merges")
    VANISHES = word("vanishes")


class Verdict(Code):
    SPLIT = word("split")
    ONE_DOMAIN = word("one domain")
    UNTESTED = word("untested")


class PlacedBy(Code):
    """How the held-out trials were given their domains."""

    RECORD = word("their other seasons")
    GROUPS = word("your groups")
    ATTRIBUTES = word("their attributes")


class Support(Code):
    """What the held-out trials say of advice by domain."""

    CONFIRMED = word("confirmed")
    LIKELY = word("likely")
    UNCLEAR = word("unclear")
    CONTRADICTED = word("contradicted")


class Interaction(Code):
    """The parts of the variation that bear on a comparison of treatments."""

    TREATMENT = word("treatment")
    SITE = word("site × treatment")
    SITE_SEASON = word("site × season × treatment")
    SITE_SEASON_AND_ERROR = word("site × season × treatment and error")
    TRIAL = word("trial × treatment")
    TRIAL_AND_ERROR = word("trial × treatment and error")
    SEASON = word("season × treatment")
    ERROR = word("error")
    ERROR_OF_MEAN = word("error of a mean")
    PLOT_ERROR = word("error of a plot")


class Cause(Code):
    """Of a trend over the years."""

    VARIETIES = word("new varieties")
    ALL_ELSE = word("all else")
    ALL = word("all causes")


class PlanChoice(Code):
    PRESENT = word("present")
    MOST_ACCURATE = word("most accurate")
    CHEAPEST = word("cheapest")


class Move(Code):
    """Of a site, since a saved analysis."""

    MOVED = word("moved")
    NEW = word("new")
