import pytest
from pypdf import PdfReader

from recdom_db import Archive
from recdom_db.demo.simulations import simulated_rates


@pytest.fixture
def pages(tmp_path):
    def pages(archive, experiment, **options):
        archive.report(experiment, tmp_path / "review.pdf", **options)
        found = [" ".join(page.extract_text().split()) for page in PdfReader(tmp_path / "review.pdf").pages]
        assert not {"nan", "NaN", "inf", "<NA>", "None"} & set(" ".join(found).split())
        return found

    return pages


@pytest.fixture(scope="session")
def beans(tmp_path_factory):
    """Phosphorus on 75 farms in western Kenya, with soil tests and prices. Not to be written to."""
    plots, farms, _ = simulated_rates()
    archive = Archive(tmp_path_factory.mktemp("beans") / "beans.db")
    archive.import_files(plots, experiment="beans", factor="P")
    archive.import_files(farms, kind="sites")
    archive.costs("beans", price=600, unit_cost="P=3.5")
    return archive
