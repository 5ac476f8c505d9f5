import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent.parent


@pytest.fixture
def recdom(tmp_path):
    """Runs the real command in the test's folder, on a terminal 80 columns wide."""

    def recdom(*words, refused=False):
        environment = {name: value for name, value in os.environ.items() if name != "RECDOM_DB"} | {
            "COLUMNS": "80",
            "PYTHONUTF8": "1",
        }
        command = [sys.executable, ROOT / "cli.py", *map(str, words)]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8")
        assert "Traceback" not in done.stderr and "Warning" not in done.stderr, done.stderr
        assert bool(done.returncode) == refused, done.stderr
        return done

    return recdom
