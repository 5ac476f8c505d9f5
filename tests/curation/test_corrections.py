"""The data check, exclusions, renaming, merging and undo."""

import shlex

import pandas as pd
import pytest

from recdom_db import Archive, RecdomError


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("means-copied", "copied means"),
        ("one-block", "no error"),
        ("other-unit", "other unit"),
        ("slipped-decimal", "outlier"),
        ("trial-lost", "no data"),
        ("two-spellings", "similar names"),
    ],
)
def test_suspect_data_is_named_and_the_other_sites_go_on(archive, samples, name, kind):
    imported = archive.import_files(samples / f"flag-{name}.csv")
    assert f"{kind} at 007" in imported.sentences[1]
    assert kind in set(archive.check()["findings"].query("site == '007'")["kind"])
    assert archive.validate(groups="all")["sites"].query("site != '007'")["p"].notna().all()


def test_sound_data_gives_no_findings(archive, simulate, write):
    archive.import_files(write(simulate(seasons=10, sites=30, blocks=3)))
    assert archive.check()["findings"].empty


def test_a_region_in_other_units_is_named_by_its_attribute(archive, simulate, write):
    plots = simulate(seasons=1, sites=12)
    north = plots["site"] < "S006"
    archive.import_files(
        write(
            plots.assign(
                region=north.map({True: "north", False: "south"}), **{"yield": plots["yield"] * (1 + 1.2 * north)}
            )
        )
    )
    (finding,) = archive.check()["findings"].itertuples()
    assert finding.kind == "two scales" and "region north" in finding.message


def test_an_outliers_command_excludes_that_plot_and_the_stored_anova_follows(either, samples, clean, write, tmp_path):
    either.import_files(samples / "flag-slipped-decimal.csv", experiment="e")
    finding = either.check()["findings"].iloc[0]
    assert "would be 5.22" in finding["message"]
    words = shlex.split(finding["command"])
    either.exclude(words[2], **{flag[2:]: value for flag, value in zip(words[3::2], words[4::2], strict=True)})
    without = Archive(tmp_path / "without.db")
    without.import_files(write(clean.drop(index=27)))
    pd.testing.assert_frame_equal(either.anova(table="trials")["trials"], without.anova()["trials"])
    assert any("Excluded (outlier): plot" in note for note in either.cluster().left_out)
    assert 52.2 in set(either.show(site="007")["plots"]["yield"])
    either.include(site="007")
    assert either.anova(table="trials")["trials"]["ems"].max() > 100


def test_a_treatment_that_is_excluded_everywhere_is_so_in_later_trials_too(either, clean, write):
    either.import_files(write(clean))
    either.exclude(reason="wrong seed", treatment="H-513")
    either.import_files(write(clean.assign(year="2022")))
    assert set(either.anova(table="trials")["trials"]["treatments"]) == {3}


def test_an_excluded_trial_is_listed_as_such(either, samples):
    either.import_files(samples / "clean.csv")
    either.exclude(reason="flood", site="NA")
    assert either.anova(table="trials")["trials"].set_index("site")["design"]["NA"] == "excluded"
    assert "NA" not in set(either.cluster()["membership"]["site"])


def test_an_exclusion_needs_a_reason_and_a_target_that_exists(archive, samples):
    archive.import_files(samples / "clean.csv")
    for options, message in [
        ({"site": "007"}, "--reason"),
        ({"reason": "x"}, "Say what"),
        ({"reason": "x", "plot": "1"}, "5 match"),
        ({"reason": "x", "site": "007", "plot": "99"}, 'no plot "99"'),
    ]:
        with pytest.raises(RecdomError, match=message):
            archive.exclude(**options)


def test_a_merged_spelling_is_refitted_and_followed_by_later_imports(either, samples):
    either.import_files(samples / "flag-two-spellings.csv", experiment="e")
    either.merge("treatment", "DK8031", "DK 8031")
    assert set(either.anova(table="trials")["trials"]["treatments"]) == {4}
    for name in ("flag-two-spellings.csv", "clean.csv"):
        assert "nothing changed" in either.import_files(samples / name, experiment="e").sentences[0]


def test_sites_merge_across_seasons_but_never_within_one(either, clean, write):
    either.import_files(write(pd.concat([clean, clean.assign(year="2022").replace({"Nariño": "Narino"})])))
    with pytest.raises(RecdomError, match="each have a trial"):
        either.merge("site", "1.10", "1.1")
    with pytest.raises(RecdomError, match="side by side"):
        either.merge("treatment", "Local", "H-513")
    either.merge("site", "Narino", "Nariño")
    assert either.list()["sites"].set_index("site")["trials"]["Nariño"] == 2


def test_a_renamed_site_keeps_its_old_name_as_an_alias(either, clean, write):
    either.import_files(write(clean))
    either.rename("site", "NA", "North Acre")
    either.import_files(write(clean.assign(year="2022")))
    assert either.list()["sites"].set_index("site")["trials"]["North Acre"] == 2
    with pytest.raises(RecdomError, match="recdom aliases --drop NA"):
        either.rename("site", "007", "NA")


def test_undo_walks_back_through_every_kind_of_change(either, location, clean, samples, write, dump):
    changes = [
        lambda: either.import_files(samples / "flag-two-spellings.csv", experiment="e"),
        lambda: either.costs(price=2, cost=["Local=0", "DK8031=3"]),
        lambda: either.merge("treatment", "DK8031", "DK 8031"),
        lambda: either.import_files(
            write(clean.assign(year="2022", soil="clay").replace({"NA": "N.A."})), experiment="e"
        ),
        lambda: either.cluster(save="first"),
        lambda: either.merge("site", "N.A.", "NA"),
        lambda: either.exclude(reason="goats", site="007", season="2021", block="2"),
        lambda: either.import_files(write(clean.assign(block="B" + clean["block"])), experiment="e", replace=True),
        lambda: either.import_files(
            write(clean.assign(year="2022", **{"yield": clean.index})), experiment="e", replace=True
        ),
        lambda: either.rename("site", "007", "Bond"),
        lambda: either.rename("site", "Bond", "007"),
        lambda: either.rename("domain", "A", "wet", saved="first"),
        lambda: either.track(save="first"),
        lambda: either.mark("e", "Local", check=True),
        lambda: either.define("e", "twice", formula="2 * yield"),
        lambda: either.costs(clear=True, price=3),
    ]
    states = []
    for change in changes:
        change()
        states.append(dump(location))
    for state in reversed(states):
        assert dump(location) == state
        either.undo()
    assert not any(dump(location).values())
    assert either.history()["changes"]["undone"].notna().sum() == len(changes)
    with pytest.raises(RecdomError, match="no change to undo"):
        either.undo()
