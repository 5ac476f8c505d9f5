"""An archive for agricultural trials that finds, tests and reports recommendation domains."""

from typing import TYPE_CHECKING

from recdom_db.archive import Archive
from recdom_db.model.errors import RecdomError
from recdom_db.model.release import VERSION as __version__

if TYPE_CHECKING:
    from recdom_db.views.result import Result
else:

    def __getattr__(name: str) -> object:
        # Loaded on first use, so that `recdom --help` does not import pandas.
        if name != "Result":
            raise AttributeError(name)
        from recdom_db.views.result import Result

        return Result


__all__ = ["Archive", "RecdomError", "Result", "__version__"]
