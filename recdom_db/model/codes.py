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
    TABLE = word("table")
    TERM = word("term")
    TRAIT = word("trait")
    TREATMENT = word("treatment")
    TRIAL = word("trial")


# Trials


class DesignName(Code):
    RANDOMISED = word("completely randomised")
    COMPLETE_BLOCKS = word("complete blocks")
    INCOMPLETE_BLOCKS = word("incomplete blocks")
    CONFOUNDED = word("confounded blocks")
    AUGMENTED = word("augmented")
    LATTICE = word("lattice")
    SPLIT_PLOT = word("split plot")
    UNREPLICATED = word("unreplicated")
    REPORTED_MEANS = word("reported means")
    REPORTED_EFFECTS = word("reported effects")
    NO_DATA = word("no data")
    EXCLUDED = word("excluded")


class Source(Code):
    """Of variation, in a trial's analysis of variance."""

    BLOCKS = word("blocks")
    REPLICATES = word("replicates")
    BLOCKS_IN_REPLICATES = word("blocks in replicates")
    WHOLE_PLOTS = word("whole plots")
    WHOLE_PLOT_TREATMENTS = word("whole-plot treatments")
    CONFOUNDED_TREATMENTS = word("confounded treatments")
    WHOLE_PLOT_ERROR = word("whole-plot error")
    TREATMENTS = word("treatments")
    ERROR = word("error")


class ErrorSource(Code):
    """Where a trial's error mean square came from."""

    PLOTS = word("plots")
    REPORTED = word("reported")
    GIVEN = word("given")
    POOLED = word("pooled interactions")


# Domains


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
