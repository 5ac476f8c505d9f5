"""The programme review of one experiment: the results that it shows, and its list of sections."""

from collections.abc import Callable, Iterable, Mapping

from recdom_db.model.options import ReportOptions
from recdom_db.model.progress import steps
from recdom_db.model.wording import count
from recdom_db.report.blocks import Block, Document, Section
from recdom_db.report.figures.canvas import drawing
from recdom_db.report.results import Results
from recdom_db.report.sections import across, domains, evidence, findings, methods, seasons
from recdom_db.services.browsing import span
from recdom_db.store.session import Session

SECTIONS: Mapping[str, tuple[str, Callable[[Results], Iterable[Block]]]] = {
    "findings": ("Findings", findings.blocks),
    "evidence": ("The evidence", evidence.blocks),
    "domains": ("The domains and their advice", domains.blocks),
    "seasons": ("Season by season", seasons.blocks),
    "across": ("Across seasons", across.blocks),
    "methods": ("Methods", methods.blocks),
}


def review(session: Session, experiment: str, options: ReportOptions, file_name: str) -> Callable[[], Document]:
    """Reads the archive now, and returns the work that can be done once it is closed."""
    results = Results.read(session, experiment, options, file_name)

    def document() -> Document:
        study, chosen = results.study, [name for name in SECTIONS if name in (options.section or SECTIONS)]
        # The evidence lists what the other sections had to leave out, so it is written last.
        with drawing():
            written = {
                name: list(SECTIONS[name][1](results))
                for name in steps(sorted(chosen, key="evidence".__eq__), "Writing")
            }
        trials = study.experiment.trials.iloc[study.trials]
        counts = {"season": trials["season"].nunique(), "site": trials["site_id"].nunique(), "trial": len(trials)}
        counts |= {"plot": plots} if (plots := len(study.fitted.data.used_plots)) else {}
        trait = study.trait.name + f" ({study.trait.unit})" * bool(study.trait.unit)
        return Document(
            options.title or study.experiment.name,
            " · ".join(filter(None, ["Programme review", trait, span(list(trials["season"].unique()))])),
            [(f"{number:,}", count(number, noun).partition(" ")[2]) for noun, number in counts.items()],
            [Section(SECTIONS[name][0], written[name], opening=name == "findings") for name in chosen],
            results.in_full() if options.workbook else {},
            results.verdict.sentences()[:1],
        )

    return document
