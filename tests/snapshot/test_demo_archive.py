"""Every command's sentences and tables on the demo archive, as they were when last accepted.

This shows that a change alters nothing by accident, not that the results are right. After a change that is meant to
alter them, run the tests with RECDOM_ACCEPT_SNAPSHOT=1 and read the difference.
"""

import io
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from recdom_db import Archive
from recdom_db.demo import MEAD_GROUPS, SIMULATED, demo_archive
from recdom_db.output.files import write_json

ACCEPTED = Path(__file__).parent / "accepted"
ROWS_KEPT = 4
ALWAYS_CHANGING = {"time", "user", "saved", "version", "sha256"}
FARM = {"site": "Farm 02", "season": "2021"}

CALLS = {
    "list": ("list", [], {}),
    "show": ("show", [SIMULATED], {}),
    "show-one-trial": ("show", [SIMULATED], FARM),
    "check": ("check", [SIMULATED], {}),
    "check-effects": ("check", ["factors"], {}),
    "anova": ("anova", [SIMULATED], {}),
    "anova-reported": ("anova", ["tillage"], {}),
    "means": ("means", [SIMULATED], {}),
    "contrasts": ("contrasts", [SIMULATED], {}),
    "contrasts-check": ("contrasts", ["ipiales"], {"check": "1"}),
    "distances": ("distances", ["ipiales"], {"on": "means"}),
    "cluster": ("cluster", [SIMULATED], {}),
    "cluster-tree": ("cluster", ["tillage"], {"on": "effects", "method": "average", "resamples": 20}),
    "cluster-attributes": ("cluster", [SIMULATED], {"on": "attributes", "k": 3}),
    "compare": ("compare", ["tillage"], {"on": "effects"}),
    "validate": ("validate", [SIMULATED], {}),
    "validate-groups": ("validate", ["tillage"], {"on": "effects", "groups": "4,6,7,12,14,16; 8,15,17,18,21"}),
    "track": ("track", [SIMULATED], {"since": "review-2023"}),
    "track-groups": ("track", ["factors"], {"groups": MEAD_GROUPS}),
    "forecast": ("forecast", [SIMULATED], {}),
    "forecast-new-farms": ("forecast", [SIMULATED], {"sites": "simulated-new-farms.csv"}),
    "recommend": ("recommend", [SIMULATED], {}),
    "recommend-one-season": ("recommend", ["ipiales"], {"check": "1"}),
    "recommend-effects": ("recommend", ["factors"], {"groups": MEAD_GROUPS}),
    "assign": ("assign", [SIMULATED], {"sites": "simulated-new-farms.csv", "site": "Farm 02"}),
    "rank": ("rank", [SIMULATED], {}),
    "interaction": ("interaction", [SIMULATED], {}),
    "trend": ("trend", [SIMULATED], {}),
    "network": ("network", [SIMULATED], {"trial_cost": 100}),
    "traits": ("traits", [SIMULATED], {}),
    "costs": ("costs", [SIMULATED], {}),
    "saved": ("saved", [], {}),
    "history": ("history", [], {}),
    "import": ("import_files", ["simulated-new-farms.csv"], {"kind": "sites"}),
    "export": ("export", [SIMULATED, "exported.csv"], {}),
    "template": ("template", ["template.xlsx"], {"site": ["a", "b"], "treatment": ["x", "y"]}),
    "exclude": ("exclude", [SIMULATED], {"reason": "goats", **FARM}),
    "rename": ("rename", ["site", "Farm 01", "Hill"], {}),
    "merge": ("merge", ["site", "Ipiales 1", "Farm 01"], {}),
    "mark": ("mark", ["ipiales", "1"], {"check": True}),
    "define": ("define", [SIMULATED, "logged"], {"formula": "log(yield)"}),
    "undo": ("undo", [], {}),
    "backup": ("backup", ["backup.db"], {}),
    "copy": ("copy", ["copy.db"], {}),
}


@pytest.fixture(scope="module")
def demo_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    demo_archive(folder)
    return folder


@pytest.fixture
def demo(demo_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(demo_folder, tmp_path / "demo"))
    return Archive("recdom.db")


def in_brief(frame):
    """Its first rows as JSON has them, and totals that change if any later number does."""
    stream = io.StringIO()
    write_json({"rows": frame.drop(columns=ALWAYS_CHANGING, errors="ignore")}, stream)
    rows = json.loads(stream.getvalue())["rows"]
    totals = {name: sum(abs(row[name] or 0) for row in rows) for name in frame.select_dtypes("number")}
    return {"columns": list(frame.columns), "rows": len(rows), "totals": totals, "first": rows[:ROWS_KEPT]}


def as_lines(result):
    lines = [["sentence", sentence] for sentence in result.sentences]
    lines += [["left out", note] for note in result.left_out]
    for name in result.tables:
        brief = in_brief(result[name])
        lines.append(["table", name, result.table(name).caption, brief["rows"], *brief["columns"]])
        lines.append(["totals", *brief["totals"].values()])
        lines += [["row", *row.values()] for row in brief["first"]]
    return [[float(f"{cell:.7g}") if isinstance(cell, float) else cell for cell in line] for line in lines]


def about(cell):
    return pytest.approx(cell, rel=1e-4, abs=1e-7) if isinstance(cell, float) else cell


def compare_with_accepted(name, lines):
    path = ACCEPTED / f"{name}.jsonl"
    if os.environ.get("RECDOM_ACCEPT_SNAPSHOT"):
        path.write_text("".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines), encoding="utf-8")
    accepted = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    assert lines == [[about(cell) for cell in line] for line in accepted]


@pytest.mark.parametrize("name", CALLS)
def test_a_command_gives_what_was_accepted(demo, name):
    method, arguments, options = CALLS[name]
    compare_with_accepted(name, as_lines(getattr(demo, method)(*arguments, **options)))


@pytest.mark.parametrize("experiment", [SIMULATED, "ipiales", "factors"])
def test_a_review_says_what_was_accepted(demo, experiment):
    demo.report(experiment, "review.html")
    page = Path("review.html").read_text(encoding="utf-8")
    prose = re.findall(r'<(?:p(?! class="subtitle")|h2|h3|figcaption|li)\b[^>]*>([^\n]*)', page)
    compare_with_accepted(f"report-{experiment}", [[re.sub("<[^>]*>", "", text)] for text in prose])
