"""What a review says was done and left out."""

from html import unescape

import pytest

from recdom_db.model.choices import SectionName


@pytest.fixture
def page(tmp_path):
    def page(archive, experiment, **options):
        archive.report(experiment, tmp_path / "review.html", **options)
        return unescape((tmp_path / "review.html").read_text(encoding="utf-8"))

    return page


@pytest.mark.parametrize("sections", [["evidence"], list(SectionName)])
def test_what_was_left_out_does_not_depend_on_the_sections_shown(archive, simulate, page, sections):
    archive.import_files(simulate(seasons=2, sites=9).query("season == 2020 or site == 'S000'"), experiment="e")
    assert "No domains were sought in 2021" in page(archive, "e", section=sections)


def test_the_methods_of_one_season_of_means_name_nothing_that_did_not_run(mead, page):
    methods = page(mead, "ipiales", section="methods", method="complete", k=2)
    for ran in ("Reported treatment means", "complete", "was given as 2", "Brown"):
        assert ran in methods
    for did_not in (
        "least squares",
        "whole plots",
        "mixture",
        "vote",
        "DiSTATIS",
        "held-out",
        "Budgets",
        "second opinion",
    ):
        assert did_not not in methods


def test_the_methods_of_a_series_of_plots_name_what_ran(programme, page):
    programme.costs(price=250, unit_cost="N=1.2")
    methods = page(programme, "maize", section="methods")
    for ran in ("least squares", "mixture", "DiSTATIS", "held-out", "CIMMYT (1988)"):
        assert ran in methods
    assert "random effects" not in methods
