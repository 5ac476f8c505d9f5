"""No two statements on page one contradict each other, whatever the archive."""

import re
from html import unescape

import numpy as np
import pandas as pd
import pytest


def random_series(seed):
    """From one site to thirty, and from no effect at all to large lasting ones; some with costs, some barely sown."""
    rng = np.random.default_rng(seed)
    seasons, sites, treatments = rng.choice([1, 1, 2, 4]), rng.choice([1, 2, 4, 12, 30]), rng.choice([2, 3, 6])
    season, site, treatment, block = np.indices((seasons, sites, treatments, 2)).reshape(4, -1)
    main, lasting, passing = rng.choice([0, 0.15, 0.8], 3)
    values = (
        6
        + rng.normal(0, main, treatments)[treatment]
        + rng.normal(0, lasting, (2, treatments))[site % 2, treatment]
        + rng.normal(0, passing, (seasons, sites, treatments))[season, site, treatment]
        + rng.normal(0, 0.3, len(site))
    )
    names = site + (rng.random() < 0.25) * season * sites
    plots = pd.DataFrame({"site": [f"S{each}" for each in names], "season": 2020 + season, "block": block + 1})
    plots = plots.assign(treatment=[f"T{each}" for each in treatment], **{"yield": values.round(2)})
    replicated = rng.choice([0, 2, sites, sites])
    options = {"check": "T0"} if rng.random() < 0.6 else {}
    if rng.random() < 0.4:
        options |= {"price": 100, "cost": [f"T{each}={10 * each}" for each in range(treatments)]}
    elif rng.random() < 0.3:
        options["less_is_better"] = True
    return plots[(block == 0) | (site < replicated)], options


def contradictions(text, plots):
    def says(pattern):
        return bool(re.search(pattern, text))

    is_blanket, is_divided = says(r"(Use|Keep) \w+ everywhere"), says(r"in domain \w|Give each of")
    trials = plots.groupby(["site", "season"])["block"].nunique()
    interval = re.search(r"95% interval (\S+) to (\S+)\)", text)
    spans_zero = interval and np.prod([float(each.replace("−", "-")) for each in interval.groups()]) < 0
    rests_on = re.search(r"rests on (\d+) trials?", text)
    faults = {
        "one advice, and a split": is_blanket and says("Splitting pays|each with its own advice|Yes. The differences"),
        "several advices, and one domain": is_divided and says("best given the same advice|Not enough for the advice"),
        "no advice, and advice": says("too little data for advice") == (is_blanket or is_divided),
        "confirmed, and not": says("Yes. The differences") and says("not confirmed|not yet confirmed|provisional"),
        "no change, and a gain": says(r"Keep \w+ everywhere") and says("is clear|chance that one farm"),
        "a change, and none": says(r"Use \w+ everywhere") and says("Nothing (else that may be advised )?is expected"),
        "clear, and may be nothing": spans_zero and says(r"gain over .{1,40} is clear\."),
        "unsure, and sure": interval and not spans_zero and says("No gain over") and "0" not in interval.groups(),
        "prices, and none": says("No costs are counted") and says("net benefit|loses money"),
        "a typical CV from a few": says("typical trial") and (trials > 1).mean() < 0.5,
        "one season repeats": plots["season"].nunique() == 1 and not says("One season cannot show it"),
        "the wrong count": rests_on and int(rests_on[1]) != len(trials),
    }
    return [name for name, is_there in faults.items() if is_there]


def page_one(archive, path, **options):
    archive.report("e", path, section="findings", **options)
    return " ".join(unescape(re.sub("<[^>]*>", " ", path.read_text(encoding="utf-8").partition("<body")[2])).split())


@pytest.mark.parametrize("seed", range(30))
def test_page_one_agrees_with_itself_and_with_the_data(archive, tmp_path, seed):
    plots, options = random_series(seed)
    archive.import_files(plots, experiment="e")
    text = page_one(archive, tmp_path / "review.html", **options)
    assert contradictions(text, plots) == [], text
