import io
import json
import subprocess
import sys

import pandas as pd
import pytest

from recdom_db import Archive


@pytest.fixture
def loaded(tmp_path, clean, write):
    plots = write(clean.replace({"007": "=cmd|' /C calc'!A0", "NA": "[bold]NA\x1b[2J"}))
    Archive(tmp_path / "recdom.db").import_files(plots, experiment="e")


def test_help_loads_no_numerical_library():
    script = (
        "import sys; from recdom_db.cli import main; sys.argv = ['recdom', 'cluster', '--help']\n"
        "try: main()\n"
        "finally: print(sorted({'numpy', 'pandas', 'scipy', 'sqlalchemy', 'matplotlib'} & set(sys.modules)))"
    )
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8", check=True).stdout
    assert shown.endswith("[]\n") and "How sites are grouped" in shown


def test_an_option_that_takes_one_value_is_refused_two(recdom, loaded):
    refusal = recdom("means", "--covariate", "stand", "--covariate", "weeds", refused=True).stderr
    assert "--covariate takes one value, but was given stand and weeds" in refusal
    assert recdom("means", "--trait", "yield", "--trait", "yield").stdout


def test_json_has_every_table_with_labels_as_strings_and_null_for_what_is_missing(recdom, loaded):
    tables = json.loads(recdom("cluster", "--method", "average", "--k", 4, "--format", "json").stdout)
    assert {"membership", "merges"} < set(tables)
    assert {row["season"] for row in tables["membership"]} == {"2021"}
    assert [row["domain"] for row in tables["membership"]].count(None) == 3


def test_an_empty_csv_table_keeps_its_header_and_notes_go_to_standard_error(recdom, loaded):
    done = recdom("track", "--format", "csv", "--table", "rv")
    assert done.stdout == "season_a,season_b,rv,shared\n"
    assert "1 plot had no value" in done.stderr


def test_users_text_never_becomes_a_formula_or_markup(recdom, loaded, tmp_path):
    from openpyxl import load_workbook

    sites = set(pd.read_csv(io.StringIO(recdom("anova", "--format", "csv").stdout), dtype=str)["site"])
    assert "'=cmd|' /C calc'!A0" in sites
    recdom("anova", "-o", "anova.xlsx")
    cells = [
        cell
        for row in load_workbook(tmp_path / "anova.xlsx")["trials"]
        for cell in row
        if str(cell.value).startswith("=")
    ]
    assert [cell.data_type for cell in cells] == ["s"]
    shown = recdom("anova").stdout
    assert "[bold]NA" in shown and "\x1b" not in shown


def test_a_wide_table_fits_the_terminal_and_in_full_loses_no_column(recdom, loaded):
    for words in (["validate"], ["validate", "--table", "sites"]):
        shown = recdom(*words).stdout
        assert max(map(len, shown.splitlines())) <= 80
    assert "detectable" in shown and "No room" not in shown


@pytest.mark.parametrize(
    ("target", "message"),
    [("recdom.db", "the archive itself"), ("trials.csv", "was imported"), ("no/out.csv", "does not exist")],
)
def test_output_never_lands_on_what_matters(recdom, loaded, tmp_path, target, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert message in recdom("means", "-o", target, refused=True).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_refusal_is_one_message_on_standard_error(recdom, loaded):
    done = recdom("anova", "maize", refused=True)
    assert (done.stdout, done.stderr) == ("", 'There is no experiment "maize" in recdom.db. Choose from e.\n')


def test_one_trial_prints_its_analysis_of_variance_with_the_factors_indented(recdom, samples):
    recdom("import", samples.parent / "cases" / "one-trial.csv")
    assert "treatments 2 1.963 0.982 45.31 0.022 error" in " ".join(recdom("anova").stdout.split())
    recdom("import", samples.parent / "cases" / "strip-plot.csv", "--strip", "variety", "--strip", "herbicide")
    lines = recdom("anova", "strip-plot", "--site", "North").stdout.splitlines()
    assert any(line.startswith("North    herbicide ") and "second-strip error" in line for line in lines)


def test_a_csv_file_has_the_mark_that_excel_needs_and_a_pipe_has_none(recdom, samples, tmp_path):
    recdom("import", samples / "clean.csv")
    recdom("means", "-o", "means.csv")
    assert (tmp_path / "means.csv").read_text(encoding="utf-8") == "\ufeff" + recdom("means", "--format", "csv").stdout
