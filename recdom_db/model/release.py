"""This release: its version, and the folders that ship with it."""

from pathlib import Path

VERSION = "0.2.0"


def bundled(folder: str) -> Path:
    """`migrations`, `reports` or `fixtures`: inside an installed package, or beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    installed = package / "_bundled" / folder
    return installed if installed.is_dir() else package.parent / folder
