"""A first archive to look at: Mead's three data sets, and a simulated programme of several seasons."""

from pathlib import Path

import numpy as np
import pandas as pd

from recdom_db.archive import Archive
from recdom_db.model.errors import RecdomError
from recdom_db.model.keywords import ReportKeywords
from recdom_db.model.messages import Phrase, command, joined, say
from recdom_db.model.progress import steps
from recdom_db.model.release import bundled
from recdom_db.views.result import Result

SIMULATED = "simulated-maize"
MEAD_GROUPS = "mead-groups.csv"
_RATES = (0, 50, 100, 150)
_VARIETIES = ("Local", "Hybrid")


def simulated_programme(seed: int = 1) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Plots and sites of a made-up variety × nitrogen series, with three true domains.

    Dry sites gain little from nitrogen and nothing from the hybrid. Among the wet ones, clay repays both, while sand
    loses the higher rates.
    """
    rng = np.random.default_rng(seed)
    size = 33
    domain = np.arange(size) % 3
    rainfall = np.where(domain == 0, rng.uniform(450, 760, size), rng.uniform(840, 1350, size)).round()
    sites = pd.DataFrame(
        {
            "site": [f"Farm {number + 1:02d}" for number in range(size)],
            "rainfall (mm)": rainfall,
            "soil": np.where(domain == 0, rng.choice(["clay", "sand"], size), np.where(domain == 1, "clay", "sand")),
            "pH": rng.normal(6, 0.5, size).round(1),
            "latitude": (9.6 - rainfall / 450 + rng.normal(0, 0.15, size)).round(2),
            "longitude": (rng.uniform(-2.2, 0.6, size) + 0.9 * (domain == 2)).round(2),
        }
    )
    nitrogen = np.tile(_RATES, 2) / 100
    hybrid = np.repeat([0, 1], len(_RATES))
    responses = np.array(
        [
            0.6 * nitrogen - 0.3 * nitrogen**2 - 0.35 * hybrid,
            (1.7 + hybrid) * nitrogen - 0.6 * nitrogen**2 + 0.5 * hybrid,
            2.0 * nitrogen - 1.2 * nitrogen**2 + 0.8 * hybrid,
        ]
    )
    rows = []
    for season in range(2019, 2024):
        weather = rng.normal(0, 0.1, len(hybrid))
        for site in np.sort(rng.choice(size, 24, replace=False)):
            means = (
                rng.normal((2.6, 3.4, 3.0)[domain[site]], 0.35)
                + responses[domain[site]]
                + weather
                + rng.normal(0, 0.15, len(hybrid))
            )
            error = 0.35 * rng.lognormal(0, 0.35)
            for block in (1, 2, 3):
                yields = (means + rng.normal(0, 0.15) + rng.normal(0, error, len(hybrid))).clip(0).round(2)
                yields[rng.random(len(hybrid)) < 0.003] = np.nan
                rows += [
                    (sites["site"][site], season, block, _VARIETIES[hybrid[at]], _RATES[at % len(_RATES)], value)
                    for at, value in enumerate(yields)
                ]
    return pd.DataFrame(rows, columns=["site", "season", "block", "variety", "N", "yield (t/ha)"]), sites


def demo_archive(folder: Path) -> Archive:
    """The archive, with the files that it was made from beside it."""
    archive = Archive(folder / "recdom.db")
    _load_mead(archive, folder)
    _load_simulated(archive, folder)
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
    }
    sentences: list[Phrase] = []
    notes: list[Phrase] = []
    for name in steps(reviews, "Writing reports"):
        written = archive.report(name, folder / f"{name}.pdf", **reviews[name])
        line = say("{name} (simulated data): {found}") if name == SIMULATED else say("{name} (Mead's data): {found}")
        sentences.append(line.given(name=name, found=joined(written.messages)))
        notes += written.notes
    archive.report(None, folder / "overview.pdf")
    advice = archive.recommend(SIMULATED)
    to_try = [
        command("list"),
        command("cluster", "ipiales", on="means"),
        command("validate", "tillage", on="effects", groups="4,6,7,12,14,16; 8,15,17,18,21"),
        command("track", "factors", groups=groups.name),
        command("assign", SIMULATED, sites="simulated-new-farms.csv"),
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
