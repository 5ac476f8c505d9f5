"""Every cell is stored or named, and a step that loses one stops the import."""

import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest

from recdom_db import RecdomError
from recdom_db.intake import measurements


def messy(seed):
    """A table with a random choice of columns, in a random order; and the names of its traits and of its clutter."""
    rng = np.random.default_rng(seed)
    site, treatment, block = np.indices((rng.integers(2, 4), rng.integers(3, 6), 3)).reshape(3, -1)
    rows = len(site)
    labels = {"site": [f"S{at}" for at in site], "variety": [f"V{at}" for at in treatment], "rep": block + 1}
    traits = {
        "yield": rng.normal(5, 1, rows).round(3),
        "height (cm)": np.where(rng.random(rows) < 0.2, np.nan, rng.integers(80, 200, rows)),
        "weight (fresh)": rng.normal(50, 5, rows).round(2),
        "weight (dry)": rng.normal(20, 2, rows).round(2),
        "heading": np.where(block == 0, rng.normal(60, 5, rows).round(1), np.nan),
        "lodging": np.zeros(rows),
    }
    clutter = {
        "obs": np.arange(rows) + 1,
        "sample_id": rng.permutation(rows) + 9000,
        "row": np.arange(rows) // 3 + 1,
        "comment": [f"note {at}" if at % 4 < 2 else "" for at in range(rows)],
        "rust": rng.choice(["5", "20MS", "10MR", "TR", "0"], rows),
    }
    attributes = {"soil": [f"type {at % 2}" for at in site], "code": [f"00{at}" for at in treatment]}
    optional = {**traits, **clutter, **attributes}
    chosen = [name for name in optional if name == "yield" or rng.random() < 0.6]
    table = pd.DataFrame({**labels, **{name: optional[name] for name in chosen}})
    return table[rng.permutation(table.columns)], set(traits) & set(chosen), set(clutter) & set(chosen)


def filled(table):
    return int((table.notna() & (table != "")).to_numpy().sum())


@pytest.mark.parametrize("seed", range(24))
def test_every_cell_is_stored_or_named(archive, tmp_path, dump, seed):
    table, traits, clutter = messy(seed)
    path = tmp_path / ("trials.csv", "trials.xlsx", "trials.ods")[seed % 3]
    table.to_csv(path, index=False) if path.suffix == ".csv" else table.to_excel(path, index=False)
    result = archive.import_files(path)
    stored = [row[3] for row in dump(tmp_path / "archive.db")["observation"] if row[3] is not None]
    assert sorted(stored) == sorted(table[list(traits)].stack().dropna())
    assert len(archive.show()["traits"]) == len(traits)
    passed = result["passed_over"]
    assert {name for names in passed["in"] for name in names.split(", ")} == clutter
    assert passed["cells"].sum() == filled(table[list(clutter)])
    assert f" {filled(table) + table.shape[1]} filled cells" in result.sentences[-1]


def test_a_step_that_loses_a_value_stops_the_import(archive, clean, write, monkeypatch):
    whole = measurements.Measurements.frame
    monkeypatch.setattr(measurements.Measurements, "frame", lambda *given: whole(*given).drop(index=4))
    with pytest.raises(RecdomError, match='row 6, column "yield": recdom would store this nowhere'):
        archive.import_files(write(clean))


def test_many_faults_in_one_column_do_not_hide_another(archive, clean, write):
    heights = [f"{100 + at}" if at % 3 else "1e99" for at in clean.index]
    plots = pd.concat([clean.assign(height=heights, year=year) for year in (2021, 2022)], ignore_index=True)
    plots.loc[119, "yield"] = "4..2"
    with pytest.raises(RecdomError, match=r'(?s)35 more faults.*--ignore "height".*row 121, column "yield"'):
        archive.import_files(write(plots))


@pytest.mark.parametrize("packing", ["zip", "gz"])
def test_a_packed_file_is_read_as_it_is(archive, samples, tmp_path, packing):
    path = tmp_path / f"clean.csv.{packing}"
    if packing == "zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as package:
            package.write(samples / "clean.csv", "data/clean.csv")
    else:
        path.write_bytes(gzip.compress((samples / "clean.csv").read_bytes()))
    archive.import_files(samples / "clean.csv")
    assert "already holds all of this" in archive.import_files(path).sentences[0]


def test_attributes_can_be_in_rows_and_codes_stay_as_typed(archive, clean, write):
    archive.import_files(write(clean))
    archive.import_files(write("site,Rain\n007,800\n", "first.csv"), kind="sites")
    long = "site,attribute,value\nNA,rain,950\nNA,zone,1.10\n007,zone,1.1\n007,farmer code,007\n"
    archive.import_files(write(long, "long.csv"), kind="sites")
    sites = archive.show()["sites"].set_index("site")
    assert "rain" not in sites and list(sites.loc[["007", "NA"], "Rain"]) == ["800", "950"]
    assert (sites.loc["NA", "zone"], sites.loc["007", "zone"], sites.loc["007", "farmer code"]) == (
        "1.10",
        "1.1",
        "007",
    )


def test_a_groups_file_takes_the_reading_options(archive, clean, write):
    archive.import_files(write(clean))
    sites = list(clean["site"].unique())
    groups = write(pd.DataFrame({"Dorf": sites, "domain": list("AABBB")}), "groups.csv", sep=";")
    found = archive.validate(groups=str(groups), column="site=Dorf")["sites"].set_index("site")["domain"]
    assert list(found[sites]) == list("AABBB")
