"""The values that options can take. They are typed by users, and so are never translated."""

from enum import StrEnum


class Basis(StrEnum):
    """What sites are compared on."""

    RESPONSE = "response"
    MEANS = "means"
    EFFECTS = "effects"
    CONTRASTS = "contrasts"
    ATTRIBUTES = "attributes"


class Metric(StrEnum):
    SQEUCLIDEAN = "sqeuclidean"
    EUCLIDEAN = "euclidean"
    MANHATTAN = "manhattan"
    CANBERRA = "canberra"
    BRAYCURTIS = "braycurtis"
    CORRELATION = "correlation"
    GOWER = "gower"
    MATCHING = "matching"
    JACCARD = "jaccard"


class Transform(StrEnum):
    LOG = "log"
    SQRT = "sqrt"
    CUBEROOT = "cuberoot"


class Standardise(StrEnum):
    SITE = "site"
    VARIABLE = "variable"
    BOTH = "both"


class Method(StrEnum):
    PRECISION = "precision"
    AVERAGE = "average"
    COMPLETE = "complete"
    WITHIN = "within"
    SINGLE = "single"
    WEIGHTED = "weighted"
    CENTROID = "centroid"
    MEDIAN = "median"
    WARD = "ward"
    FLEXIBLE = "flexible"
    INFORMATION = "information"
    DIVISIVE = "divisive"
    ASSOCIATION = "association"
    INFORMATION_DIVISIVE = "information-divisive"
    RATIO = "ratio"
    KMEANS = "kmeans"
    RECURRENT = "recurrent"
    MESSAGE = "message"


class Affinity(StrEnum):
    FAGER = "fager"
    GOODALL = "goodall"


class RowKind(StrEnum):
    PLOTS = "plots"
    MEANS = "means"
    EMS = "ems"
    EFFECTS = "effects"
    SITES = "sites"


class Spatial(StrEnum):
    """What use is made of the plots' rows and columns."""

    TREND = "trend"
    ROWS_COLUMNS = "rows-columns"
    OFF = "off"


class Repeats(StrEnum):
    """What the rows of one treatment in one block are."""

    PLOTS = "plots"
    SAMPLES = "samples"


class DecimalMark(StrEnum):
    POINT = "point"
    COMMA = "comma"


class FigureKind(StrEnum):
    DENDROGRAM = "dendrogram"
    ICICLE = "icicle"
    SCHEDULE = "schedule"
    HEATMAP = "heatmap"
    BIPLOT = "biplot"
    STABILITY = "stability"
    CURVES = "curves"
    BENEFIT = "benefit"
    RISK = "risk"
    FIELD = "field"
    RANKING = "ranking"
    AMMI = "ammi"
    GGE = "gge"
    MEAN_STABILITY = "mean-stability"
    TREND = "trend"
    MAP = "map"
    GAIN_MAP = "gain-map"

    @property
    def shows_groups(self) -> bool:
        """Of one season, which can be found from the sites' attributes alone."""
        return self in (
            FigureKind.DENDROGRAM,
            FigureKind.ICICLE,
            FigureKind.SCHEDULE,
            FigureKind.HEATMAP,
            FigureKind.BIPLOT,
        )


class SectionName(StrEnum):
    FINDINGS = "findings"
    LIST = "list"
    DOMAINS = "domains"
    EVIDENCE = "evidence"
    SEASONS = "seasons"
    ACROSS = "across"
    METHODS = "methods"


class LanguageCode(StrEnum):
    ENGLISH = "en"
    SPANISH = "es"
    FRENCH = "fr"


class Paper(StrEnum):
    A4 = "a4"
    LETTER = "letter"


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    XLSX = "xlsx"
    GEOJSON = "geojson"


class Renamable(StrEnum):
    SITE = "site"
    TREATMENT = "treatment"
    EXPERIMENT = "experiment"
    DOMAIN = "domain"


class Mergeable(StrEnum):
    SITE = "site"
    TREATMENT = "treatment"
