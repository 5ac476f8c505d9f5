"""Every refusal is a RecdomError whose text says where, what was found and what to do."""

import difflib
import re
from collections.abc import Callable, Iterable, Sequence

from recdom_db.model.labels import without_controls
from recdom_db.model.messages import Phrase, either, joined, say

MOST_FAULTS = 20
_PASSWORD = re.compile(r"(postgres\w*:[/\\]+[^:\s]*:)(?!password@)\S*(?=@)|(password=)\S+", re.IGNORECASE)


def without_password(text: str) -> str:
    """For a database's address that was typed where a file or a name belongs."""
    return _PASSWORD.sub(lambda found: f"{found[1] or found[2]}***", text)


class RecdomError(Exception):
    """A request that cannot be met."""

    def __init__(self, message: Phrase) -> None:
        super().__init__(without_password(without_controls(str(message))))

    def __reduce__(self) -> tuple[Callable[..., "RecdomError"], tuple[object, ...]]:
        """As its text alone, so that it can cross from a worker process."""
        return RecdomError, self.args


class ArchiveError(RecdomError):
    """The archive cannot be opened, read or written."""


class InputError(RecdomError):
    """Faults in the user's files, listed together."""

    def __init__(self, faults: Phrase | Sequence[Phrase], total: int = 0, closing: Sequence[Phrase] = ()) -> None:
        self.faults = [faults] if isinstance(faults, Phrase) else list(faults)
        self.total = max(total, len(self.faults))
        self.closing = closing
        lines = self.faults[:MOST_FAULTS]
        if self.total > len(lines):
            lines.append(say("... and {more} more.", more=self.total - len(lines)))
        if closing:
            lines.append(joined(closing))
        super().__init__(joined(lines, "\n"))


def no_such(kind: object, name: object, known: Iterable[str], within: object = None) -> Phrase:
    """That a name does not exist, with the nearest one that does. `kind` is a Thing, or an option's flag."""
    names = [candidate for candidate in known if candidate]
    folded = {candidate.casefold(): candidate for candidate in names}
    if within is None:
        lacking = say('There is no {kind} "{name}".', kind=kind, name=str(name))
    else:
        lacking = say('There is no {kind} "{name}" in {within}.', kind=kind, name=str(name), within=within)
    if close := difflib.get_close_matches(str(name).casefold(), folded, n=1, cutoff=0.8):
        cure = say('Did you mean "{name}"?', name=folded[close[0]])
    elif names:
        cure = say("Choose from {names}.", names=either(names, 20))
    else:
        cure = say("There are none.")
    return joined([lacking, cure])


def unknown(kind: object, name: object, known: Iterable[str], within: object = None) -> RecdomError:
    return RecdomError(no_such(kind, name, known, within))
