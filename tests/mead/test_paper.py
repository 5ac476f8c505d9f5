"""Against Mead's paper: every recomputed figure, and the printed ones where the paper is right."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

HERE = Path(__file__).parent
GROUPS = HERE.parent.parent / "fixtures" / "ghana_factors" / "groups.csv"
CONTRASTS = [f'c{a} = "{a}" - "{b}"' for a, b in ("32", "43", "54", "64", "76", "86")]
TILLAGE = {"experiment": "tillage", "on": "effects"}


def paper(name):
    labels = ("site", "site_a", "site_b", "group")
    return pd.read_csv(HERE / "paper" / f"{name}.csv", dtype=dict.fromkeys(labels, str))


def agrees(ours, expected, half_unit=0.5):
    ours = np.asarray(ours, float)
    assert len(ours) == len(expected) > 0
    np.testing.assert_allclose(ours, expected["recomputed"], rtol=1e-4, atol=1e-3)
    right = (expected["status"] == "match").to_numpy()
    np.testing.assert_allclose(ours[right], expected["printed"][right], rtol=0, atol=half_unit + 1e-9)


def of_pairs(table, expected, ours, theirs):
    values = {frozenset(pair): value for *pair, value in table[[*ours, "distance"]].to_numpy()}
    return np.array([values[frozenset(pair)] for pair in expected[list(theirs)].to_numpy()])


def as_option(group):
    return group.strip("()").replace(") (", ";").replace(" ", ",")


def effect_name(term):
    return "FS" if "satellites" in term else term.replace(" × ", "")


def partition(membership):
    groups = membership.assign(domain=membership["domain"].fillna("alone " + membership["site"])).groupby("domain")
    return {frozenset(sites) for _, sites in groups["site"]}


def spelled(groups):
    return {frozenset(group.replace(" ", "").split(",")) for group in groups.split(";")}


@pytest.mark.parametrize(
    ("name", "unit", "options"),
    [
        ("4b_distance_total", 1, {"experiment": "ipiales", "on": "means"}),
        ("4b_distance_contrasts", 100, {"experiment": "ipiales", "contrast": CONTRASTS}),
        ("4c_distance", 100, TILLAGE),
        *((f"4d_distance_{year}", 1, {"experiment": "factors", "season": year}) for year in (1979, 1980, 1981)),
    ],
)
def test_distance_matrices(mead, name, unit, options):
    expected, sides = paper(name), ("site_a", "site_b")
    agrees(of_pairs(mead.distances(**options)["distances"], expected, sides, sides) / unit, expected)


def test_tillage_effects(mead):
    ours, expected = mead.contrasts("tillage")["contrasts"], paper("4c_effects")
    ours = ours.assign(effect=ours["contrast"].map(effect_name))
    agrees(expected.merge(ours, on=["site", "effect"])["estimate"], expected)


@pytest.mark.parametrize("method", ["average", "complete", "within"])
@pytest.mark.parametrize(
    ("data", "options"),
    [
        ("ipiales_raw", {"experiment": "ipiales", "on": "means"}),
        ("tillage_raw", TILLAGE),
        ("factors_1979", {"experiment": "factors", "season": 1979}),
    ],
)
def test_merge_heights(mead, method, data, options):
    algorithm = "upgma" if method == "average" else method
    expected = paper("merges").query(
        "data == @data and algorithm == @algorithm", local_dict={"data": data, "algorithm": algorithm}
    )
    np.testing.assert_allclose(
        mead.cluster(method=method, k=2, **options)["merges"]["height"],
        expected["height"] * (100 if data == "tillage_raw" else 1),
        rtol=1e-5,
    )


@pytest.mark.parametrize("k", [2, 3])
def test_the_best_ratios_and_their_runners_up(mead, k):
    expected = paper("4b_ratios").loc[lambda rows: rows["k"] == k].head(5)
    result = mead.cluster("ipiales", on="means", method="ratio", k=k)
    assert [spelled(each) for each in result["alternatives"]["grouping"]] == [
        spelled(as_option(each)) for each in expected["grouping"]
    ]
    np.testing.assert_allclose(result["alternatives"]["ratio"], expected["ratio"], atol=1e-4)
    assert result["seasons"]["ratio"][0] == pytest.approx(expected["ratio"].iloc[0], abs=1e-4)


def test_sums_of_squared_t_at_ipiales(mead):
    for group, expected in paper("4b_ss_t").query("quantity == 'ss_t'").groupby("group"):
        ours = mead.validate("ipiales", on="means", groups=as_option(group))["sites"]
        agrees(expected.merge(ours, on="site")["ss_t"], expected, half_unit=0.05)


def test_every_t_value_of_the_tillage_trial(mead):
    for group, expected in paper("4c_t_values").groupby("group"):
        ours = mead.validate(groups=as_option(group), **TILLAGE)["t_values"]
        both = expected.merge(ours.assign(effect=ours["term"].map(effect_name)), on=["site", "effect"])
        assert len(both) == len(expected)
        np.testing.assert_allclose(
            both[["prediction_y", "se_y", "t"]], both[["prediction_x", "se_x", "t_raw"]], atol=1e-4
        )


def test_classes_of_t(mead):
    counts = paper("4c_t_distribution").query("quantity == 'count'")
    for group, expected in counts.groupby("group"):
        ours = mead.validate(groups=as_option(group), **TILLAGE)["t_classes"]
        assert list(ours["t"]) == ["0.00 to 0.69", "0.69 to 1.34", "1.34 to 1.75", "1.75 to 2.13", "over 2.13"]
        agrees(ours["count"], expected)


def test_the_table_of_clusters_across_seasons(mead):
    result, expected = mead.track("factors", groups=GROUPS), paper("4d_between_clusters")
    agrees(of_pairs(result["between"], expected, ("domain_a", "domain_b"), ("group_a", "group_b")), expected)
    means = paper("4d_group_means")
    agrees(means.merge(result["profiles"], left_on=["group", "effect"], right_on=["domain", "term"])["mean"], means)


def test_distances_from_sites_to_centroids(mead):
    expected = paper("4d_site_to_centroid").loc[lambda rows: rows["site"].str.contains("-")]
    agrees(
        expected.merge(mead.validate("factors", groups=GROUPS)["centroids"], on=["site", "centroid"])["distance"],
        expected,
    )


def test_the_clusters_that_mead_found_strikingly_similar_are_one_lineage(mead):
    lineage = mead.track("factors", groups=GROUPS)["lineages"].set_index("domain")["lineage"]
    assert lineage["80(1)"] == lineage["81(1)"] != lineage["81(2)"]


@pytest.mark.parametrize(
    ("options", "groups"),
    [
        ({"experiment": "ipiales", "on": "means"}, "1,6; 2,3,4,7,8"),
        ({"experiment": "tillage"}, "4,6,7,12,14,16; 5,8,15,17,18,21; 3,13"),
        ({"experiment": "factors", "season": 1981}, "81-01,81-04,81-05; 81-02,81-03,81-06,81-07"),
    ],
)
def test_the_default_method_gives_groupings_that_mead_chose(mead, options, groups):
    assert partition(mead.cluster(**options)["membership"]) == spelled(groups)


def test_meads_next_questions(mead):
    result = mead.validate(groups="4,12,16; 6,7,14; 8,15,17,18,21", **TILLAGE)
    mergers = result["mergers"].set_index(["domain_a", "domain_b"])["p"]
    assert mergers["A", "B"] > 0.05 and mergers["B", "C"] > 0.05 > mergers["A", "C"]
    five = result["joins"].query("site == '5'").iloc[0]
    assert (five["domain"], round(five["ss_t"], 1)) == ("C", 42.0)
    assert five["p"] < 0.05
