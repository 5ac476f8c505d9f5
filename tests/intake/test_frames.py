"""A DataFrame is imported as the same table in a CSV file would be."""

from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from recdom_db import Archive, RecdomError
from recdom_db.intake.reader import read_groups
from recdom_db.model.options import ImportOptions
from recdom_db.store.database import Database


@pytest.fixture
def plots():
    """Two sites × two blocks × three treatments, with yields that need all 17 digits."""
    site, block, treatment = np.indices((2, 2, 3)).reshape(3, -1)
    return pd.DataFrame(
        {
            "site": np.array(["Hill", "Vale"])[site],
            "season": 2021,
            "block": block + 1,
            "treatment": np.array(["A", "B", "C"])[treatment],
            "yield": np.random.default_rng(1).normal(5, 1, len(site)),
        }
    )


@pytest.fixture
def stored(tmp_path):
    """One column of a table of the `archive` fixture."""

    def stored(table, column):
        with Database(tmp_path / "archive.db").session() as session:
            return session.rows(table)[column].tolist()

    return stored


@pytest.fixture
def same_as_csv(archive, tmp_path, write, dump):
    """Imports a frame, and checks it against its own CSV, or that of the table that it stands for."""

    def same_as_csv(frame, table=None, **options):
        before = frame.copy(deep=True)
        result = archive.import_files(frame, experiment="e", **options)
        file = write(frame if table is None else table)
        expected = Archive(tmp_path / "csv.db").import_files(file, experiment="e", **options)
        assert dump(tmp_path / "archive.db") == dump(tmp_path / "csv.db")
        pd.testing.assert_frame_equal(result["columns"], expected["columns"])
        pd.testing.assert_frame_equal(frame, before)

    return same_as_csv


def test_numbers_keep_every_digit(plots, same_as_csv, stored):
    plots.loc[:2, "yield"] = [1.234, 1e-7, 1e14]
    same_as_csv(plots)
    assert sorted(stored("observation", "value")) == sorted(plots["yield"])


@pytest.mark.parametrize(
    "dtypes",
    [
        {"site": "category", "season": "category", "block": "category", "yield": "category"},
        {"site": "string", "season": "Int64", "block": "UInt8", "yield": "Float64"},
        {"season": float, "block": float},
        {"yield": "float32"},
        {"yield": "Float32"},
        {"yield": "float16"},
        {"yield": "Sparse[float]"},
        object,
    ],
    ids=str,
)
def test_any_dtype_serves(plots, same_as_csv, dtypes):
    plots.loc[4, "yield"] = np.nan
    same_as_csv(plots.astype(dtypes))


def test_a_category_that_no_row_has_is_no_site(plots, same_as_csv):
    same_as_csv(plots.astype({"site": "category"}).query("site == 'Vale'"))


@pytest.mark.parametrize("nothing", [np.nan, None, pd.NA, pd.NaT], ids=repr)
def test_whatever_pandas_calls_missing_is_empty(plots, same_as_csv, stored, nothing):
    plots = plots.assign(soil="clay").astype(object)
    plots.loc[4, ["yield", "soil"]] = nothing
    same_as_csv(plots)
    assert np.isnan(stored("observation", "value")).sum() == 1


def test_whole_numbers_in_a_column_with_gaps_are_written_as_such(archive, plots, stored):
    archive.import_files(plots.assign(trial=[2021.0] * 6 + [np.nan] * 6), experiment="e")
    assert sorted(stored("trial", "label")) == ["", "2021"]


def test_text_that_looks_like_a_number_or_a_gap_stays(plots, same_as_csv, stored):
    same_as_csv(plots.replace({"Hill": "007", "Vale": "NA"}))
    assert sorted(stored("site", "name")) == ["007", "NA"]


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        (pd.array([True, False], "bool"), ["False", "True"]),
        (pd.array([True, None], "boolean"), ["True"]),
        (pd.to_datetime(["2021-05-01", None]), ["2021-05-01"]),
        (pd.to_datetime(["2021-05-01 00:00", "2021-05-02 10:30"]), ["2021-05-01 00:00:00", "2021-05-02 10:30:00"]),
        (pd.to_datetime(["2021-05-01", None], utc=True), ["2021-05-01 00:00:00+00:00"]),
        (pd.PeriodIndex(["2021-05", None], freq="M"), ["2021-05"]),
        (pd.Index([date(2021, 5, 1), None]), ["2021-05-01"]),
        (pd.Index([Decimal("1.5"), Decimal("NaN")]), ["1.5"]),
    ],
)
def test_booleans_dates_and_decimals_are_attributes(plots, same_as_csv, stored, values, texts):
    same_as_csv(plots.assign(about=values.repeat(6)))
    assert sorted(stored("site_attribute", "value")) == texts


def test_a_mixed_column_keeps_true_apart_from_one(plots, same_as_csv, stored):
    same_as_csv(plots.assign(treatment=[True, 1, [1, 2]] * 4))
    assert sorted(stored("treatment", "name")) == ["1", "True", "[1, 2]"]


def test_text_can_have_decimal_commas(plots, same_as_csv, stored):
    same_as_csv(plots.assign(**{"yield": ["1.234", "987,5", " 1.100,5 "] * 4}))
    assert set(stored("observation", "value")) == {1234, 987.5, 1100.5}


def test_the_point_in_a_true_number_never_marks_thousands(archive, stored):
    wide = pd.DataFrame({"treatment": ["A", "B", "EMS", "df"], "Hill": [1.234, 2.345, 1.111, 6], "Vale": 3.456})
    archive.import_files(wide, experiment="e", kind="means", decimal="comma")
    assert set(stored("reported_mean", "mean")) == {1.234, 2.345, 3.456}
    assert set(stored("reported_error", "ems")) == {1.111, 3.456}


@pytest.mark.parametrize("index", ["site", ["site", "season", "block"]])
def test_a_named_index_counts_as_columns(plots, same_as_csv, index):
    same_as_csv(plots.set_index(index), plots)


def test_an_unnamed_index_does_not(plots, same_as_csv):
    same_as_csv(plots.set_axis(plots.index * 7).set_index("site", append=True), plots)


def test_column_names_can_be_numbers(plots, same_as_csv, stored):
    plots = pd.concat([plots, plots.assign(season=2022)])
    wide = plots.pivot_table("yield", ["site", "treatment"], "season")
    same_as_csv(wide, wide.reset_index())
    assert stored("season", "label") == ["2021", "2022"]


@pytest.mark.parametrize(
    ("change", "refusal"),
    [
        (lambda plots: plots.iloc[:0], "the DataFrame is empty"),
        (lambda plots: plots[[]], "the DataFrame is empty"),
        (lambda plots: pd.DataFrame(), "the DataFrame is empty"),
        (lambda plots: plots[["site"]], "at least two columns"),
        (lambda plots: plots.set_axis(range(5), axis=1), "the DataFrame has no rows of data below a header"),
        (lambda plots: plots.rename(columns={"block": "yield"}), 'the DataFrame: 2 columns are headed "yield"'),
        (lambda plots: plots.groupby(["site", "treatment"]).agg(["mean"]), "2 levels of column names"),
        (lambda plots: plots.drop(columns="site"), 'no site column.*site="NAME"'),
        (lambda plots: plots.assign(**{"yield": np.inf}), '"inf" is not a number'),
    ],
)
def test_a_frame_that_cannot_be_read_is_refused_with_the_reason(archive, plots, change, refusal):
    with pytest.raises(RecdomError, match=refusal):
        archive.import_files(change(plots), experiment="e")


def test_a_fault_is_placed_by_position_from_zero(archive, plots):
    plots.loc[[0, 3], "site"] = None
    with pytest.raises(RecdomError, match='the DataFrame, rows 0 and 3, column "site": the site is empty'):
        archive.import_files(plots.set_axis(plots.index + 100), experiment="e")


def test_several_frames_are_told_apart_by_number(archive, plots, write):
    faulty = plots.assign(season=2023).astype(object)
    faulty.loc[3, "yield"] = "4.2?"
    with pytest.raises(RecdomError, match='DataFrame 2, row 3, column "yield"'):
        archive.import_files(write(plots), plots.assign(season=2022), faulty, experiment="e")


@pytest.mark.parametrize(
    ("columns", "kind"),
    [
        (["site", "block", "treatment", "yield"], None),
        (["site", "treatment", "yield"], "means"),
        (["site", "yield"], "effects"),
    ],
)
def test_trials_need_the_name_of_their_experiment(archive, plots, columns, kind):
    with pytest.raises(RecdomError, match=r'no experiment column.*experiment="NAME"'):
        archive.import_files(plots[columns], kind=kind)


def test_a_column_can_name_the_experiment_and_an_option_the_site(archive, plots, stored):
    archive.import_files(plots[:6].drop(columns="site").assign(experiment="maize"), site="Ridge")
    assert stored("experiment", "name") == ["maize"]
    assert stored("site", "name") == ["Ridge"]


def test_site_attributes_need_no_experiment(archive, plots, stored):
    archive.import_files(plots, experiment="e")
    archive.import_files(pd.DataFrame({"site": ["Hill", "Vale"], "rain": [800.0, np.nan]}), kind="sites")
    assert stored("site_attribute", "value") == ["800"]


def test_the_history_has_a_checksum_of_the_contents(archive, plots, stored):
    alike = plots.astype({"site": pd.CategoricalDtype(["Vale", "Hill"]), "season": float})
    archive.import_files(plots, alike, plots.assign(season=2022), experiment="e")
    assert stored("change_file", "name") == ["DataFrame", "DataFrame"]
    assert len(set(stored("change_file", "sha256"))) == 2


def test_groups_can_be_a_frame():
    groups = read_groups(
        pd.DataFrame({"site": ["007", "NA"], "year": 2021.0, "domain": [1, 2]}).set_index("site"), ImportOptions()
    )
    assert groups.map(str).to_dict("list") == {
        "site": ["007", "NA"],
        "season": ["2021", "2021"],
        "domain": ["1", "2"],
        "place": ["the DataFrame, row 0", "the DataFrame, row 1"],
    }
