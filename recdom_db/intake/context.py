"""The options, faults, ledger and notes of one import."""

from dataclasses import dataclass, field

from recdom_db.intake.faults import Faults
from recdom_db.intake.ledger import Ledger
from recdom_db.model.messages import Phrase
from recdom_db.model.options import ImportOptions


@dataclass
class ImportContext:
    """What the steps of one import share."""

    options: ImportOptions
    faults: Faults = field(default_factory=Faults)
    ledger: Ledger = field(default_factory=Ledger)
    notes: list[Phrase] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    """How each header was taken."""
