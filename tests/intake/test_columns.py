"""What each column is taken for, and which rows are one plot."""

import pandas as pd
import pytest

from recdom_db import RecdomError


def taken(result):
    return {column: row.taken_as for row in result["columns"].itertuples() for column in row.column.split(", ")}


def test_columns_are_classed_by_what_they_are_constant_within(archive, clean, write):
    plots = pd.concat([clean, clean.assign(year="2022")], ignore_index=True)
    plots = plots.assign(
        altitude=plots["site"].str.len(),
        rain=plots["year"] + plots["site"].str.len().astype(str),
        maturity=plots["treatment"].str.len(),
    )
    result = archive.import_files(write(plots.assign(height=plots.index, notes=[f"n{at}" for at in plots.index])))
    assert (
        taken(result).items()
        >= {
            "altitude": "site attribute",
            "rain": "trial attribute",
            "maturity": "treatment attribute",
            "height": "trait",
        }.items()
    )
    assert taken(result)["notes"].startswith("not stored")


def test_one_slip_does_not_turn_a_trait_into_text(archive, clean, write):
    with pytest.raises(RecdomError, match='row 5, column "height": "1O5"'):
        archive.import_files(write(clean.assign(height=["1O5" if at == 3 else str(at) for at in clean.index])))


def test_beside_loc_env_is_the_trial(archive, clean, write):
    plots = pd.concat([clean.assign(env="early"), clean.assign(env="late")]).rename(columns={"site": "loc"})
    archive.import_files(write(plots))
    trials = archive.anova()["trials"]
    assert (len(trials), set(trials["trial"])) == (10, {"early", "late"})


def test_a_column_that_tells_repeats_apart_as_whole_trials_is_asked_about(archive, clean, write):
    path = write(pd.concat([clean.assign(sown="early"), clean.assign(sown="late")]))
    with pytest.raises(RecdomError, match='--column "trial=sown"'):
        archive.import_files(path)
    archive.import_files(path, column="trial=sown")
    assert len(archive.anova()["trials"]) == 10


def test_a_repeated_check_is_two_plots_and_is_noted(archive, clean, write):
    result = archive.import_files(write(pd.concat([clean, clean.head(1).assign(**{"yield": "2.9"})])))
    assert "1 row repeats a treatment in its block" in result.left_out[0]
    assert archive.anova()["trials"]["plots"].sum() == 60


def test_plot_numbers_can_start_again_in_each_block(archive, clean, write):
    archive.import_files(write(clean.assign(plot=clean.groupby(["site", "block"]).cumcount() + 1)))
    assert list(archive.show(site="007")["plots"]["plot"][3:5]) == ["1-4", "2-1"]


def test_a_factor_that_varies_within_the_treatments_is_crossed_with_them(archive, clean, write):
    archive.import_files(write(pd.concat([clean.assign(N=0), clean.assign(N=60)])), factor="N")
    assert {"Local / N 0", "Local / N 60"} < set(archive.show()["treatments"]["treatment"])


def test_one_file_can_hold_several_experiments(archive, clean, write):
    archive.import_files(write(pd.concat([clean.assign(experiment="early"), clean.assign(experiment="late").head(24)])))
    assert archive.list()["experiments"][["experiment", "trials"]].to_numpy().tolist() == [["early", 5], ["late", 2]]


def test_a_trial_torn_between_two_spellings_of_its_site_is_refused(archive, clean, write):
    clean.loc[1, "site"] = "NARIÑO"
    with pytest.raises(RecdomError, match='row 3, column "site": "NARIÑO" seems to be part of the trial at "Nariño"'):
        archive.import_files(write(clean))


def test_a_misspelt_option_names_the_nearest_column(archive, samples):
    with pytest.raises(RecdomError, match='Did you mean "treatment"'):
        archive.import_files(samples / "clean.csv", factor="treatmnt")


NURSERY = "Trial name,Occ,Loc_no,Loc_desc,Cycle,Cid,Sid,Gen_name,Rep,GRAIN_YIELD\n"


def test_in_a_nursery_the_ids_decide_identity(archive, write):
    first = [
        "1,100,Batan,79-80,1,1,KAUZ",
        "1,100,Batan,79-80,1,2,KAUZ",
        "1,100,Batan,79-80,2,1,",
        "1,100,Batan,79-80,3,1,SERI",
    ]
    first += ["1,100,Batan,79-80,8,8,LOCAL CHECK", "2,100,Batan,79-80,9,9,LOCAL CHECK", "2,100,Batan,79-80,3,1,SERI"]
    later = ["1,100,El Batan,80-81,3,1,SERI 82", "1,100,El Batan,80-81,4,1,SERI"]
    for name, rows in (("first.csv", first), ("later.csv", later)):
        archive.import_files(
            write(NURSERY + "".join(f"ESWYT,{row},1,{at}\n" for at, row in enumerate(rows)), name), experiment="e"
        )
    shown = archive.show()
    names = {"KAUZ (cid/sid 1/1)", "KAUZ (cid/sid 1/2)", "(cid/sid 2/1)", "SERI", "SERI (cid/sid 4/1)", "LOCAL CHECK"}
    assert set(shown["treatments"]["treatment"]) == names
    assert list(shown["treatments"].query("local")["treatment"]) == ["LOCAL CHECK"]
    assert shown["trials"][["site", "trial"]].to_numpy().tolist() == [
        ["Batan", "ESWYT 1"],
        ["Batan", "ESWYT 2"],
        ["Batan", "ESWYT 1"],
    ]


def test_breedbase_timestamps_and_treatment_columns(archive, write):
    header = (
        "studyYear,studyName,locationName,germplasmName,observationLevel,"
        "replicate,plotNumber,entryType,yield|CO_1:1,notes,mulch\n"
    )
    rows = [
        f'2021,T1,Ibadan,{name},plot,1,{at},{kind},"{at},2021-09-14 10:02:11",,{mulch}\n'
        for at, (name, kind, mulch) in enumerate(
            [("A", "check", "no"), ("A", "check", "yes"), ("B", "test", "no"), ("B", "test", "yes")], 1
        )
    ]
    archive.import_files(write(header + "".join(rows)))
    assert archive.means()["means"][["treatment", "mean"]].to_numpy().tolist() == [
        ["A / no", 1],
        ["A / yes", 2],
        ["B / no", 3],
        ["B / yes", 4],
    ]
    assert list(archive.show()["treatments"]["check"]) == [True, True, False, False]


def test_field_book_readings_are_averaged_and_gps_is_not_the_site(archive, write):
    rows = [("p1", "A", 2), ("p1", "A", 4), ("p2", "B", 5)]
    text = "plot_id,accession,trait,value,timestamp,person,location,number\n" + "".join(
        f"{plot},{name},yield,{value},t,,1.2 ; 3.4,1\n" for plot, name, value in rows
    )
    archive.import_files(write(text, "Kiboko.csv"))
    assert archive.means()["means"][["site", "mean"]].to_numpy().tolist() == [["Kiboko", 3], ["Kiboko", 5]]


def test_a_bms_workbook_with_its_site_on_the_first_sheet(archive, tmp_path):
    conditions = [
        ["STUDY", "MZ-1", "", ""],
        ["CONDITION", "DESCRIPTION", "PROPERTY", "VALUE"],
        ["LOCATION_NAME", "Place", "Location", "Harare"],
        ["SEASON", "When", "Season", "2019A"],
    ]
    plots = {
        "ENTRY_NO": [1, 2, 1, 2],
        "DESIGNATION": list("ABAB"),
        "REP_NO": [1, 1, 2, 2],
        "PLOT_NO": [1, 2, 3, 4],
        "GY": [3.5, 4, "missing", 5],
    }
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame(conditions).to_excel(book, sheet_name="Description", index=False, header=False)
        pd.DataFrame(plots).to_excel(book, sheet_name="Observation", index=False)
    archive.import_files(tmp_path / "book.xlsx")
    assert archive.anova()["trials"][["site", "season", "plots", "lost"]].to_numpy().tolist() == [
        ["Harare", "2019A", 3, 1]
    ]


def test_carob_takes_the_season_from_the_planting_date(archive, write):
    rows = [
        (date, treatment, variety)
        for date in ("2015", "2016-03", "2017-03-09")
        for treatment in ("NPK", "none")
        for variety in "xy"
    ]
    text = "dataset_id,location,planting_date,treatment,variety,rep,yield\n" + "".join(
        f"d1,Zaria,{','.join(row)},1,{900 + at}\n" for at, row in enumerate(rows)
    )
    archive.import_files(write(text))
    shown = archive.show("d1")
    assert list(shown["seasons"]["season"]) == ["2015", "2016", "2017"]
    assert (len(shown["treatments"]), shown["traits"]["unit"][0]) == (4, "kg/ha")


def test_a_site_with_two_values_of_an_attribute_is_refused(archive, write):
    with pytest.raises(RecdomError, match=r'row 3, column "rain".*"800" here, but "700" in row 2'):
        archive.import_files(write("site,rain\na,700\na,800\n"), kind="sites")
