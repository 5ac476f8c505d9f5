"""What users can ask of the commands: each keyword and flag, with its type, limits and help."""

from typing import Annotated, TypedDict

from recdom_db.model.choices import (
    Affinity,
    Basis,
    DecimalMark,
    FigureKind,
    Format,
    LanguageCode,
    Method,
    Metric,
    Paper,
    Repeats,
    RowKind,
    SectionName,
    Spatial,
    Standardise,
    Transform,
)
from recdom_db.model.parameters import (
    Flag,
    Groups,
    Help,
    Label,
    Labels,
    MaybeFile,
    MaybeText,
    MaybeWhole,
    Number,
    Numbers,
    Pairs,
    Texts,
)

_COLUMNS = "Columns"
_READING = "Reading a file"
_DATA = "Which data"
_PROFILE = "What is compared"
_METHOD = "How sites are grouped"
_TUNING = "Finer control"
_GROUPS = "Your own groups"
_ADVICE = "Advice"
_TRAITS = "Several traits"
_PLAN = "The plan of testing"
_MONEY = "Prices and costs"
_DOCUMENT = "The document"
_OUTPUT = "Output"


class OutputKeywords(TypedDict, total=False):
    """For the command line alone."""

    format: Annotated[
        MaybeText, Help("The default is table, or what the output file ends in.", _OUTPUT, choices=Format)
    ]
    table: Annotated[MaybeText, Help("Show this table alone, with every row.", _OUTPUT, "NAME")]
    output: Annotated[MaybeFile, Help("Write to this file.", _OUTPUT, short="-o")]
    force: Annotated[Flag, Help("Replace the file even if recdom did not write it.", _OUTPUT)]


class ReadingKeywords(TypedDict, total=False):
    """For any file of data: one that is imported, or one of groups or of farms."""

    column: Annotated[Pairs, Help("Say which column has a role, as in site=Village.", _READING, "ROLE=HEADER")]
    ignore: Annotated[Labels, Help("A column to pass over.", _READING, "HEADER")]
    sheet: Annotated[Labels, Help("Read only this sheet of a workbook.", _READING, "NAME")]
    decimal: Annotated[MaybeText, Help("The decimal mark, where 1,234 could be either.", _READING, choices=DecimalMark)]
    missing: Annotated[Labels, Help("Another way in which the file marks a lost value.", _READING, "TEXT")]
    encoding: Annotated[MaybeText, Help("The text encoding, such as cp1250.", _READING, "NAME")]


class ImportKeywords(ReadingKeywords, total=False):
    experiment: Annotated[Label, Help("The default is the experiment column, else the file's name.", metavar="NAME")]
    season: Annotated[Label, Help("The season, for a file with no season column.", metavar="LABEL")]
    site: Annotated[Label, Help("The site, for a file with no site column.", metavar="NAME")]
    kind: Annotated[MaybeText, Help("What the rows are.", choices=RowKind)]
    dry_run: Annotated[Flag, Help("Show how each column would be taken and what would change.")]
    replace: Annotated[Flag, Help("Let the file take the place of its trials, for its traits.")]
    factor: Annotated[Labels, Help("A column of factor levels.", _COLUMNS, "HEADER")]
    whole_plot: Annotated[Labels, Help("The factor on the whole plots of a split plot.", _COLUMNS, "FACTOR")]
    sub_plot: Annotated[Labels, Help("The factor on the sub-plots of a split-split plot.", _COLUMNS, "FACTOR")]
    strip: Annotated[Labels, Help("A factor on the strips of a strip plot. Give it twice.", _COLUMNS, "FACTOR")]
    repeats: Annotated[
        MaybeText, Help("What a treatment's rows in one block are, where no column says.", _COLUMNS, choices=Repeats)
    ]
    trait: Annotated[Labels, Help("A column that was measured.", _COLUMNS, "HEADER")]
    trait_name: Annotated[MaybeText, Help("What bare means, EMS or effects measure.", _COLUMNS, "NAME")]
    attribute: Annotated[Labels, Help("A column that describes a site, trial or treatment.", _COLUMNS, "HEADER")]
    reps: Annotated[
        Number, Help("The plots behind every mean, for a file with no such column.", _COLUMNS, least=1, most=10**6)
    ]
    df: Annotated[
        Number, Help("The error df of every trial, for a file with no such column.", _COLUMNS, least=1, most=10**9)
    ]


class SelectionKeywords(TypedDict, total=False):
    site: Annotated[Labels, Help("Only this site.", metavar="NAME", narrows=True)]
    season: Annotated[Labels, Help("Only this season.", metavar="LABEL", narrows=True)]
    trial: Annotated[Label, Help("Which trial, where a site has several in a season.", metavar="LABEL")]
    treatment: Annotated[Labels, Help("Only this treatment.", metavar="NAME", narrows=True)]
    block: Annotated[Labels, Help("Only this block or replicate.", metavar="LABEL", narrows=True)]
    plot: Annotated[Labels, Help("Only this plot, as check and show name it.", metavar="LABEL", narrows=True)]
    trait: Annotated[MaybeText, Help("Only this trait.", metavar="NAME")]


class MoneyKeywords(TypedDict, total=False):
    price: Annotated[Number, Help("The field price of one unit of the trait.", _MONEY, least=0, most=10**15)]
    adjustment: Annotated[
        Number, Help("Percent by which farmers' yields fall short. The default is 10.", _MONEY, least=0, most=99)
    ]
    minimum_return: Annotated[
        Number,
        Help(
            "The least acceptable marginal rate of return, percent. The default is 100.", _MONEY, least=0, most=10_000
        ),
    ]
    cost: Annotated[Pairs, Help("What a treatment costs.", _MONEY, "TREATMENT=AMOUNT")]
    level_cost: Annotated[Pairs, Help("What a factor's level costs.", _MONEY, "FACTOR:LEVEL=AMOUNT")]
    unit_cost: Annotated[Pairs, Help("What one unit of a numeric factor costs.", _MONEY, "FACTOR=AMOUNT")]


class CostKeywords(MoneyKeywords, total=False):
    trait: Annotated[MaybeText, Help("The trait that is sold.", metavar="NAME")]
    site: Annotated[Labels, Help("Store them for this site alone.", metavar="NAME", narrows=True)]
    where: Annotated[
        Pairs,
        Help("Store them for the sites of one zone, as in district=North.", metavar="ATTRIBUTE=VALUE", narrows=True),
    ]
    clear: Annotated[Flag, Help("First remove what is stored: for that site or zone, or else all of it.")]


class GoalKeywords(TypedDict, total=False):
    at_least: Annotated[Pairs, Help("Advise only what has so much of a trait.", _TRAITS, "TRAIT=NUMBER")]
    at_most: Annotated[Pairs, Help("Advise only what has no more of a trait.", _TRAITS, "TRAIT=NUMBER")]
    index: Annotated[
        Pairs, Help("A trait's importance in the index. The yield's is 1 unless given.", _TRAITS, "TRAIT=WEIGHT")
    ]


class TraitKeywords(GoalKeywords, total=False):
    less_is_better: Annotated[Labels, Help("A trait such as disease or lodging.", metavar="TRAIT")]
    more_is_better: Annotated[Labels, Help("A trait such as a score of resistance.", metavar="TRAIT")]
    clear: Annotated[Labels, Help("First remove what is stored for this trait.", metavar="TRAIT")]


class DataKeywords(TypedDict, total=False):
    trait: Annotated[MaybeText, Help('A trait, or a formula such as "3*beans + maize".', _DATA, "NAME")]
    season: Annotated[Labels, Help("Only this season.", _DATA, "LABEL")]
    last: Annotated[MaybeWhole, Help("Only so many of the latest seasons.", _DATA, least=1)]
    site: Annotated[Labels, Help("Only this site.", _DATA, "NAME", narrows=True)]
    trial: Annotated[Labels, Help("Only the trials with this label.", _DATA, "LABEL", narrows=True)]
    error: Annotated[
        Label,
        Help(
            "For trials with no error of their own: a mean square, or pool for their high-order interactions.",
            _DATA,
            "EMS|pool",
        ),
    ]
    error_df: Annotated[Number, Help("The degrees of freedom of that mean square.", _DATA, least=1, most=10**9)]
    covariate: Annotated[MaybeText, Help("A trait of the plots to adjust for, such as the stand.", _DATA, "NAME")]
    spatial: Annotated[
        MaybeText, Help("What use to make of plots' rows and columns. The default is trend.", _DATA, choices=Spatial)
    ]


class AnovaKeywords(DataKeywords, total=False):
    table: Annotated[MaybeText, Help("The one table that is wanted, which spares the work for the others.")]


class CheckKeywords(DataKeywords, total=False):
    check: Annotated[
        Labels, Help("The treatment that others are measured against, or one of several.", _PROFILE, "TREATMENT")
    ]


class SeedKeywords(TypedDict, total=False):
    seed: Annotated[MaybeWhole, Help("For whatever is random.", _METHOD, least=0, most=2**32 - 1)]


class ProfileKeywords(CheckKeywords, total=False):
    on: Annotated[MaybeText, Help("The default is response.", _PROFILE, choices=Basis)]
    contrast: Annotated[Texts, Help('As "NAME = T3 - T2", or the name of a defined set.', _PROFILE, "TEXT")]


class DistanceKeywords(ProfileKeywords, total=False):
    attribute: Annotated[Texts, Help("With --on attributes, use only this one.", _PROFILE, "NAME")]
    metric: Annotated[MaybeText, Help("The default is sqeuclidean, or gower for attributes.", _TUNING, choices=Metric)]
    weight: Annotated[Pairs, Help("Count a term more or less than once.", _TUNING, "TERM=WEIGHT")]
    transform: Annotated[MaybeText, Help("Applied to the values first.", _TUNING, choices=Transform)]
    standardise: Annotated[MaybeText, Help("To mean 0 and variance 1.", _TUNING, choices=Standardise)]
    joint_absences: Annotated[Flag, Help("In Gower's distance, two absences count as a match.", _TUNING)]
    transpose: Annotated[Flag, Help("Compare the treatments or attributes, and not the sites.", _TUNING)]


class MethodKeywords(DistanceKeywords, SeedKeywords, total=False):
    method: Annotated[MaybeText, Help("The default is precision.", _METHOD, choices=Method)]
    k: Annotated[MaybeWhole, Help("The number of groups. The default is to let the data choose.", _METHOD, least=1)]
    beta: Annotated[Number, Help("For the flexible method.", _TUNING, least=-1, most=0.99)]
    reallocate: Annotated[Flag, Help("After cutting a tree, move each site to its nearest centroid.", _TUNING)]
    affinity: Annotated[MaybeText, Help("For recurrent groups.", _TUNING, choices=Affinity)]
    threshold: Annotated[Number, Help("The least affinity in a recurrent group.", _TUNING, least=0, most=1)]


class ClusterKeywords(MethodKeywords, total=False):
    resamples: Annotated[
        MaybeWhole, Help("Redraw the errors so many times, to see what holds.", _METHOD, least=0, most=100_000)
    ]
    save: Annotated[Label, Help("Keep the grouping in the archive.", _METHOD, "NAME")]


class CompareKeywords(MethodKeywords, total=False):
    against: Annotated[Texts, Help("A method to set beside the others.", _METHOD, choices=Method)]


class OwnGroupKeywords(ReadingKeywords, total=False):
    groups: Annotated[Groups, Help('As "4,12,16; 6,7,14", all, a file or a saved name.', _GROUPS, "GROUPS")]
    groups_by: Annotated[
        MaybeText, Help("Group by a site attribute, such as a zone, or by season.", _GROUPS, "ATTRIBUTE")
    ]
    cut: Annotated[
        Numbers,
        Help(
            "Where to divide a numeric --groups-by, in its stored unit.",
            _GROUPS,
            "NUMBER",
            least=-(10**15),
            most=10**15,
        ),
    ]


class GroupKeywords(MethodKeywords, OwnGroupKeywords, total=False):
    pass


class SeriesKeywords(DataKeywords, SeedKeywords, total=False):
    pass


class InteractionKeywords(SeriesKeywords, total=False):
    less_is_better: Annotated[Flag, Help("Whatever direction the trait has stored.", _ADVICE)]
    more_is_better: Annotated[Flag, Help("Whatever direction the trait has stored.", _ADVICE)]
    all_treatments: Annotated[Flag, Help("Consider treatments that are no longer under test too.", _ADVICE)]


class NetworkKeywords(SeriesKeywords, OwnGroupKeywords, total=False):
    test_seasons: Annotated[
        MaybeWhole, Help("For how long an entry is tested. The default is as usual.", _PLAN, least=1, most=20)
    ]
    trial_cost: Annotated[Number, Help("Of one trial for one season, without its plots.", _PLAN, least=0, most=10**15)]
    plot_cost: Annotated[Number, Help("Of each plot.", _PLAN, least=0, most=10**15)]
    station_cost: Annotated[Pairs, Help("A station's own cost of a trial.", _PLAN, "SITE=AMOUNT")]
    budget: Annotated[
        Number, Help("For all the seasons. The default is the present cost.", _PLAN, least=0, most=10**15)
    ]


class ForecastKeywords(CheckKeywords, InteractionKeywords, OwnGroupKeywords, MoneyKeywords, GoalKeywords, total=False):
    trait_alone: Annotated[Flag, Help("Set aside the stored limits and index.", _TRAITS)]
    min_trials: Annotated[
        MaybeWhole, Help("The fewest trials for a treatment to be advised. The default is 3.", _ADVICE, least=1)
    ]
    hold: Annotated[Pairs, Help("Advise only treatments with this level of a factor.", _ADVICE, "FACTOR=LEVEL")]
    max_cost: Annotated[Number, Help("Advise nothing that costs more.", _ADVICE, least=0, most=10**15)]


class AdviceKeywords(GroupKeywords, ForecastKeywords, total=False):
    centre_seasons: Annotated[Flag, Help("Take out each season's overall response before matching domains.", _METHOD)]
    min_benefit: Annotated[
        Number, Help("The least benefit worth a split, as a percent of the yield.", _ADVICE, least=0, most=100)
    ]
    max_risk: Annotated[
        Number, Help("Advise nothing with a greater chance of a loss on a farm, percent.", _ADVICE, least=0, most=100)
    ]


class RankKeywords(AdviceKeywords, total=False):
    also: Annotated[Labels, Help("Another trait to show. The default is the first six.", _TRAITS, "TRAIT")]


class TrackKeywords(AdviceKeywords, total=False):
    save: Annotated[Label, Help("Keep the lasting domains in the archive.", _METHOD, "NAME")]
    since: Annotated[Label, Help("Show what has changed since this saved analysis.", _METHOD, "NAME")]


class AssignKeywords(AdviceKeywords, total=False):
    site: Annotated[Labels, Help("A site in the archive, to be placed by its own results.", metavar="NAME")]


class DrawingKeywords(TypedDict, total=False):
    language: Annotated[MaybeText, Help("English, Spanish or French.", _DOCUMENT, choices=LanguageCode)]
    outlines: Annotated[MaybeFile, Help("For maps, a GeoJSON file of your own borders.", _DOCUMENT)]


class FigureKeywords(AdviceKeywords, DrawingKeywords, total=False):
    kind: Annotated[MaybeText, Help("Which figure.", choices=FigureKind)]


class ReportKeywords(RankKeywords, DrawingKeywords, total=False):
    brief: Annotated[Flag, Help("Write at most two pages for extension staff, and not the review.", _DOCUMENT)]
    site_sheets: Annotated[Flag, Help("Write a page for each site's host, and not the review.", _DOCUMENT)]
    for_site: Annotated[Labels, Help("Write such a page for this site alone.", _DOCUMENT, "NAME")]
    title: Annotated[Label, Help("The default is the experiment's name.", _DOCUMENT)]
    institute: Annotated[MaybeText, Help("Shown above the title and on every page.", _DOCUMENT)]
    logo: Annotated[MaybeFile, Help("A PNG, JPEG or SVG file.", _DOCUMENT)]
    paper: Annotated[MaybeText, Help("The size of the page.", _DOCUMENT, choices=Paper)]
    section: Annotated[Texts, Help("Only this section.", _DOCUMENT, choices=SectionName)]
    stylesheet: Annotated[MaybeFile, Help("Your own CSS, applied last.", _DOCUMENT)]
    pdfa: Annotated[Flag, Help("Write PDF/A-3b, for archiving.", _DOCUMENT)]
    workbook: Annotated[Flag, Help("Also write the full tables to a workbook beside the report.", _DOCUMENT)]
