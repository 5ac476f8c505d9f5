"""The Python interface: its help, the types that it takes, and what it gives back."""

import inspect
import pickle
import pydoc
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from typer.main import get_command

import recdom_db
from recdom_db import Archive, RecdomError, Result
from recdom_db.cli.commands import application
from recdom_db.demo.simulations import simulated_programme

SITES = [f"S{number:03d}" for number in range(9)]
ZONES = dict(zip(SITES, ["dry", "wet", "high"] * 3, strict=True))


@pytest.fixture
def loaded(archive, simulate):
    archive.import_files(simulate(seasons=3, sites=9), experiment="e")
    return archive


@pytest.mark.parametrize("name", [name for name in get_command(application()).commands if name != "demo"])
def test_help_names_and_explains_every_option_of_the_command_line(name):
    method = getattr(Archive, {"import": "import_files"}.get(name, name))
    shown = " ".join(pydoc.render_doc(method, renderer=pydoc.plaintext).split())
    parameters = inspect.signature(method).parameters
    for option in get_command(application()).commands[name].params:
        if option.name not in ("db", "format", "table", "output", "force"):
            assert parameters[option.name].annotation is not inspect.Parameter.empty
            assert f"{option.name} : " in shown
            assert option.help.removesuffix(" Repeatable.") in shown


def test_a_type_checker_sees_the_keywords(tmp_path):
    pytest.importorskip("mypy")
    script = tmp_path / "script.py"
    script.write_text(
        "from recdom_db import Archive\n"
        "Archive().cluster('e', k=3, season=[2020])['membership'].head()\n"
        "Archive().cluster('e', k='three')\n"
        "Archive().cluster('e', colour='red')\n"
    )
    root = Path(recdom_db.__file__).parent
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", "--follow-imports=silent", script],
        cwd=root.parent,
        capture_output=True,
        text=True,
    )
    assert "script.py:3: error" in checked.stdout
    assert "script.py:4: error" in checked.stdout
    assert "script.py:2:" not in checked.stdout
    assert (root / "py.typed").exists()


@pytest.mark.parametrize(
    "seasons",
    [
        lambda: (season for season in (2020, 2022)),
        lambda: range(2020, 2023, 2),
        lambda: {2022, 2020},
        lambda: np.array([2020.0, 2022.0]),
        lambda: pd.Series(["2020", "2022"]),
        lambda: pd.Index([2020, 2022]),
        lambda: {"2020": 1, "2022": 2}.keys(),
    ],
)
def test_any_iterable_serves_as_a_list(loaded, seasons):
    assert set(loaded.means(season=seasons())["means"]["season"]) == {"2020", "2022"}


def test_a_list_serves_for_several_files_or_treatments(archive, simulate):
    plots = simulate(seasons=2, sites=3)
    archive.import_files([own for _, own in plots.groupby("season")], experiment="e")
    archive.mark("e", ["T0", "T1"], check=True)
    shown = archive.show()
    assert len(shown["seasons"]) == 2
    assert list(shown["treatments"].query("check")["treatment"]) == ["T0", "T1"]


def test_pairs_can_be_a_dict(loaded):
    assert loaded.costs(cost={"T0": 5, "T1": 7.5})["treatments"]["cost"].head(2).tolist() == [5, 7.5]


@pytest.mark.parametrize(
    "groups",
    [
        ZONES,
        pd.Series(ZONES),
        {zone: [site for site in SITES if ZONES[site] == zone] for zone in ("dry", "wet", "high")},
        pd.DataFrame({"site": SITES, "domain": ZONES.values()}),
    ],
)
def test_groups_from_python_give_what_a_file_gives(loaded, write, groups):
    from_file = loaded.validate(groups=write(pd.DataFrame({"site": SITES, "domain": ZONES.values()}), "zones.csv"))
    pd.testing.assert_frame_equal(loaded.validate(groups=groups)["sites"], from_file["sites"])
    assert set(from_file["sites"]["domain"]) == {"dry", "wet", "high"}


def test_groups_from_python_can_be_saved_and_reported(loaded, tmp_path):
    loaded.track(groups=ZONES, save="zones")
    assert list(loaded.saved()["saved"]["domains"]) == ["dry, high, wet"]
    loaded.report("e", tmp_path / "review.html", groups=ZONES, section="methods")
    assert "The groups were given in Python" in (tmp_path / "review.html").read_text(encoding="utf-8")


def test_new_farms_can_be_a_frame(programme, write):
    farms = simulated_programme(seed=2)[1].head(6)
    pd.testing.assert_frame_equal(
        programme.assign(sites=farms)["assignments"], programme.assign(sites=write(farms, "farms.csv"))["assignments"]
    )


@pytest.mark.parametrize(
    ("method", "arguments", "options", "message"),
    [
        ("cluster", [], {"k": "3"}, "k is '3', but must be a whole number"),
        ("cluster", [], {"k": 2.5}, "must be a whole number"),
        ("cluster", [], {"k": True}, "must be a whole number"),
        ("cluster", [], {"reallocate": "no"}, "must be True or False"),
        ("cluster", [], {"season": [[2020]]}, "a list of them"),
        ("cluster", [], {"trait": ["yield"]}, "must be text or a number"),
        ("cluster", [pd.DataFrame()], {}, "experiment is <DataFrame>"),
        ("cluster", ["e", 3], {}, "too many positional"),
        ("validate", [], {"groups": 3}, "a DataFrame, or a dict"),
        ("costs", [], {"price": "high"}, "must be a number"),
        ("costs", [], {"price": float("nan")}, "must be at least 0"),
        ("import_files", [np.zeros((2, 2))], {}, "a file's path or a DataFrame"),
        ("rename", ["site", "S000"], {}, "missing a required argument"),
        ("rename", ["site", "S000", None], {}, "new is None"),
        ("report", ["e", 3], {}, "must be a file's path"),
    ],
)
def test_a_wrong_type_is_refused_by_name(loaded, method, arguments, options, message):
    with pytest.raises(RecdomError, match=message):
        getattr(loaded, method)(*arguments, **options)


def test_an_archive_needs_a_path():
    with pytest.raises(RecdomError, match="location is 3"):
        Archive(3)


def test_a_result_says_which_tables_it_has(loaded):
    result = loaded.cluster()
    assert isinstance(result, Result)
    assert "membership" in result
    assert "advice" not in result
    assert list(result) == list(result.tables)


@pytest.mark.parametrize("command", ["check", "anova", "cluster", "validate", "track", "recommend"])
def test_a_result_survives_pickling(loaded, command):
    loaded.exclude(reason="goats", site="S001", season=2020)
    result = getattr(loaded, command)()
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.sentences, copy.left_out, copy.settings) == (result.sentences, result.left_out, result.settings)
    assert "goats" in copy.left_out[0]
    for name in result:
        pd.testing.assert_frame_equal(copy[name], result[name])
        assert copy.table(name).caption == result.table(name).caption


def test_a_refusal_survives_pickling(archive, samples):
    with pytest.raises(RecdomError) as refusal:
        archive.import_files(samples / "refuse-infinite.csv")
    assert str(pickle.loads(pickle.dumps(refusal.value))) == str(refusal.value)


def test_a_result_shows_itself_in_a_notebook_with_users_text_as_text(archive, simulate):
    archive.import_files(simulate(seasons=1).replace({"S000": "<b>Hill</b>"}), experiment="e")
    page = archive.cluster()._repr_html_()
    assert "make 3 domains" in page
    assert "&lt;b&gt;Hill" in page
    assert "<b>Hill" not in page


def test_figure_returns_the_figure_and_need_write_no_file(archive, simulate, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    archive.import_files(simulate(seasons=1).replace({"S000": r"$\frac{$"}), experiment="e")
    figure = archive.figure(output=None)
    assert isinstance(figure, Figure)
    assert "S001" in [label.get_text() for label in figure.axes[0].get_yticklabels()]
    assert figure.result.sentences == ["Drew the dendrogram by the average method in 2020."]
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert not list(tmp_path.glob("*.png"))


def test_a_dict_of_groups_is_read_in_one_direction(loaded):
    result = loaded.validate("e", groups={"a": SITES[:4], "b": SITES[4]})
    grouped = result["sites"].dropna(subset="domain").drop_duplicates("site").set_index("site")["domain"]
    assert grouped.to_dict() == dict(zip(SITES[:5], "aaaab", strict=True))
    with pytest.raises(RecdomError, match='"S001" in more than one domain'):
        loaded.validate("e", groups={"a": SITES[:2], "b": SITES[1:]})


@pytest.mark.parametrize("keyword", ["site", "plot", "block", "treatment"])
def test_an_empty_list_excludes_nothing(loaded, keyword):
    with pytest.raises(RecdomError, match=f"{keyword} is empty"):
        loaded.exclude("e", reason="none", season=2020, **{keyword: []})
    assert len(loaded.history()["changes"]) == 1


def test_a_series_gives_names_and_values(loaded):
    by_series = loaded.costs("e", price=5, cost=pd.Series({"T1": 0, "T2": 100}))
    by_text = loaded.costs("e", clear=True, price=5, cost=["T1=0", "T2=100"])
    assert len(by_text.keys()) > 0
    for name, table in dict(by_series).items():
        pd.testing.assert_frame_equal(table, by_text[name])
