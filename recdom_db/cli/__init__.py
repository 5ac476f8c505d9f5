"""The `recdom` command. It parses, calls Archive and prints."""

import gc
import os
import shutil
import sys
import textwrap

from recdom_db.model.errors import RecdomError
from recdom_db.model.messages import say


def main() -> None:
    # The matrices are small, and threads cost them more than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Millions of short-lived rows would otherwise set off full collections, as would the exit.
    gc.set_threshold(200_000, 50, 50)
    from recdom_db.cli.commands import application

    try:
        application(*sys.argv[1:2])(prog_name="recdom")
    except RecdomError as error:
        sys.exit(_wrapped(str(error)))
    except MemoryError:
        sys.exit("There is not enough memory for that. Try fewer seasons at a time, with --season.")
    except OSError as error:
        problem = say(
            "{file} could not be read or written: {reason}.",
            file=error.filename or say("A file"),
            reason=error.strerror or error,
        )
        sys.exit(str(RecdomError(problem)))
    finally:
        gc.freeze()


def _wrapped(message: str) -> str:
    """For a terminal. Anything else that reads a refusal gets each fault on one line."""
    width = shutil.get_terminal_size((0, 0)).columns or sys.maxsize
    wrapper = textwrap.TextWrapper(width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, message.splitlines()))
