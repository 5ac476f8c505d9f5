"""Whether splitting pays, and the held-out seasons that say so."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from recdom_db.analysis.seasons.tracking import Tracking
from recdom_db.analysis.seasons.verdict import LEAST_SEASONS, HeldOutTest
from recdom_db.model import counts
from recdom_db.model.codes import PlacedBy, Verdict
from recdom_db.model.messages import Message, Phrase, joined, say
from recdom_db.views.frames import frame
from recdom_db.views.phrases import interval

_NO_CHANGE = 0.005
"""A smaller change would be printed as 0%."""
_CAVEATS = {
    PlacedBy.ATTRIBUTES: say(
        "No farm recurs, so the held-out farms were placed by their attributes, as a new farm would be. "
        "This tests the domains and the key together."
    ),
    PlacedBy.HALVES: say(
        "No farm recurs, so each held-out trial was placed by half of its plots and scored on the other half. "
        "That shows whether the kinds of response are more than plot error. "
        "It does not show that a farm can be placed before it has a trial."
    ),
}


def verdict_sentence(tracking: Tracking) -> Message:
    test = tracking.test
    if test.verdict is Verdict.SPLIT:
        return say("Splitting pays: give advice in {domains}.", domains=counts.domains(len(test.domains.names)))
    if test.verdict is Verdict.ONE_DOMAIN:
        return say("Splitting has not been shown to pay: treat the sites as one domain, with one recommendation.")
    if len(tracking.across.outcomes.seasons) < LEAST_SEASONS:
        return say("Whether splitting pays is untested: there is one season, and so none to hold out.")
    if test.placed_by is None:
        return say(
            "Whether splitting pays is untested: no farm recurs, and there are neither site attributes nor replicated "
            "plots by which to place a held-out farm."
        )
    return say(
        "Whether splitting pays is untested: fewer than {least} seasons have enough comparable sites to be scored.",
        least=LEAST_SEASONS,
    )


def evidence_sentences(tracking: Tracking) -> Iterator[Phrase]:
    test = tracking.test
    if test.verdict is Verdict.UNTESTED:
        return
    yield _held_out(tracking)
    gain = test.gain
    if not np.isnan(gain.value) and gain.low != gain.high:
        yield say(
            "The gain from advice by domain, over blanket advice, would have been {gain} (95% interval "
            "{low} to {high}).",
            **interval(gain.value, gain.low, gain.high, tracking.study.trait.unit),
        )
    if test.placed_by in _CAVEATS:
        yield _CAVEATS[test.placed_by]
    given = tracking.across.groups.given
    if given and given.found_in is not None:
        if test.placed_by is PlacedBy.GROUPS:
            yield say("The saved domains were scored only on the seasons that came after them.")
        else:
            yield say(
                "The saved domains were found on these seasons, so the verdict is on domains found again without each."
            )


def _held_out(tracking: Tracking) -> Phrase:
    test = tracking.test
    ratio = test.error_ratio
    seasons = counts.seasons(len(test.seasons))
    if ratio.low == ratio.high == 1:
        return say(
            "Whichever of {seasons} was held out, the others gave no lasting difference between sites to go by.",
            seasons=seasons,
        )
    if abs(1 - ratio.value) < _NO_CHANGE:
        sentence = say(
            "In {seasons} held out, the error in predicting a site was no smaller by domain than without "
            "(ratio {ratio:.2f}; 95% interval {low:.2f} to {high:.2f})."
        )
    elif ratio.value < 1:
        sentence = say(
            "In {seasons} held out, the error in predicting a site was {change:.0%} smaller by domain than without "
            "(ratio {ratio:.2f}; 95% interval {low:.2f} to {high:.2f})."
        )
    else:
        sentence = say(
            "In {seasons} held out, the error in predicting a site was {change:.0%} larger by domain than without "
            "(ratio {ratio:.2f}; 95% interval {low:.2f} to {high:.2f})."
        )
    sentence = sentence.given(
        seasons=seasons, change=abs(1 - ratio.value), ratio=ratio.value, low=ratio.low, high=ratio.high
    )
    if test.verdict is Verdict.ONE_DOMAIN and ratio.high < 1 and len(tracking.across.candidates.names) > 1:
        return joined(
            [sentence, say("Sites moved together within a season, but other seasons did not foretell which way.")]
        )
    return sentence


def verdict_row(test: HeldOutTest) -> pd.DataFrame:
    row = {
        "verdict": test.verdict,
        "error_ratio": test.error_ratio.value,
        "low": test.error_ratio.low,
        "high": test.error_ratio.high,
        "forecast_ratio": test.forecast_ratio.value,
        "gain": test.gain.value,
        "gain_low": test.gain.low,
        "gain_high": test.gain.high,
        "seasons": len(test.seasons),
        "domains": len(test.domains.names),
        "placed_by": test.placed_by,
    }
    return frame(list(row), [list(row.values())])


def holdout_rows(test: HeldOutTest) -> pd.DataFrame:
    columns = ["season", "trials", "error_ratio", "low", "high", "gain", "gain_low", "gain_high", "forecast_ratio"]
    rows = [
        [each.season, each.trials, *vars(each.error_ratio).values(), *vars(each.gain).values(), each.forecast_ratio]
        for each in test.seasons
    ]
    return frame(columns, rows)
