"""The `recdom` command. It parses, calls Archive and prints."""

import gc
import os
import sys

from recdom_db.model.errors import RecdomError


def main() -> None:
    # The matrices are small, and threads cost them more than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Millions of short-lived rows would otherwise set off full collections, as would the exit.
    gc.set_threshold(200_000, 50, 50)
    from recdom_db.cli.commands import app

    try:
        app(prog_name="recdom")
    except RecdomError as error:
        sys.exit(str(error))
    except MemoryError:
        sys.exit("There is not enough memory for that. Try fewer seasons at a time, with --season.")
    except OSError as error:
        sys.exit(f"{error.filename or 'A file'} could not be read or written: {error.strerror or error}.")
    finally:
        gc.freeze()
