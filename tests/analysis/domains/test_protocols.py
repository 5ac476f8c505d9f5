"""Groups that only reflect which treatments were sown are not domains."""

import numpy as np
import pandas as pd
import pytest

from recdom_db.model.errors import RecdomError

SEED = 1


def nurseries(checks, divided=None, seasons=1):
    """Four series of 8 to 11 sites, each with ten entries of its own. Odd and even sites differ in one of them."""
    rng = np.random.default_rng(SEED)
    rows = []
    for year in range(2020, 2020 + seasons):
        for series in range(4):
            names = [*(f"C{check}" for check in range(checks)), *(f"N{series}E{entry}" for entry in range(10))]
            merits = rng.normal(8, 0.8, (2, len(names)))
            for site in range(8 + series):
                means = rng.normal() + merits[site % 2 if series == divided else 0]
                for block in (1, 2):
                    values = rng.normal(means, 0.3)
                    rows += [(f"S{series}-{site}", year, block, *plot) for plot in zip(names, values, strict=True)]
    return pd.DataFrame(rows, columns=["site", "year", "block", "variety", "yield"])


def tricot(apart=0.0, farms=120, seasons=1):
    """Each farm has one plot of three of ten varieties. Odd and even farms are so far apart in each variety."""
    rng = np.random.default_rng(SEED)
    merits = rng.normal(8, 0.5, 10) + np.outer([-0.5, 0.5], apart * rng.permutation(np.linspace(-1.5, 1.5, 10)))
    rows = []
    for year in range(2020, 2020 + seasons):
        for farm in range(farms):
            values = rng.normal() + rng.normal(merits[farm % 2], 0.4)
            rows += [(f"F{farm:03d}", year, f"V{at}", values[at]) for at in rng.choice(10, 3, replace=False)]
    return pd.DataFrame(rows, columns=["site", "year", "variety", "yield"])


@pytest.fixture
def holding(archive, write):
    def load(plots):
        archive.import_files(write(plots), experiment="e")
        return archive

    return load


def said(result):
    return " ".join(result.sentences)


@pytest.mark.parametrize("checks", [0, 1, 2])
def test_nurseries_in_one_file_are_called_separate_series(holding, checks):
    result = holding(nurseries(checks)).cluster()

    assert "The 38 sites in 2020 are in 4 separate series" in said(result)
    assert "No series divides into domains." in said(result)
    assert "4 domains" not in said(result)
    assert result["differences"].empty
    assert result["opinions"].empty


def test_the_domains_within_a_series_are_counted_and_compared(holding):
    result = holding(nurseries(2, divided=2)).cluster(resamples=10)

    assert "A series of 10 sites makes 2 domains, D and E. No other series divides into domains." in said(result)
    assert result["differences"][["domain_a", "domain_b"]].to_numpy().tolist() == [["D", "E"]]
    assert result["support"].set_index("domain")["support"][["D", "E"]].min() > 0.8


def test_undivided_series_come_back_whole_in_resamples(holding):
    assert holding(nurseries(1)).cluster(resamples=5)["support"]["support"].min() == 1


def test_a_tally_of_seasons_does_not_count_series_as_domains(holding):
    assert "7 had separate series of at most" in said(holding(nurseries(1, seasons=7)).cluster())


def test_a_gradient_within_a_series_is_reported(holding):
    plots = nurseries(0)
    site = plots["site"].str.partition("-")[2].astype(int)
    plots["yield"] += 0.5 * site * plots["variety"].map({"N3E0": 1, "N3E1": -1}).fillna(0)
    assert "sites vary along a gradient" in said(holding(plots).cluster())


def test_farms_with_three_of_ten_varieties_are_one_domain(holding):
    assert "The 120 sites in 2020 are one domain." in said(holding(tricot()).cluster())


def test_strong_domains_are_found_among_such_farms(holding):
    domains = holding(tricot(apart=2)).cluster()["membership"].set_index("site")["domain"].sort_index()

    assert domains.nunique() == 2
    assert (domains[::2].to_numpy() != domains[1::2].to_numpy()).mean() > 0.75


@pytest.mark.parametrize("method", ["average", "kmeans"])
def test_other_methods_set_such_farms_aside_and_say_what_to_use(holding, method):
    with pytest.raises(RecdomError, match=r"only a few of the treatments.*precision.*recdom forecast"):
        holding(tricot()).cluster(method=method)


@pytest.mark.parametrize("plots", [nurseries(2, divided=2), tricot(apart=2, seasons=2)], ids=["nurseries", "tricot"])
def test_both_designs_are_validated_compared_and_reported(holding, tmp_path, plots):
    archive = holding(plots)
    trials = len(plots.groupby(["site", "year"]))

    assert len(archive.validate()["sites"]) == trials
    assert "precision" in archive.compare()["methods"]["method"].tolist()
    archive.report("e", output=tmp_path / "review.html")
    assert "domain" in (tmp_path / "review.html").read_text()
