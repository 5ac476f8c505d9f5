"""The archive's overview: its experiments, sites, seasons and data quality, and its saved analyses."""

from collections.abc import Callable, Iterator

from recdom_db.model.options import ReportOptions
from recdom_db.model.release import VERSION
from recdom_db.model.result import Result
from recdom_db.model.wording import count
from recdom_db.report.blocks import Block, Document, Section, listed, omitted, paragraph
from recdom_db.services.browsing import contents, quality
from recdom_db.services.saving import saved
from recdom_db.store.session import Session


def overview(session: Session, options: ReportOptions) -> Callable[[], Document]:
    results = {"list": contents(session), "quality": quality(session), "saved": saved(session, None)}
    experiments, sites = results["list"]["experiments"], results["list"]["sites"]
    counts = {
        "experiment": len(experiments),
        "site": len(sites),
        "season": len(results["quality"]["seasons"]),
        "trial": int(experiments["trials"].sum()),
    }
    sections = [
        Section(
            "Experiments",
            list(listed(results["list"].table("experiments"), most=100))
            or [omitted("There is none yet; recdom import adds one.")],
            opening=True,
        ),
        Section("Saved analyses", list(_saved(results["saved"]))),
        Section("Data quality", list(_quality(results["quality"]))),
        Section("Seasons", list(listed(results["quality"].table("seasons"), most=30))),
        Section(
            "Sites",
            list(
                listed(
                    results["list"].table("sites"),
                    sites.columns[:9],
                    rows=sites.sort_values("trials", ascending=False, kind="stable"),
                    most=30,
                    caption="Sites, the most used first",
                )
            ),
        ),
    ]
    facts = [(f"{number:,}", count(number, noun).partition(" ")[2]) for noun, number in counts.items()]
    return lambda: Document(
        options.title or "The archive",
        f"Overview · recdom {VERSION}",
        facts,
        [each for each in sections if each.blocks],
        results,
    )


def _saved(result: Result) -> Iterator[Block]:
    if result["saved"].empty:
        yield omitted(
            "No analysis is saved. recdom track --save NAME would keep one, and its finding would be shown here."
        )
    yield from listed(
        result.table("saved"), ["experiment", "name", "domains", "verdict", "error_ratio", "state", "saved"], most=60
    )


def _quality(result: Result) -> Iterator[Block]:
    yield from listed(result.table("traits"), most=100, note="The CV is the median over trials.")
    yield from paragraph("The data check found nothing suspect." * result["findings"].empty)
    yield from listed(
        result.table("findings"), most=60, note="recdom check EXPERIMENT gives each finding, with its cure."
    )
