"""An archive for agricultural trials that finds, tests and reports recommendation domains."""

from typing import TYPE_CHECKING, Any

from recdom_db.model.errors import RecdomError
from recdom_db.model.release import VERSION as __version__

if TYPE_CHECKING:
    from recdom_db.archive import Archive
    from recdom_db.model.result import Result

__all__ = ["Archive", "RecdomError", "Result", "__version__"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `recdom --help` imports no numerical library.
    if name in ("Archive", "Result"):
        from recdom_db import archive

        return getattr(archive, name)
    raise AttributeError(name)
