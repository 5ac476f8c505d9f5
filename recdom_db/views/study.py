"""The result of an analysis, with its notes and settings."""

from collections.abc import Callable, Mapping, Sequence

from recdom_db.analysis.omissions import LeftOut
from recdom_db.analysis.study import Study
from recdom_db.model.messages import Phrase
from recdom_db.views.omissions import notes_on
from recdom_db.views.result import Result, Sentences, Table


def result_of(
    study: Study,
    left_out: LeftOut,
    tables: Mapping[str, Table],
    summary: Sequence[Phrase | None] | Callable[[], Sentences],
) -> Result:
    settings = {"experiment": study.experiment.name, "trait": study.trait.name, **study.options.settings()}
    return Result(tables, summary, notes_on(left_out, study.experiment), settings)
