"""What the advice achieves on real variety series, beside lme4 and plain means. It needs R.

python benchmarks/series.py FOLDER

FOLDER has a file for each series, as in SERIES, and those of the lime trials. Each of the latest seasons is foretold
from the ten before it. In each of its trials, a method advises the entry that it expects most of, among those sown
there that had been sown before.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from recdom_db import Archive

SERIES = {
    "george.wheat": ("george.wheat.tsv", None),
    "gauch.soy": ("gauch.soy.tsv", None),
    "edwards.oats": ("edwards.oats.tsv", None),
    "minnesota.barley.yield": ("minnesota.barley.yield.tsv", None),
    "SoyURT": ("soyurt.means.csv", "soyurt.sites.csv"),
    "shafii.rapeseed": ("shafii.rapeseed.tsv", None),
}
"""The files of results and of sites."""
METHODS = ["recdom", "lme4", "plain means"]
_CELL = ["site", "season", "treatment"]
_PAST = 10
_HELD_OUT = 20
_LEAST_ENTRIES = 4


def folds(means: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    seasons = list(means["season"].unique())
    for at in range(max(2, len(seasons) - _HELD_OUT), len(seasons)):
        past = means[means["season"].isin(seasons[max(at - _PAST, 0) : at])]
        held = means[(means["season"] == seasons[at]) & means["treatment"].isin(past["treatment"])]
        held = held[held.groupby("site")["mean"].transform("size") >= _LEAST_ENTRIES]
        if len(held):
            yield past.assign(fold=at), held.assign(fold=at)


def foretold(archive: Archive, scratch: Path) -> pd.DataFrame:
    """A row for each held-out mean, with each method's forecast."""
    means = archive.means()["means"].groupby(_CELL, sort=False, as_index=False)["mean"].mean().dropna()
    ours, for_r = [], []
    for past, held in folds(means):
        sites = held[["site"]].drop_duplicates()
        found = archive.forecast(season=past["season"].unique(), sites=sites, all_treatments=True)["forecasts"]
        departures = past["mean"] - past.groupby(["site", "season"])["mean"].transform("mean")
        plain = held["treatment"].map(departures.groupby(past["treatment"]).mean())
        gains = found[["site", "treatment", "gain"]].rename(columns={"gain": "recdom"})
        ours.append(held.assign(**{"plain means": plain}).merge(gains, how="left"))
        for_r += [past, held.drop(columns="mean")]
    pd.concat(for_r).to_csv(scratch / "folds.csv", index=False)
    peer = ["Rscript", Path(__file__).with_name("peers.R"), "forecast", scratch / "folds.csv", scratch / "lme4.csv"]
    subprocess.run(peer, check=True, stdout=subprocess.DEVNULL)
    theirs = pd.read_csv(scratch / "lme4.csv", dtype={"site": str, "treatment": str}, keep_default_na=False)
    return pd.concat(ours).merge(theirs[["fold", "site", "treatment", "lme4"]], validate="1:1")


def scores(rows: pd.DataFrame) -> dict[tuple[str, str], float]:
    """Each trial counts alike. An entry with no forecast is taken to be an average one."""
    trial = [rows["fold"], rows["site"]]
    levels = rows[["mean", *METHODS]].groupby(trial).transform("mean")
    departures = (rows[levels.columns] - levels).fillna(0)
    total = (departures["mean"] ** 2).groupby(trial).mean().sum()
    found = {}
    for method in METHODS:
        advised = departures[method].groupby(trial).idxmax()
        found["gain %", method] = 100 * departures["mean"][advised].sum() / levels["mean"][advised].sum()
        errors = (departures["mean"] - departures[method]) ** 2
        found["foretold %", method] = 100 * (1 - errors.groupby(trial).mean().sum() / total)
    return found


def new_farms(folder: Path) -> float:
    """The percent of a blanket forecast's error that soil tests and places remove, on each fifth of the lime farms."""
    plots = pd.read_csv(folder / "lime.beans.csv")
    farms = pd.read_csv(folder / "lime.beans.sites.csv").sample(frac=1, random_state=1)
    plots["treatment"] = plots["lime"].map("lime {:g}".format)
    scored = []
    for fifth in range(5):
        is_held = plots["site"].isin(farms["site"][fifth::5])
        with tempfile.TemporaryDirectory() as scratch:
            archive = Archive(Path(scratch, "archive.db"))
            archive.import_files(plots[~is_held].drop(columns="treatment"), experiment="lime", factor="lime")
            archive.import_files(farms, kind="sites")
            found = archive.forecast(sites=farms[fifth::5])["forecasts"]
        blanket = plots[~is_held].groupby("treatment")["yield"].mean().rename("blanket")
        scored.append(plots[is_held].merge(found[["site", "treatment", "gain"]]).join(blanket, on="treatment"))
    rows = pd.concat(scored).set_index("site")[["yield", "gain", "blanket"]]
    departures = rows - rows.groupby("site").transform("mean")
    errors = (departures.sub(departures["yield"], axis=0) ** 2).sum()
    return 100 * (1 - errors["gain"] / errors["blanket"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    found = {}
    for name, (results, sites) in SERIES.items():
        with tempfile.TemporaryDirectory() as scratch:
            archive = Archive(Path(scratch, "archive.db"))
            archive.import_files(folder / results)
            if sites:
                archive.import_files(folder / sites, kind="sites")
            found[name] = scores(foretold(archive, Path(scratch)))
    table = pd.DataFrame(found).T[["gain %", "foretold %"]]
    table.loc["Mean"] = table.mean()
    print(table.round(1).to_string())
    print(f"On new farms with lime, {new_farms(folder):.0f}% of a blanket forecast's error is removed.")


if __name__ == "__main__":
    main()
