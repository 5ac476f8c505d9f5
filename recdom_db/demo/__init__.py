"""A first archive to look at: Mead's three data sets, and three simulated series."""

from functools import partial
from operator import call
from pathlib import Path

import pandas as pd

from recdom_db.archive import Archive
from recdom_db.demo.simulations import simulated_network, simulated_programme, simulated_rates
from recdom_db.model.cores import each_of
from recdom_db.model.errors import RecdomError
from recdom_db.model.keywords import ReportKeywords
from recdom_db.model.messages import Phrase, command, joined, listed, say
from recdom_db.model.release import bundled
from recdom_db.views.result import Result

SIMULATED = "simulated-maize"
MEAD_GROUPS = "mead-groups.csv"
RATES = "simulated-beans"
NETWORK = "simulated-wheat"
_GRID = "simulated-grid.csv"
_BRIEF_TITLES = {
    "en": "Phosphorus on beans (simulated data)",
    "es": "Fósforo en frijol (datos simulados)",
    "fr": "Phosphore sur haricot (données simulées)",
}


def demo_archive(folder: Path) -> Archive:
    """The archive, with the files that it was made from beside it."""
    archive = Archive(folder / "recdom.db")
    _load_mead(archive, folder)
    _load_simulated(archive, folder)
    _load_rates(archive, folder)
    _load_network(archive, folder)
    return archive


def build_demo(folder: Path) -> Result:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise RecdomError(
            say("{folder} already exists. Remove it, or name another folder: recdom demo FOLDER", folder=folder)
        )
    folder.mkdir(parents=True, exist_ok=True)
    archive = demo_archive(folder)
    groups = folder / MEAD_GROUPS
    reviews: dict[str, ReportKeywords] = {
        "ipiales": {"title": "Beans and maize at Ipiales, Colombia", "on": "means", "check": "1"},
        "tillage": {"title": "Zero tillage in Ghana", "on": "effects"},
        "factors": {"title": "Factors of production in Ghana", "groups": groups},
        SIMULATED: {"title": "Maize variety and nitrogen (simulated data)"},
        RATES: {"title": _BRIEF_TITLES["en"]},
        NETWORK: {"title": "Wheat varieties (simulated data)"},
    }
    briefs = {language: folder / f"{RATES}-brief-{language}.pdf" for language in _BRIEF_TITLES}
    documents = [
        *(partial(archive.report, name, folder / f"{name}.pdf", **asked) for name, asked in reviews.items()),
        *(
            partial(
                archive.report, RATES, path, sites=folder / _GRID, brief=True, language=code, title=_BRIEF_TITLES[code]
            )
            for code, path in briefs.items()
        ),
        partial(archive.report, None, folder / "overview.pdf"),
    ]
    sentences: list[Phrase] = []
    notes: list[Phrase] = []
    for name, written in zip(reviews, each_of(call, documents, "Writing reports"), strict=False):
        line = (
            say("{name} (simulated data): {found}")
            if name.startswith("simulated")
            else say("{name} (Mead's data): {found}")
        )
        sentences.append(line.given(name=name, found=joined(written.messages)))
        notes += written.notes
    sentences.append(say("Briefs for extension staff: {files}.", files=listed(briefs.values())))
    advice = archive.recommend(SIMULATED)
    to_try = [
        command("list"),
        command("cluster", "ipiales", on="means"),
        command("validate", "tillage", on="effects", groups="4,6,7,12,14,16; 8,15,17,18,21"),
        command("track", "factors", groups=groups.name),
        command("assign", SIMULATED, sites="simulated-new-farms.csv"),
        command("rank", NETWORK),
        command("network", NETWORK, trial_cost=2000, plot_cost=25),
        command("figure", NETWORK, kind="field", site="Station 1", season="2023"),
    ]
    lines = [command("cd", folder).removeprefix("recdom "), *to_try]
    sentences.append(joined(["", say("In {experiment}:", experiment=SIMULATED), *advice.messages], "\n"))
    sentences.append(joined(["", say("To try next:"), *(f"  {line}" for line in lines)], "\n"))
    return Result({name: advice.table(name) for name in ("economics", "key")}, sentences, notes)


def _load_mead(archive: Archive, folder: Path) -> None:
    fixtures = bundled("fixtures")
    tillage = sorted((fixtures / "ghana_tillage").glob("*.csv"))
    ipiales = []
    for path in sorted((fixtures / "ipiales").glob("*.csv")):
        # The paper numbers the sites of both series from 1, and in one archive a name is one place.
        ipiales.append(folder / f"ipiales-{path.name}")
        pd.read_csv(path).assign(site=lambda rows: "Ipiales " + rows["site"].astype(str)).to_csv(
            ipiales[-1], index=False
        )
    archive.import_files(*ipiales, experiment="ipiales", trait_name="3 × beans + maize")
    archive.import_files(*tillage, experiment="tillage", factor=list("ABCD"))
    archive.import_files(fixtures / "ghana_factors" / "effects.csv", experiment="factors", kind="effects")
    (folder / MEAD_GROUPS).write_bytes((fixtures / "ghana_factors" / "groups.csv").read_bytes())


def _load_simulated(archive: Archive, folder: Path) -> None:
    plots, sites = simulated_programme()
    farms = simulated_programme(seed=2)[1].head(6).assign(site=[f"New farm {number}" for number in range(1, 7)])
    for name, table in (("plots", plots), ("sites", sites), ("new-farms", farms)):
        table.to_csv(folder / f"simulated-{name}.csv", index=False)
    archive.import_files(folder / "simulated-plots.csv", experiment=SIMULATED, factor=["variety", "N"])
    archive.import_files(folder / "simulated-sites.csv", kind="sites")
    archive.mark(SIMULATED, "Local / N 0", check=True)
    archive.costs(SIMULATED, price=250, level_cost=["variety:Local=10", "variety:Hybrid=60"], unit_cost="N=1.2")
    archive.track(SIMULATED, save="review-2023")


def _load_rates(archive: Archive, folder: Path) -> None:
    plots, farms, grid = simulated_rates()
    grid.to_csv(folder / _GRID, index=False)
    archive.import_files(_saved(plots, folder / f"{RATES}-plots.csv"), experiment=RATES, factor="P")
    archive.import_files(_saved(farms, folder / f"{RATES}-sites.csv"), kind="sites")
    archive.costs(RATES, price=600, unit_cost="P=3.5")


def _load_network(archive: Archive, folder: Path) -> None:
    plots, stations = simulated_network()
    archive.import_files(_saved(plots, folder / f"{NETWORK}-plots.csv"), experiment=NETWORK)
    archive.import_files(_saved(stations, folder / f"{NETWORK}-sites.csv"), kind="sites")
    archive.mark(NETWORK, "Standard", check=True)
    archive.traits(NETWORK, less_is_better="rust", at_most="rust=5")


def _saved(table: pd.DataFrame, path: Path) -> Path:
    table.to_csv(path, index=False)
    return path
