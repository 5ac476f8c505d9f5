"""An empty workbook to fill in."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from recdom_db.model.messages import say

_INSTRUCTIONS = (
    say(
        "Fill in the sheet named plots, with a row for each plot. "
        "Leave a lost plot's measurement empty; a true zero is 0."
    ),
    say("Add a column for each further measurement, with its unit in brackets, as in height (cm)."),
    say("The sheet named sites is optional: a row for each place, and a column for whatever describes it."),
    say("Then run: recdom import THIS_FILE --experiment NAME"),
)


def template_sheets(
    sites: Sequence[str], treatments: Sequence[str], blocks: int, season: str, traits: Sequence[str]
) -> dict[str, pd.DataFrame]:
    """With sites and treatments, every plot's row is filled in but for its measurements."""
    rows = [(site, season, str(block + 1), name) for site, block, name in product(sites, range(blocks), treatments)]
    plots = pd.DataFrame(rows, columns=["site", "season", "block", "treatment"], dtype=object)
    places = pd.DataFrame({"site": pd.Series(list(sites), dtype=object)})
    return {
        "plots": plots.assign(**dict.fromkeys(traits or ["yield (t/ha)"], np.nan)),
        "sites": places.assign(**dict.fromkeys(["latitude", "longitude", "rainfall (mm)"], np.nan), soil=None),
        "how to fill in": pd.DataFrame({"Instructions": list(map(str, _INSTRUCTIONS))}),
    }
