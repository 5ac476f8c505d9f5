"""Writes the frozen archive of the current format, with a row in every table, and the values that it must give back.

Run it once, when a release first has a new revision. The files of earlier revisions are never made again.
"""

import json
import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from recdom_db import Archive
from recdom_db.store.schema import REVISION, metadata

HERE = Path(__file__).parent
ROOT = HERE.parent.parent.parent


def freeze(path):
    archive, fixtures = Archive(path), ROOT / "fixtures"
    archive.import_files(ROOT / "tests/intake/files/same-nursery-RawData.xls", experiment="nursery")
    archive.import_files(*sorted((fixtures / "ghana_tillage").glob("*.csv")), experiment="tillage", factor=list("ABCD"))
    archive.import_files(fixtures / "ghana_factors/effects.csv", experiment="factors", kind="effects")
    with tempfile.TemporaryDirectory() as folder:
        plots = Path(folder, "plots.csv")
        plots.write_text("site,treatment,yield,trial: sown\nx,a,1,May\nx,b,2,May\n")
        archive.import_files(plots)
        field = [
            f"y,{at // 5},{at % 5},{at // 5},v{'01234314024302121043'[at]},{plant},{(at * at + plant) % 7}"
            for at in range(20)
            for plant in (1, 2)
        ]
        plots.write_text("\n".join(["site,row,col,block,treatment,plant,height", *field]))
        archive.import_files(plots, experiment="field")
    archive.define("nursery", "index", formula="GRAIN_YIELD * 2")
    archive.traits("nursery", more_is_better="index", at_least="index=1")
    archive.costs("tillage", price=2, cost="S1=5", level_cost=["A:1=0", "A:2=3"])
    archive.costs("tillage", site="4", price=3)
    archive.cluster("tillage", method="average", k=4, save="first")
    archive.rename("site", "NA", "North Acre")
    archive.exclude("nursery", "goats", site="007", plot="2")


def stored_values(path):
    with closing(sqlite3.connect(path)) as db:
        db.row_factory = sqlite3.Row
        return {name: [dict(row) for row in db.execute(f'SELECT * FROM "{name}"')] for name in metadata.tables}


if __name__ == "__main__":
    os.environ["LOGNAME"] = "recdom"
    target = HERE / f"{REVISION}.db"
    if target.exists():
        raise SystemExit(f"{target.name} is frozen already.")
    freeze(target)
    tables = {
        name: {"columns": list(rows[0]), "rows": [list(row.values()) for row in rows]}
        for name, rows in stored_values(target).items()
    }
    target.with_suffix(".json").write_text(json.dumps(tables, ensure_ascii=False) + "\n", encoding="utf-8")
