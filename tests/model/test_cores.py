"""Work that is shared among processes gives what it gives in one."""

import multiprocessing
import os
import pickle
import subprocess
import sys

import pytest

from recdom_db import Archive, RecdomError
from recdom_db.demo.simulations import simulated_rates
from recdom_db.model import cores
from recdom_db.model.refusals import TooLittleData, Why


@pytest.fixture(params=[each for each in ("fork", "spawn") if each in multiprocessing.get_all_start_methods()])
def sharing(request, monkeypatch):
    """Returns a function that shares all work from then on, and a list that grows with each sharing."""
    usual = multiprocessing.get_start_method(allow_none=True)
    multiprocessing.set_start_method(request.param, force=True)
    token = cores.allowed.set(1)
    times = []
    helpers = cores._helpers
    monkeypatch.setattr(cores, "LEAST_SECONDS", 0)
    monkeypatch.setattr(cores, "_LEAST_SECONDS_UNFORKED", 0)
    monkeypatch.setattr(cores, "_helpers", lambda tasks: times.append(len(tasks)) or helpers(tasks))
    yield lambda: cores.allowed.set(2), times
    cores.allowed.reset(token)
    multiprocessing.set_start_method(usual, force=True)


def test_a_review_of_varieties_is_the_same_from_several_processes(archive, simulate, tmp_path, sharing):
    plots = simulate(sites=9, seasons=4)
    plots = plots[(plots["season"] != plots["season"].max()) | (plots["site"] == plots["site"].min())]
    others = {name: plots["yield"] ** power for power, name in enumerate(("height", "protein", "oil"), 2)}
    archive.import_files(plots.assign(**others), experiment="e")
    archive.report("e", output=tmp_path / "review.html")
    alone = (tmp_path / "review.html").read_text(encoding="utf-8")
    share, times = sharing
    assert not times
    share()
    archive.report("e", output=tmp_path / "review.html")
    assert len(times) >= 4 and (tmp_path / "review.html").read_text(encoding="utf-8") == alone


def test_so_is_one_of_rates_with_maps_in_french(archive, tmp_path, sharing):
    plots, soils, grid = simulated_rates()
    archive.import_files(plots, experiment="e", factor="P")
    archive.import_files(soils, kind="sites")
    asked = {"output": tmp_path / "review.html", "sites": grid, "language": "fr", "price": 200, "unit_cost": "P=1"}
    archive.report(**asked)
    alone = asked["output"].read_text(encoding="utf-8")
    share, times = sharing
    share()
    archive.report(**asked)
    assert len(times) >= 2 and asked["output"].read_text(encoding="utf-8") == alone


def test_an_import_stores_and_finds_the_same_while_another_process_fits(
    either, location, simulate, dump, tmp_path, sharing
):
    plots = simulate()
    plots.loc[7, "yield"] *= 10
    alone = Archive(tmp_path / "alone.db").import_files(plots, experiment="e")
    share, times = sharing
    share()
    shared = either.import_files(plots, experiment="e")
    assert times == [1] and dump(location) == dump(tmp_path / "alone.db")
    assert len(alone["findings"]) and shared["findings"].equals(alone["findings"])


def test_resampling_gives_the_same_on_any_number_of_cores(archive, simulate, sharing):
    archive.import_files(simulate(seasons=1, domains=1), experiment="e")
    alone = archive.cluster(method="ward", k=3, resamples=90)["support"]
    share, times = sharing
    share()
    assert archive.cluster(method="ward", k=3, resamples=90)["support"].equals(alone)
    assert times and alone["support"].between(0, 1, "neither").any()


def test_a_helper_that_the_system_ends_is_a_lack_of_memory(sharing):
    sharing[0]()
    with pytest.raises(MemoryError):
        cores.each_of(eval, ["0", "__import__('os')._exit(9)", "0"], "")


def test_a_refusal_keeps_its_facts_between_processes():
    crossed = pickle.loads(pickle.dumps(TooLittleData(Why.NO_ADVICE, sites=2)))
    assert isinstance(crossed, TooLittleData) and isinstance(crossed, RecdomError)
    assert crossed.why is Why.NO_ADVICE and crossed.facts == {"sites": 2}


@pytest.mark.skipif(os.name != "posix", reason="it relies on helpers that share their parent's pipe")
def test_the_helpers_of_a_killed_command_end_too():
    wait = "print(flush=True) or __import__('time').sleep(600)"
    script = (
        "from recdom_db.model import cores; cores.allowed.set(2); "
        "cores.LEAST_SECONDS = cores._LEAST_SECONDS_UNFORKED = 0; "
        f"cores.each_of(eval, ['0', {wait!r}, {wait!r}], '')"
    )
    process = subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE)
    assert process.stdout.readline() and process.stdout.readline()
    process.kill()
    process.communicate(timeout=60)  # The pipe closes only when no helper has it.
