"""The refusals for too little data. A report can show these, and so they are translated."""

from recdom_db.model.messages import say
from recdom_db.model.refusals import Why

SHORTAGES = {
    Why.NO_ADVICE: say(
        "There is too little data for advice: it needs two trials that share treatments, and values that vary."
    ),
    Why.TOO_FEW_SITES: say("A grouping needs {least} sites that can be compared, and the season has {sites}."),
    Why.FEWER_SITES_THAN_GROUPS: say("{sites} sites cannot make {groups} groups."),
    Why.NOTHING_SHARED: say("No two trials share {least} treatments."),
    Why.SPARSE_DESIGN: say(
        "Each trial has only a few of the treatments, and the {method} method can compare only trials that share "
        "{least}. The default method, precision, takes them as one table, and so does `recdom forecast`."
    ),
}
