"""The public entry: one object that opens an archive and does all that the command line does.

Each method is a command, and its signature and docstring are the only declaration of it. Each imports its own work,
so that a command loads only the libraries that it needs, and `recdom --help` loads none.
"""

from recdom_db.archive.analyses import AnalysisCommands
from recdom_db.archive.corrections import CorrectionCommands
from recdom_db.archive.data import DataCommands
from recdom_db.archive.documents import DocumentCommands
from recdom_db.archive.keeping import KeepingCommands


class Archive(DataCommands, AnalysisCommands, DocumentCommands, CorrectionCommands, KeepingCommands):
    """An archive at a path or a postgresql:// address; by default $RECDOM_DB, else ./recdom.db.

    Keywords are the command line's options, with underscores: `cluster("tillage", on="effects", k=3)`. One that can
    be repeated takes any iterable, and one that takes a file of data takes a DataFrame too. Each call is one
    transaction, and every refusal is a RecdomError.
    """
