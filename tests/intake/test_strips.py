"""Strip trials with the treated strip and the control side by side."""

import pytest

from recdom_db import RecdomError

ROWS = "a,2020,51,48\na,2020,53,49\nb,2020,61,60\nb,2020,66,\n"


@pytest.mark.parametrize(
    ("header", "treated", "control", "trait"),
    [
        ("Trial_ID,Year,TRT_Yld,CTR_Yld", "TRT", "CTR", "Yld"),
        ("farm,year,Yield treated (t/ha),Yield control (t/ha)", "treated", "control", "Yield"),
        ("site,season,Treated,Untreated", "Treated", "Untreated", "yield"),
        ("site,season,trt1.yield,check.yield", "trt1", "check", "yield"),
    ],
)
def test_each_row_is_a_block_of_two_plots_and_the_control_is_the_check(archive, write, header, treated, control, trait):
    archive.import_files(write(f"{header}\n{ROWS}"))
    plots = archive.show(table="plots")["plots"].dropna(subset=trait)
    assert sorted(plots[["site", "block", "treatment", trait]].to_numpy().tolist()) == sorted(
        [
            *(["a", "1", treated, 51], ["a", "2", treated, 53], ["b", "1", treated, 61], ["b", "2", treated, 66]),
            *(["a", "1", control, 48], ["a", "2", control, 49], ["b", "1", control, 60]),
        ]
    )
    assert archive.contrasts()["contrasts"]["estimate"].tolist() == pytest.approx([3.5, 1])


def test_several_treatments_and_traits(archive, write):
    archive.import_files(
        write("farm,rep,TRT1_Yld,TRT2_Yld,CTR_Yld,CTR_Moist,TRT2_Moist\na,1,5,6,4,14,15\na,2,7,8,3,12,13\n")
    )
    plots = archive.show(table="plots")["plots"].query("rep == '2'").set_index("treatment")
    assert plots["Yld"].to_dict() == {"TRT1": 7, "TRT2": 8, "CTR": 3}
    assert plots["Moist"].dropna().to_dict() == {"TRT2": 13, "CTR": 12}


def test_strips_in_two_units_are_refused(archive, write):
    with pytest.raises(RecdomError, match="different units"):
        archive.import_files(write(f"farm,year,TRT_Yld (t/ha),CTR_Yld (kg/ha)\n{ROWS}"))


def test_strips_of_no_known_farm_are_asked_about(archive, write):
    path = write(f"Paddock,Year,TRT_Yld,CTR_Yld\n{ROWS}")
    with pytest.raises(RecdomError, match="--column site=HEADER"):
        archive.import_files(path)
    archive.import_files(path, column={"site": "Paddock"})
    assert list(archive.show()["trials"]["site"]) == ["a", "b"]
