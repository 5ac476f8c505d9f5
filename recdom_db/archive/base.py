"""What the commands share: the database, the guards on output, and their common arguments."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from recdom_db.model.messages import Phrase
from recdom_db.model.options import AnalysisOptions
from recdom_db.model.parameters import (
    File,
    Flag,
    Help,
    MaybeData,
    MaybeText,
    PathName,
    Text,
    as_address,
    as_data,
)

if TYPE_CHECKING:
    from recdom_db.analysis.study import NewFarms, Study

Experiment = Annotated[MaybeText, Help("Not needed where the archive has only one.", positional=True)]
NamedExperiment = Annotated[Text, Help("The experiment.", positional=True)]
InExperiment = Annotated[MaybeText, Help("For a treatment or a domain.", metavar="NAME")]
Output = Annotated[File, Help("The file to write.", short="-o")]
Points = Annotated[MaybeData, Help("For maps, a file of points with their coordinates and attributes.")]
Force = Annotated[Flag, Help("Replace the file if it exists.")]
ForceResult = Annotated[Flag, Help("Replace the file even if recdom did not write it.")]


class Base:
    def __init__(self, location: PathName | None = None) -> None:
        from recdom_db.store.database import Database

        named = "" if location is None else as_address("location", location)
        self._database = Database(named or os.environ.get("RECDOM_DB") or "recdom.db")

    def __repr__(self) -> str:
        return f"Archive({self._database.backend.name!r})"

    def _check_output(self, path: Path, inputs: Iterable[object] = (), force: bool = False) -> None:
        from recdom_db.curation.safeguards import Replacing, check_target

        check_target(self._database, path, inputs, Replacing.ANY if force else Replacing.OWN)

    def _note_written(self, *paths: Path | None) -> None:
        from recdom_db.curation.safeguards import note_written

        for path in filter(None, paths):
            note_written(path)

    def _study(self, experiment: str | None, options: AnalysisOptions, sites_alone: bool = False) -> "Study":
        from recdom_db.curation.loading import load_study

        with self._database.session() as session:
            return load_study(session, experiment, options, sites_alone)

    @staticmethod
    def _farms(sites: MaybeData, options: AnalysisOptions) -> "tuple[NewFarms | None, Sequence[Phrase]]":
        from recdom_db.curation.tables import new_farms

        return (None, []) if sites is None else new_farms(as_data(sites), options)
