"""The sentence for each reason why an analysis cannot be made."""

from collections.abc import Iterable, Mapping

from recdom_db.analysis.omissions import Origin
from recdom_db.model.messages import Message, either, listed, say
from recdom_db.model.refusals import Refusal, Why
from recdom_db.views.phrases import origin_of
from recdom_db.views.shortages import SHORTAGES

SENTENCES: Mapping[Why, Message] = {
    Why.FORMULA_TOO_LONG: say("A formula or contrast can have at most {most} letters."),
    Why.FORMULA_UNREADABLE: say(
        "{text} cannot be read. Use names, numbers, + - * / and brackets, "
        'and put quotes round a name that is not a plain word, as in "N 60" - "3".'
    ),
    Why.FORMULA_WITHOUT_TRAITS: say("The formula {text} names no trait. Use {choices}."),
    Why.CONTRAST_WITHOUT_TREATMENTS: say(
        'The contrast {text} names no treatment. Put quotes round labels that are numbers: "3" - "2".'
    ),
    Why.CONTRAST_NOT_LINEAR: say(
        "The contrast {text} is not a weighted sum of treatments. Put quotes round labels that are numbers."
    ),
    Why.CONTRAST_UNBALANCED: say(
        "The weights in the contrast {text} add up to {total:g}, not 0, so it would measure the site's level. "
        "Balance it, as in (A + B)/2 - C."
    ),
    Why.CONTRAST_NAMED_TWICE: say('Two contrasts are named "{name}". Give each its own name.'),
    Why.TOO_MANY_BLOCKS: say(
        "A trial has {blocks} blocks, and the limit is {most}. If the blocks are farms, import that column as the site."
    ),
    Why.NO_FIELDS: say(
        "These trials' plots have no rows and columns. Import their file again, with a row and a column for each plot."
    ),
    Why.WHICH_FIELD: say("A figure shows one trial's field. Choose with --site, and if need be --season: {trials}."),
    Why.COVARIATE_UNUSED: say(
        "No trial can be adjusted for {name}. A covariate is measured on each plot, and varies between the plots of "
        "one treatment. Leave out --covariate."
    ),
    Why.COVARIATE_IS_TRAIT: say("{name} cannot be adjusted for itself. Name what is analysed with --trait."),
    Why.NO_RESULTS: say("{experiment} has no results yet. Import some, or use --on attributes."),
    Why.WHICH_TRAIT: say("Say which trait, with --trait: {choices}."),
    Why.NOTHING_TO_POOL: say(
        "--error pool needs interactions of three or more factors, and there are none. Give a mean square instead."
    ),
    Why.ERROR_INCOMPLETE: say("--error needs a mean square above zero, and --error-df its degrees of freedom."),
    Why.NO_MEANS: say("{experiment} holds effects, and no means. See them with `recdom contrasts`."),
    Why.CONTRASTS_ON_WHAT: say("`recdom contrasts` takes --on effects, contrasts or response."),
    Why.CONTRAST_UNUSED: say("--contrast has no use with --on {on}. Use --on contrasts."),
    Why.ATTRIBUTE_UNUSED: say("--attribute chooses among site attributes. Add --on attributes."),
    Why.WHICH_CONTRASTS: say('Say which contrasts, with --contrast "NAME = T3 - T2" or --check TREATMENT.'),
    Why.NO_VALUES: say("No trial of {experiment} has a usable value of {trait}."),
    Why.NO_EFFECTS: say(
        "There are no factorial effects to estimate. "
        "Name the factors on import, with --factor HEADER, or use --on response."
    ),
    Why.ONLY_EFFECTS: say(
        "These trials have no estimable {on}, since only effects are stored or blocks confound them. Use --on effects."
    ),
    Why.NOTHING_ESTIMABLE: say(
        "No trial has estimable {on}. "
        "Each needs at least two treatments that share a block, and all that a contrast names."
    ),
    Why.NO_ATTRIBUTES: say(
        "No site attribute tells these sites apart. Import some with: recdom import FILE --kind sites"
    ),
    Why.TOO_MANY_DISTANCES: say(
        "The distances between {sites} sites would need {gigabytes:.0f} GB, and the limit is {most} sites. "
        "Use --method precision or --method kmeans, which need none."
    ),
    Why.METRIC_NEEDS_POSITIVE: say(
        "--metric {metric} makes no sense for negative values, and these profiles have some. "
        "Use --on means, or attributes that are never negative, or --metric manhattan."
    ),
    Why.TRANSFORM_NEEDS_POSITIVE: say(
        "--transform {transform} makes no sense for negative values, and these profiles have some. "
        "Use --on means, or attributes that are never negative, or --transform cuberoot."
    ),
    Why.METRIC_NEEDS_PRESENCES: say(
        '--metric {metric} is for yes/no values and categories, and "{term}" is neither. Use --metric gower.'
    ),
    Why.TOO_MANY_SITES: say(
        "--method {method} takes at most {most} sites, and there are {sites}. "
        "Use --method precision, kmeans or average."
    ),
    Why.METHOD_NEEDS_PRESENCES: say(
        '--method {method} is for yes/no surveys, and "{term}" is measured on a scale. '
        "Choose yes/no attributes with --on attributes --attribute NAME, or use --method divisive."
    ),
    Why.METHOD_NEEDS_EVERY_ANSWER: say(
        '--method {method} needs every answer, and {site} has none for "{term}". '
        "Fill it in, or use --method average --metric jaccard."
    ),
    Why.RECURRENT_WITH_K: say("--method recurrent takes as many groups as pass --threshold. Leave out --k."),
    Why.FAGER_NEEDS_PRESENCES: say("Fager's affinity is for yes/no values. For measurements, add --affinity goodall."),
    Why.PRECISION_WITH_DISTANCES: say(
        "--method precision works on trial results in their own units, so not with {option}. Use --method average."
    ),
    Why.METHOD_NEEDS_EUCLIDEAN: say(
        "--method {method} works with centroids, which only Euclidean distance has. "
        "Leave out --metric, or keep {metric} and use --method flexible."
    ),
    Why.METHOD_HAS_OWN_MEASURE: say(
        "--method {method} has its own measure of likeness. Leave out --metric and --weight, or use --method average."
    ),
    Why.NOTHING_TO_REALLOCATE: say(
        "--reallocate moves sites between the centroids of a tree's groups. Use it with --method ward, for one."
    ),
    Why.TRANSPOSED_SAVE: say("Only a grouping of sites can be saved. Leave out --save or --transpose."),
    Why.TRANSPOSED_GROUPS: say(
        "--transpose groups treatments, which only `cluster`, `distances`, `compare` and `figure` can do."
    ),
    Why.NOTHING_GROUPED: say("Nothing could be grouped. Choose other seasons with --season, or fewer groups."),
    Why.TWO_GROUPINGS: say("Give --groups or --groups-by, not both."),
    Why.GROUPS_UNREADABLE: say(
        '--groups {text} is no file and no saved analysis. Groups of sites are written "4,12,16; 6,7,14".'
    ),
    Why.SITE_IN_TWO_GROUPS: say("--groups has the site {site} in two groups. Keep it in one."),
    Why.GROUPS_ELSEWHERE: say("None of the trials analysed is in {origin}. Check its sites and seasons."),
    Why.TOO_MANY_CLASSES: say(
        "{attribute} has {values} values, nearly one for each site. "
        "Group by a class, or use --on attributes --attribute NAME."
    ),
    Why.CUT_UNUSED: say("--cut divides an attribute that is a number. Name one with --groups-by ATTRIBUTE."),
    Why.CUT_ON_WORDS: say(
        '--cut divides numbers, and {attribute} has the value "{value}". Correct that, or leave out --cut.'
    ),
    Why.CUTS_DIVIDE_NOTHING: say(
        "{attribute} runs from {least:g} to {most:g}, so --cut leaves every site in one group. Give a cut between them."
    ),
    Why.CUT_IN_OTHER_UNIT: say(
        'The archive has "{attribute}", not "{asked}". Give that name to --groups-by, and each --cut in its unit.'
    ),
    Why.UNITS_DIFFER: say(
        '{source}, column "{column}": the archive has this in {stored}, and {unit} cannot be converted to that '
        'exactly. Convert the values and head them "{attribute}", or remove the column.'
    ),
    Why.STORED_WITHOUT_UNIT: say(
        '{source}, column "{column}": the archive has "{attribute}" with no unit, so it may not be in {unit}. '
        'Give the values in the unit that the trial sites have, and head them "{attribute}".'
    ),
    Why.NOT_A_NUMBER: say(
        '{source}, column "{column}": "{text}" for {site} cannot be read as a number. '
        "Write a plain number, with its unit in the header, or leave it empty."
    ),
    Why.CHECK_WITHOUT_RESULTS: say(
        "The check {check} has no results in the trials analysed. Choose another with --check."
    ),
    Why.NONE_WITH_ENOUGH_TRIALS: say(
        "No treatment under test has had {least} trials; the most is {most}. Lower --min-trials."
    ),
    Why.NOTHING_TO_PLACE: say(
        "Say what to place: --sites FILE for new farms, or --site NAME for a site that has a trial."
    ),
    Why.KEY_ATTRIBUTES_LACKING: say(
        "{source} has no values of {attributes}, which the key needs. Add a column for each."
    ),
    Why.NO_STABILITY: say("This figure needs treatment means from at least three trials."),
    Why.NO_CURVES: say(
        "This figure needs a factor with three or more rates, compared with all else equal. Import it with --factor."
    ),
    Why.NO_BUDGET: say("This figure needs a price, and a cost for each treatment. Store them with `recdom costs`."),
    Why.NO_RISK: say(
        "There is no gain to draw: no trial has both the treatment and the check, or the trials have only effects."
    ),
    Why.LIMIT_ON_EFFECTS: say(
        "Prices, limits, an index and --hold need treatment means, and most of these trials have only effects."
    ),
    Why.NOTHING_HELD: say("No treatment that may be advised has {levels}. Hold other levels, or fewer factors."),
    Why.NEEDS_MEANS: say(
        "This needs treatment means, and most of these trials have only effects. `recdom recommend` can use those."
    ),
    Why.LIMIT_UNREADABLE: say('The limit "{text}" is not a number. Write it with a point for decimals, and no unit.'),
    Why.LIMITS_CROSS: say("Nothing can have at least {least} and at most {most} of {trait}. Change one of the limits."),
    Why.INDEX_WITHOUT_TRAIT: say(
        "The index is in the units of {trait}, which therefore needs a weight above 0. Name another with --trait."
    ),
    Why.INDEX_WITH_PRICES: say(
        "Costs are counted here, so money decides, and --index cannot. To give another trait a value, define a "
        "formula of both, and store a price for that."
    ),
    Why.GOAL_WITHOUT_VALUES: say(
        "No treatment under test has a value of {trait} in these trials, so its limit or weight cannot be applied. "
        "Leave it out or, if it is stored, add --trait-alone."
    ),
    Why.NOTHING_WITHIN_LIMITS: say(
        "No treatment with enough trials meets the limits on {traits}. `recdom rank` shows how near each comes. "
        "Ease a limit with --at-least or --at-most, or add --trait-alone."
    ),
    Why.NO_SERIES: say("There is too little data: this needs two trials that share treatments, and values that vary."),
    Why.NO_TABLE: say(
        "A biplot needs three treatments under test that were sown together at three sites, and that differ."
    ),
    Why.TOO_FEW_YEARS: say("A trend needs trials in {least} years, and these are of {years}."),
    Why.SEASON_WITHOUT_YEAR: say(
        'A trend needs the year of each season, and the label "{season}" has none. Import the trials with their years.'
    ),
    Why.NO_NETWORK: say("A network needs two sites in its latest season, and there is one."),
    Why.NO_TRIAL_COST: say("--budget and --station-cost need the usual costs too. Add --trial-cost or --plot-cost."),
    Why.REPLICATES_UNKNOWN: say(
        "--plot-cost needs the number of replicates, which these means lack. Import them again with --reps, or count "
        "the plots in --trial-cost."
    ),
    Why.OPTION_WITHOUT_EFFECT: say("{option} would have no effect with {other}. Leave it out."),
    Why.NO_MAP: say(
        "A map needs two sites with attributes named latitude and longitude, in decimal degrees. Import them with "
        "--kind sites."
    ),
    Why.GRID_WITHOUT_COORDINATES: say("{source} has no latitude and longitude in degrees. Export both, in EPSG:4326."),
    Why.COORDINATES_SWAPPED: say(
        "The places in {source} are far from the trials, and would be among them with latitude and longitude swapped. "
        "Exchange the two headers."
    ),
    Why.HOST_WITHOUT_RESULTS: say("{site} has no results in the trials analysed, and so no sheet."),
    Why.TOO_MANY_HOSTS: say("One file takes {most} sheets, and there are {sites} sites. Choose some with --for-site."),
    Why.NO_PRICE: say("There is no price to count money by. Give a --price above zero."),
    Why.PRICE_OF_LESS: say("A trait of which less is better has no price. Leave out the prices and costs."),
    Why.LEVELS_WITHOUT_UNIT: say(
        "The levels of {factor} are not numbers, so it has no unit. Use --level-cost {factor}:LEVEL=AMOUNT."
    ),
    Why.COSTS_LACKING: say(
        "Costs cannot be counted, because there is none for {treatments}. Add it with --cost, --level-cost or "
        "--unit-cost; 0 is a cost too."
    ),
    Why.NOTHING_AFFORDABLE: say("Some sites have no treatment that costs less than {least}. Raise --max-cost."),
    **SHORTAGES,
}


def refusal_sentence(refusal: Refusal) -> Message:
    return SENTENCES[refusal.why].given(**{name: _value(name, fact) for name, fact in refusal.facts.items()})


def _value(name: str, fact: object) -> object:
    if isinstance(fact, Origin):
        return origin_of(fact)
    if isinstance(fact, Iterable) and not isinstance(fact, str):
        return either(fact, 20) if name == "choices" else listed(fact)
    return fact
