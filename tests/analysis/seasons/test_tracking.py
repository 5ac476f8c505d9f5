"""Tracking and saved analyses, on simulated series whose truth is known."""

import pytest


def verdict(result):
    return result["verdict"].iloc[0]


def test_lasting_domains_are_split_and_keep_their_names(either, simulate, write):
    either.import_files(write(simulate()))
    result = either.track()
    assert verdict(result)["verdict"] == "split" and verdict(result)["high"] < 0.5
    # Advice by domain gains 1.5 on the two thirds of sites that the blanket advice does not suit.
    assert verdict(result)["gain"] == pytest.approx(1.0, abs=0.15)
    lasting = result["membership"].set_index("site")["domain"]
    assert (result["history"]["domain"] == result["history"]["site"].map(lasting)).all()
    assert set(result["together"]["share"]) == {0, 1}


def test_domains_that_are_the_kinds_of_response_have_their_letters(programme):
    programme.costs(price=250, unit_cost="N=1.2")
    assert programme.track()["membership"]["candidate"].isna().all()


def test_domains_drawn_afresh_each_season_are_one_domain_with_the_blanket_advice(archive, simulate, write):
    archive.import_files(write(simulate(lasting=False, seasons=6)))
    result, advice = archive.track(), archive.recommend()["advice"]
    assert verdict(result)["verdict"] == "one domain"
    assert set(result["membership"]["domain"]) == {"all"} == set(advice["domain"])
    assert result["lineages"]["lineage"].nunique() == 3


def test_one_season_is_untested_and_keeps_its_own_domains(archive, simulate, write):
    archive.import_files(write(simulate(seasons=1)))
    result = archive.track()
    assert (verdict(result)["verdict"], result["membership"]["domain"].nunique()) == ("untested", 3)


def test_your_own_groups_get_the_same_verdict(archive, simulate, write):
    plots = simulate()
    number = plots["site"].str[1:].astype(int)
    archive.import_files(
        write(plots.assign(true=(number % 3).map("z{}".format), useless=(number // 9).map("z{}".format)))
    )
    assert verdict(archive.track(groups_by="true"))["verdict"] == "split"
    assert verdict(archive.track(groups_by="useless"))["verdict"] == "one domain"


@pytest.mark.parametrize(
    ("blocks", "described", "expected"),
    [
        (2, False, ["untested", None]),
        (1, True, ["split", "their attributes"]),
        (1, False, ["untested", None]),
    ],
)
def test_farms_that_never_recur(archive, simulate, write, blocks, described, expected):
    plots = simulate(blocks=blocks, new_farms=True)
    archive.import_files(write(plots.assign(rain=plots["site"].str[1:].astype(int) % 3 * 300) if described else plots))
    result = archive.track()
    assert list(verdict(result)[["verdict", "placed_by"]]) == expected
    assert result["membership"]["domain"].value_counts().head(3).sum() >= 68


def test_a_whole_season_that_shifts_can_be_taken_out(archive, simulate, write):
    plots = simulate(seasons=2, new_farms=True)
    plots["yield"] += 3 * ((plots["season"] == 2021) & (plots["treatment"] == "T5"))
    archive.import_files(write(plots))
    assert [archive.track(centre_seasons=centre)["lineages"]["lineage"].nunique() for centre in (False, True)] == [6, 3]


def test_seasons_that_share_too_few_treatments_have_no_distance(archive, simulate, write):
    plots = simulate(seasons=2)
    later = (plots["season"] == 2021) & (plots["treatment"] > "T1")
    archive.import_files(write(plots.assign(treatment=plots["treatment"].where(~later, plots["treatment"] + " new"))))
    across = archive.track()["between"].query("season_a != season_b")
    assert (
        across["distance"].isna().all()
        and set(across["shared"]) == {2}
        and across["note"].str.contains("too few").all()
    )
    assert all(name.endswith("new") or name < "T2" for name in archive.recommend()["means"]["treatment"])


def test_a_saved_analysis_is_named_reused_and_goes_out_of_date(either, simulate, write):
    plots = simulate(seasons=5)
    either.import_files(write(plots.query("season < 2023 and site != 'S017'")))
    either.track(save="review")
    either.rename("domain", "A", "dry", saved="review")
    assert "dry" in set(either.recommend(groups="review")["advice"]["domain"])
    assert "found on these seasons" in " ".join(either.track(groups="review").sentences)
    assert list(either.saved()["saved"]["state"]) == ["current"]
    either.import_files(write(plots.query("season >= 2023")))
    assert list(either.saved()["saved"]["state"]) == ["out of date"]
    assert list(either.track(groups="review")["holdout"]["season"]) == ["2023", "2024"]
    since = either.track(since="review")
    assert since["moves"][["site", "change"]].to_numpy().tolist() == [["S017", "new"]]
    assert 'still "split"' in since.sentences[0]
