"""Groups and methods, as the commands put them together."""

import numpy as np
import pandas as pd
import pytest

from recdom_db import Archive, RecdomError
from recdom_db.model.choices import Method


def test_a_thin_season_is_set_aside_by_name(archive, simulate, write):
    plots = simulate(seasons=2)
    archive.import_files(write(plots[(plots["season"] == 2020) | (plots["site"] == "S000")]))
    result = archive.cluster()
    assert set(result["membership"]["season"]) == {"2020"}
    assert any("No domains were sought" in note and "2021" in note for note in result.left_out)


def same_as_truth(membership, domains=3):
    truth = membership["site"].str[1:].astype(int) % domains
    return (
        membership.groupby("domain", dropna=False)["site"].size().size
        == domains
        == len(set(zip(truth, membership["domain"], strict=True)))
    )


@pytest.mark.parametrize(
    "method",
    [name for name in Method if name not in ("information", "association", "information-divisive", "recurrent")],
)
def test_every_method_feeds_validate_and_track(archive, simulate, write, method):
    archive.import_files(write(simulate(seasons=3, sites=12)))
    assert same_as_truth(archive.validate(method=method, season=2020)["sites"])
    result = archive.track(method=method, k=3)
    assert result["verdict"]["verdict"][0] == "split" and same_as_truth(result["membership"])


@pytest.fixture
def surveyed(archive, simulate, write):
    archive.import_files(write(simulate(seasons=1, sites=12)), experiment="e")
    weeds = {
        f"weed {kind}{number}": np.where(np.arange(12) % 3 == kind, "yes", "no")
        for kind in range(3)
        for number in range(2)
    }
    archive.import_files(
        write(pd.DataFrame({"site": [f"S{at:03d}" for at in range(12)], **weeds}), "sites.csv"), kind="sites"
    )
    return archive


@pytest.mark.parametrize(
    "method", [None, "information", "association", "information-divisive", "recurrent", "ward", "kmeans"]
)
def test_a_survey_is_clustered_and_then_tested_on_the_trials(surveyed, method):
    assert same_as_truth(surveyed.cluster(on="attributes", method=method)["membership"])
    tested = surveyed.validate("e", on="attributes", method=method)
    assert same_as_truth(tested["sites"]) and tested["comparison"]["agreement"][0] == 1
    assert not any("same data" in sentence for sentence in tested.sentences)


def test_attributes_and_treatments_can_be_clustered_instead_of_sites(surveyed):
    found = surveyed.cluster(on="attributes", transpose=True, k=3)["membership"]
    assert found.groupby("domain")["attribute"].agg(lambda names: {name[5] for name in names}).map(len).tolist() == [
        1,
        1,
        1,
    ]
    assert set(surveyed.cluster(transpose=True, k=4)["membership"].dropna()["treatment"]) == {"T3", "T4", "T5"}


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        ({"metric": "braycurtis"}, "--on means"),
        ({"method": "ward", "metric": "manhattan"}, "--method flexible"),
        ({"method": "association"}, "--method divisive"),
        ({"method": "precision", "transform": "log"}, "--method average"),
        ({"method": "ratio", "reallocate": True}, "--method ward"),
        ({"method": "information", "metric": "gower"}, "--method average"),
        ({"method": "avrage"}, 'Did you mean "average"'),
        ({"k": 99}, "cannot make 99 groups"),
        ({"season": 1999}, "Choose from 2020"),
        ({"colour": "red"}, 'no option "colour"'),
    ],
)
def test_what_makes_no_sense_is_refused_with_a_cure(surveyed, options, cure):
    with pytest.raises(RecdomError, match=cure):
        surveyed.cluster("e", **options)


def test_a_tree_that_would_not_fit_is_refused_before_it_starts(surveyed, monkeypatch):
    monkeypatch.setattr("recdom_db.stats.distance.distances.MOST_ROWS", 10)
    with pytest.raises(RecdomError, match="--method precision"):
        surveyed.cluster("e", method="average")


def test_methods_are_compared_in_one_table(surveyed):
    methods = surveyed.compare("e")["methods"]
    assert (len(methods), set(methods["domains"]), set(methods["agreement"])) == (6, {3}, {1})


def test_groups_from_outside_keep_their_names(surveyed, write):
    zones = write(
        pd.DataFrame({"site": [f"S{at:03d}" for at in range(12)], "domain": ["dry", "wet", "high"] * 4}), "zones.csv"
    )
    assert list(surveyed.validate("e", groups=zones)["domains"]["domain"]) == ["dry", "high", "wet"]
    by_weed = surveyed.validate("e", groups_by="weed 00")["domains"].set_index("domain")["p"]
    assert by_weed["no"] < 0.001 < by_weed["yes"]
    for groups, message in (
        ("S000,S001; S001,S002", "in two groups"),
        ("S000,S999", 'no site "S999"'),
        ("zone.csv", "is no file"),
    ):
        with pytest.raises(RecdomError, match=message):
            surveyed.validate("e", groups=groups)


def test_a_misplaced_site_is_a_misfit_with_its_cause(surveyed):
    sites = surveyed.validate("e", groups="S000,S003,S006,S009,S002; S001,S004,S007,S010; S005,S008,S011")["sites"]
    (misfit,) = sites[sites["misfit"]].itertuples()
    assert (misfit.site, misfit.cause in ("T0", "T2"), round(abs(misfit.difference))) in {
        ("S002", True, 1),
        ("S002", True, 2),
    }


def test_the_order_of_rows_never_changes_a_result(archive, simulate, write, tmp_path):
    plots, other = simulate(seasons=2, sites=9), Archive(tmp_path / "other.db")
    archive.import_files(write(plots))
    other.import_files(write(plots.sample(frac=1, random_state=1)))
    for command in ("cluster", "validate", "track", "recommend"):
        ours, theirs = getattr(archive, command)(), getattr(other, command)()
        for name in ours.tables:
            pd.testing.assert_frame_equal(ours[name], theirs[name])


def test_treatments_with_gaps_can_be_clustered(archive, simulate, write):
    plots = simulate(seasons=1, sites=18)
    gap = plots["site"].str[1:].astype(int) == plots["treatment"].str[1:].astype(int)
    archive.import_files(write(plots[~gap]))
    assert archive.cluster(transpose=True, k=1)["membership"]["domain"].tolist() == ["A"] * 6
