"""Gives a refusal its sentence, on its way out to the user."""

from collections.abc import Iterator
from contextlib import contextmanager

from recdom_db.model.errors import RecdomError
from recdom_db.model.messages import joined
from recdom_db.model.refusals import Refusal


@contextmanager
def worded_refusals() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        # Imported only now, so that `recdom --help` loads no numerical library.
        from recdom_db.analysis.omissions import NothingLeft
        from recdom_db.views.omissions import notes_on
        from recdom_db.views.refusals import refusal_sentence

        causes = notes_on(refusal.left_out, refusal.experiment) if isinstance(refusal, NothingLeft) else []
        raise RecdomError(joined([refusal_sentence(refusal), *causes])) from None
