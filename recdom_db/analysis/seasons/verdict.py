"""Whether splitting pays. The forecast decides, and held-out trials overrule it only when they are clearly against."""

from dataclasses import dataclass
from functools import cached_property

from recdom_db.analysis.advice.domains import Division, blanket, by_groups, proposed
from recdom_db.analysis.advice.forecast import Forecast
from recdom_db.analysis.seasons.held_out import HeldOutTest, held_out_test
from recdom_db.model.codes import Support, Verdict


@dataclass(frozen=True)
class Decision:
    forecast: Forecast

    @cached_property
    def proposal(self) -> Division:
        asked = self.forecast.across.asked
        if asked and (division := by_groups(self.blanket, asked)).domains:
            return division
        return proposed(self.blanket)

    @cached_property
    def blanket(self) -> Division:
        return blanket(self.forecast)

    @cached_property
    def test(self) -> HeldOutTest | None:
        return held_out_test(self.forecast)

    @property
    def is_tested(self) -> bool:
        """Held-out farms say nothing of domains that rest on the farms' own results."""
        rests_on_results = self.proposal.rests_on_assumed_share or (
            self.proposal.groups and not self.forecast.across.zones
        )
        return self.test is not None and (self.test.by_season or not rests_on_results)

    @property
    def is_overruled(self) -> bool:
        is_at_stake = self.proposal.is_worthwhile and self.is_tested
        return is_at_stake and self.test is not None and self.test.support is Support.CONTRADICTED

    @property
    def is_confirmed(self) -> bool:
        return self.verdict is Verdict.SPLIT and self.test is not None and self.test.support is Support.CONFIRMED

    @property
    def verdict(self) -> Verdict:
        if not self.is_tested:
            return Verdict.UNTESTED
        return Verdict.SPLIT if self.proposal.is_worthwhile and not self.is_overruled else Verdict.ONE_DOMAIN

    @cached_property
    def division(self) -> Division:
        """What advice is given by. The user's own groups stand, whatever the verdict."""
        stands = self.proposal.groups is not None or (self.proposal.is_worthwhile and not self.is_overruled)
        return self.proposal if stands else self.blanket
