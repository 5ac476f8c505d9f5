"""The analyses behind a review, each made once and shared by its sections."""

from dataclasses import dataclass, replace
from functools import cached_property

from recdom_db.model.errors import TooLittleData
from recdom_db.model.options import ReportOptions
from recdom_db.model.result import Result
from recdom_db.report.palette import Style, styles_for
from recdom_db.services.advising import Advice
from recdom_db.services.anova import analysed
from recdom_db.services.checking import checked, findings
from recdom_db.services.groups import Season
from recdom_db.services.lasting import Series
from recdom_db.services.study import Study
from recdom_db.services.tracking import tracked
from recdom_db.services.validating import validated
from recdom_db.services.verdict import Verdict
from recdom_db.store.session import Session

MOST_DETAILED, _LINES_OF_DETAIL = 8, 200


@dataclass(frozen=True)
class Results:
    study: Study[ReportOptions]
    check: Result
    file_name: str

    @classmethod
    def read(cls, session: Session, experiment: str, options: ReportOptions, file_name: str) -> "Results":
        study = Study.load(session, experiment, options)
        found = findings(session, study.experiment, [(study.trait, study.fitted)])
        return cls(study, checked(found, len(study.trials), (), options), file_name)

    @cached_property
    def series(self) -> Series:
        return Series(self.study)

    @cached_property
    def verdict(self) -> Verdict:
        return Verdict(self.series)

    @cached_property
    def anova(self) -> Result:
        return analysed(self.study)

    @cached_property
    def track(self) -> Result:
        return tracked(self.verdict)

    @cached_property
    def advice(self) -> Advice | None:
        """None where there is too little data for any."""
        advice = Advice(self.verdict)
        try:
            return advice if advice.result else None
        except TooLittleData:
            return None

    @cached_property
    def detailed(self) -> list[Season]:
        """The latest seasons, as many as keep the report short."""
        latest = [season for season in self.series.seasons if len(season.profiles) > 1][-MOST_DETAILED:]
        while len(latest) > 3 and sum(min(len(season.profiles), 60) for season in latest) > _LINES_OF_DETAIL:
            latest = latest[1:]
        return latest

    @cached_property
    def validation(self) -> Result:
        return validated(self.study, replace(self.series.grouped, seasons=self.detailed))

    @cached_property
    def styles(self) -> dict[str, Style]:
        """Given groups take the look of their lineage, so that one kind of response looks the same throughout."""
        series = self.series
        styles = styles_for([*series.candidates.names, *series.lineage_names])
        for event in series.events if series.keeps_names else ():
            styles.setdefault(
                series.seasons[event.season].grouping.names[event.group], styles[series.lineage_names[event.lineage]]
            )
        return styles

    def in_full(self) -> dict[str, Result]:
        validation = validated(self.study, replace(self.series.grouped, seasons=self.series.seasons))
        advice = {"recommend": self.advice.result} if self.advice else {}
        return {**advice, "track": self.track, "validate": validation, "anova": self.anova, "check": self.check}
