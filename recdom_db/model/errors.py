"""Every refusal is a RecdomError whose text says where, what was found and what to do."""

import difflib
from collections.abc import Iterable, Sequence

from recdom_db.model.wording import listing

MOST_FAULTS = 20


class RecdomError(Exception):
    """A request that cannot be met."""


class ArchiveError(RecdomError):
    """The archive cannot be opened, read or written."""


class InputError(RecdomError):
    """Faults in the user's files, listed together."""

    def __init__(self, faults: str | Sequence[str], total: int = 0, closing: str = "") -> None:
        self.faults = [faults] if isinstance(faults, str) else list(faults)
        self.total, self.closing = max(total, len(self.faults)), closing
        lines = self.faults[:MOST_FAULTS]
        if self.total > len(lines):
            lines.append(f"... and {self.total - len(lines):,} more.")
        super().__init__("\n".join([*lines, closing]).strip())


class TooLittleData(RecdomError):
    """One trial or season cannot be analysed. Callers set it aside by name and go on."""


def unknown(kind: str, name: object, known: Iterable[str], where: str = "") -> RecdomError:
    """The error for a name that does not exist, with the nearest one that does."""
    names = [candidate for candidate in known if candidate]
    opening = f'There is no {kind} "{name}"{where and f" {where}"}.'
    folded = {candidate.casefold(): candidate for candidate in names}
    if close := difflib.get_close_matches(str(name).casefold(), folded, n=1, cutoff=0.8):
        return RecdomError(f'{opening} Did you mean "{folded[close[0]]}"?')
    return RecdomError(f"{opening} Choose from {listing(names, 20, 'or')}." if names else f"{opening} There are none.")
