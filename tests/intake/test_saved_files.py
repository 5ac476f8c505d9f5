"""One table, saved in the ways that people and spreadsheets save it, gives one result."""

import re
import zipfile

import pandas as pd
import pytest

from recdom_db import Archive, RecdomError
from recdom_db.intake import limits


@pytest.fixture
def means_of(tmp_path):
    def means_of(*paths, **options):
        archive = Archive(tmp_path / f"{len(list(tmp_path.glob('*.db')))}.db")
        archive.import_files(*paths, experiment="e", **options)
        return archive.means()["means"].drop(columns="trial")

    return means_of


@pytest.fixture
def same(means_of, samples):
    expected = means_of(samples / "clean.csv")
    return lambda *paths, **options: pd.testing.assert_frame_equal(means_of(*paths, **options), expected)


def test_labels_are_text_lost_plots_are_lost_and_zero_is_zero(archive, samples):
    archive.import_files(samples / "clean.csv")
    plots = archive.show(table="plots")["plots"]
    assert set(plots["site"]) == {"Nariño", "NA", "007", "1.10", "1.1"}
    assert (len(plots), plots["yield"].isna().sum(), (plots["yield"] == 0).sum()) == (60, 1, 1)


@pytest.mark.parametrize(
    "name",
    [
        "breedbase.csv",
        "excel-european.csv",
        "fieldbook-database.csv",
        "nursery-RawData.xls",
        "star-missing.csv",
        "unicode-text.txt",
        "workbook.xlsx",
    ],
)
def test_sample_files(same, samples, name):
    same(samples / f"same-{name}")


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", " "])
@pytest.mark.parametrize("mark", [".", ","])
def test_separators_and_decimal_marks(same, clean, write, separator, mark):
    same(write(clean.assign(**{"yield": clean["yield"].str.replace(".", mark).replace("", "NA")}), sep=separator))


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda text: text.replace("\n", "\r\n"), id="windows lines"),
        pytest.param(lambda text: text.replace("\n", "\r"), id="old mac lines"),
        pytest.param(lambda text: text.replace("\n", "\n\n"), id="empty rows"),
        pytest.param(lambda text: text.replace("\n", ",,\n"), id="empty columns"),
        pytest.param(lambda text: text.replace(",", " , "), id="spaces"),
        pytest.param(lambda text: "sep=,\nYield trial, site by site\n\n" + text, id="titles"),
        pytest.param(lambda text: text + "Total,,,,260.5\nHarvested by hand\n", id="totals and a footnote"),
        pytest.param(
            lambda text: text.replace("007,2021,1,Local", text.split("\n")[0] + "\n007,2021,1,Local"), id="header again"
        ),
        pytest.param(
            lambda text: text.replace("ñ", "n\u0303", 3).replace("DK 8031", "DK\u00a08031", 4),
            id="invisible differences",
        ),
        pytest.param(lambda text: text.replace("yield\n", "yield\n,,-,,t/ha\n"), id="a row of units"),
        pytest.param(lambda text: re.sub(r"(\d)\n", r"\1 t/ha\n", text), id="units in the cells"),
        pytest.param(lambda text: text.replace(",2021,", ",2021.0,"), id="years as floats"),
        pytest.param(
            lambda text: text.replace("site,year,block,treatment,yield", "ENV,Year,REP,GEN,YLD"), id="GEA-R headers"
        ),
    ],
)
def test_changes_that_do_not_matter(same, clean, write, change):
    same(write(change(clean.to_csv(index=False, lineterminator="\n"))))


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_a_sheet_for_each_site(same, clean, tmp_path, suffix):
    with pd.ExcelWriter(tmp_path / f"book.{suffix}", engine={"ods": "odf"}.get(suffix)) as book:
        for site, rows in clean.groupby("site"):
            rows.drop(columns="site").assign(**{"yield": pd.to_numeric(rows["yield"])}).to_excel(
                book, sheet_name=site, index=False
            )
    same(tmp_path / f"book.{suffix}")


def test_an_old_excel_file(same, clean, tmp_path):
    import xlwt

    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet1")
    for number, row in enumerate([clean.columns, *clean.to_numpy()]):
        for column, cell in enumerate(row):
            sheet.write(number, column, float(cell) if number and column in (1, 2, 4) and cell else cell)
    book.save(tmp_path / "book.xls")
    same(tmp_path / "book.xls")


def test_merged_cells_are_filled_down(same, clean, tmp_path):
    clean.set_index(["site", "year", "block", "treatment"]).to_excel(tmp_path / "book.xlsx", merge_cells=True)
    same(tmp_path / "book.xlsx")


def test_a_file_for_each_site(same, clean, write):
    same(*(write(rows.drop(columns="site"), f"{site}.csv") for site, rows in clean.groupby("site")))


def test_blocks_or_treatments_across_the_top(same, clean, write):
    by_block = clean.pivot(index=["site", "year", "treatment"], columns="block", values="yield").add_prefix("Rep ")
    same(write(by_block.assign(Mean="4.4").reset_index()))
    same(
        write(clean.pivot(index=["site", "year", "block"], columns="treatment", values="yield").reset_index()),
        kind="plots",
    )


def test_years_across_the_top_are_seasons(archive, write):
    archive.import_files(write("site,variety,2020,2021\na,x,1,2\na,y,3,4\n"))
    assert archive.means()["means"][["season", "mean"]].to_numpy().tolist() == [
        ["2020", 1],
        ["2020", 3],
        ["2021", 2],
        ["2021", 4],
    ]


def test_numbered_sites_across_the_top_stay_text(archive, write):
    archive.import_files(write("variety,007,7,1.10\na,2.5,3.1,4\nb,3,3.3,4.1\n"))
    assert set(archive.list()["sites"]["site"]) == {"007", "7", "1.10"}


def test_a_table_of_means_as_mead_prints_it(archive, write):
    text = (
        ",Site\nTreatment,1,2,3,Mean\n1,428,165,231,275\n2,487,290,342,373\n"
        "Mean,457,227,286,324\nEMS,9929,9167,6228,\ndf,7,7,7,\nreps,2,2,2,\n"
    )
    archive.import_files(write(text))
    means = archive.means()["means"]
    assert means[["site", "treatment", "mean"]].to_numpy().tolist() == [
        ["1", "1", 428],
        ["1", "2", 487],
        ["2", "1", 165],
        ["2", "2", 290],
        ["3", "1", 231],
        ["3", "2", 342],
    ]
    assert means["se"][2] == pytest.approx((9167 / 2) ** 0.5)


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["1,234", "2,5"], {}, [1.234, 2.5]),
        (["1,234", "12,345.5"], {}, [1234, 12345.5]),
        (["1.234", "2.345,5"], {}, [1234, 2345.5]),
        (["1,234", "2,345"], {"decimal": "point"}, [1234, 2345]),
        (["1,234", "2,345"], {"decimal": "comma"}, [1.234, 2.345]),
        (["1 234,5", "−1e3"], {}, [1234.5, -1000]),
        (["-99", "3"], {"missing": "-99"}, [3]),
    ],
)
def test_numbers_as_people_type_them(means_of, write, cells, options, expected):
    path = write("site;treatment;yield\n" + "".join(f"a;T{number};{cell}\n" for number, cell in enumerate(cells)))
    assert list(means_of(path, **options)["mean"]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("cell", "cure"),
    [
        ("1,234", "--decimal"),
        ("1.234", "--decimal"),
        ("-99", "--missing"),
        ("1_000", "not a number"),
        ("1e999", "too large"),
        ("1e90", "too large"),
    ],
)
def test_what_could_mean_two_things_is_not_guessed(archive, write, cell, cure):
    with pytest.raises(RecdomError, match=f'row 3, column "yield".*{cure}'):
        archive.import_files(write(f"site;treatment;yield\na;T1;900\na;T2;{cell}\n"))


def test_another_encoding_can_be_named(archive, write):
    archive.import_files(write("site,treatment,yield\nŁódź,a,1\nŁódź,b,2\n", encoding="cp1250"), encoding="cp1250")
    assert list(archive.list()["sites"]["site"]) == ["Łódź"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("empty-site", "site is empty"),
        ("extra-field", "more fields"),
        ("infinite", "not a number"),
        ("plot-twice", "also in row 9"),
        ("text-in-number", '"3.22\\?" is not'),
    ],
)
def test_a_bad_file_is_refused_by_row_and_stores_nothing(archive, samples, tmp_path, name, cause):
    with pytest.raises(RecdomError, match=f"refuse-{name}.csv, row 10.*{cause}.*\n.*taken as.*Nothing was imported"):
        archive.import_files(samples / f"refuse-{name}.csv")
    assert not list(tmp_path.iterdir())


def test_faults_are_listed_together_up_to_a_limit(archive, clean, write):
    with pytest.raises(RecdomError) as refusal:
        archive.import_files(write(clean.assign(**{"yield": "x"})))
    assert str(refusal.value).count("is not a number") == 5
    assert "has 55 more faults" in str(refusal.value)


@pytest.mark.parametrize("quotes", [1, 2])
def test_stray_quotes_cannot_swallow_rows(archive, clean, write, quotes):
    text = clean.to_csv(index=False).replace(",Local,", ',"Local,', 1).replace(",H-513,\n", ',H-513",\n', quotes - 1)
    with pytest.raises(RecdomError, match=r"row 2.*quote"):
        archive.import_files(write(text))


def test_a_workbook_that_unpacks_past_the_limit_is_refused(archive, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_BYTES", 2_000_000)
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/worksheets/sheet1.xml", " " * 3_000_000)
    with pytest.raises(RecdomError, match="unpacks to more than the limit"):
        archive.import_files(tmp_path / "book.xlsx")


def test_runs_of_repeated_cells_count_toward_the_limit(archive, tmp_path):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("table", "office")
    )
    cell = '<table:table-cell table:number-columns-repeated="90" office:value-type="float" office:value="1"/>'
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as book:
        book.writestr(
            "content.xml",
            f'<table:table {spaces} table:name="a"><table:table-row table:number-rows-repeated="900000">{cell}'
            "</table:table-row></table:table>",
        )
    with pytest.raises(RecdomError, match="rows and 90 columns; the limits are"):
        archive.import_files(tmp_path / "book.ods")
