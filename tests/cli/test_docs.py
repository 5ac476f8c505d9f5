"""The manual's commands run as written, and it leaves none out."""

import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

from recdom_db import Archive
from recdom_db.cli.commands import application
from recdom_db.demo import demo_archive
from recdom_db.demo.simulations import simulated_programme, simulated_rates

ROOT = Path(__file__).parent.parent.parent
COMMANDS = get_command(application()).commands
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text_of(name):
    return (ROOT / name).read_text(encoding="utf-8")


def typed(name, on_the_demo=False):
    lines = re.findall(r"^\$ recdom (.*)$", text_of(name), re.MULTILINE)
    return [shlex.split(line) for line in lines if on_the_demo or " simulated-" not in line]


def run_python_of(name):
    (code,) = re.findall(r"```python\n(.*?)```", text_of(name), re.DOTALL)
    exec(code, {})


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_is_in_the_docs_and_in_python(name):
    assert re.search(f"`recdom {name}[ `]", text_of("docs/commands.md"))
    assert name == "demo" or hasattr(Archive, {"import": "import_files"}.get(name, name))


def test_the_docs_name_only_options_and_pages_that_exist():
    options = [option for command in COMMANDS.values() for option in command.params]
    flags = {flag for option in options for flag in (*option.opts, *option.secondary_opts)} | {"--help"}
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        if page.name != "measurements.md":
            assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text)) <= flags, page.name
        for target in re.findall(r"\]\(([^)#]+)", text):
            assert (page.parent / target).exists(), target


def test_ci_runs_the_readmes_commands_as_they_are_written():
    commands = re.findall(r"^```sh\n(.*)\n```", text_of("README.md"), re.MULTILINE)
    assert len(commands) == 2 and set(commands) <= set(text_of(".ci/run").splitlines())


def test_the_docs_commands_have_no_quotes_that_cmd_would_miss():
    for page in PAGES:
        for line in re.findall(r"^\$ recdom .*$", page.read_text(encoding="utf-8"), re.MULTILINE):
            assert "'" not in re.sub('"[^"]*"', "", line), line


def test_the_readme(recdom, write, tmp_path, monkeypatch, capsys):
    plots = simulated_programme()[0]
    write(plots.assign(variety=plots["variety"] + plots.pop("N").astype(str)))
    shown = {words[0]: recdom(*words).stdout for words in typed("README.md")}
    assert "Splitting pays" in shown["track"] and (tmp_path / "review.pdf").exists()
    monkeypatch.chdir(tmp_path)
    run_python_of("README.md")
    assert "make 3 domains" in capsys.readouterr().out


def test_the_tutorial(recdom, write, tmp_path, monkeypatch, capsys):
    plots, sites = simulated_programme()
    for frame, name in ((plots, "trials.csv"), (sites, "sites.csv"), (simulated_programme(2)[1].head(), "farms.csv")):
        write(frame, name)
    shown = {words[0]: recdom(*words).stdout for words in typed("docs/tutorial.md")}
    assert "Placed 5 of 5 sites" in shown["assign"] and "0 sites moved" in shown["track"]
    for name, output in shown.items():
        assert all(len(line) <= 80 or line.startswith("  recdom") for line in output.splitlines()), name
    monkeypatch.chdir(tmp_path)
    run_python_of("docs/python.md")
    assert "--k is 0" in capsys.readouterr().out


def test_the_fertiliser_tutorial_and_its_figures(recdom, write):
    for frame, name in zip(simulated_rates(), ("plots.csv", "soils.csv", "grid.csv"), strict=True):
        write(frame, name)
    shown = " ".join(" ".join(recdom(*words).stdout.split()) for words in typed("docs/fertiliser.md"))
    quoted = " ".join(re.findall(r"^> (.*)$", text_of("docs/fertiliser.md"), re.MULTILINE))
    assert all(words in shown for words in (quoted, "17.5 in money", "0.56 at <7", "0.13 at ≥11", "488 1,472"))


def test_the_examples_of_the_methods(recdom, tmp_path):
    demo_archive(tmp_path)
    examples = [*typed("docs/domains.md", True), *typed("docs/seasons.md", True)]
    shown = " ".join(" ".join(recdom(*words).stdout.split()) for words in examples)
    assert all(words in shown for words in ("90,511 3.38", "16 28.5 11 0.017 0.188", "C 0.98", "yes 70"))


@pytest.mark.parametrize("page", ["forecast", "advice", "money", "trials", "designs", "varieties"])
def test_the_decimals_in_a_worked_example_are_those_that_its_command_prints(recdom, tmp_path, page):
    demo_archive(tmp_path)
    examples = re.findall(r"```console\n((?:\$ .* simulated-.*\n)+)```\n\n((?:.+\n)+)", text_of(f"docs/{page}.md"))
    worked_out_in_the_text = {"0.307", "0.076", "1.2", "0.01"}
    assert examples
    for commands, text in examples:
        shown = " ".join(recdom(*shlex.split(line)[2:]).stdout for line in commands.splitlines())
        assert set(re.findall(r"\d+\.\d+", text)) - worked_out_in_the_text <= set(re.findall(r"\d+\.\d+", shown))


def test_the_page_on_money(recdom, write, tmp_path):
    write(simulated_programme()[0])
    shown = " ".join(" ".join(recdom(*words).stdout.split()) for words in typed("docs/money.md"))
    assert all(words in shown for words in ("price ratio", "was not stored", "have variety=Local and cost at most 100"))
    assert (tmp_path / "curves.png").exists()


def test_the_page_on_varieties(recdom, write, simulate, tmp_path):
    plots = simulate(sites=9).replace({"treatment": {"T5": "Standard"}})
    zones = plots["site"].str[-1].astype(int) % 3
    write(
        plots.assign(rust=plots["yield"] / 2, protein=20 - plots["yield"], zone="zone " + zones.astype(str)),
        "varieties.csv",
    )
    shown = [recdom(*words).stdout for words in typed("docs/varieties.md")]
    assert all(len(line) <= 80 for output in shown for line in output.splitlines())
    assert "against Standard" in shown[3] and "No room" not in "".join(shown) and (tmp_path / "list.xlsx").exists()


def test_the_demo_and_the_commands_that_it_suggests(recdom, tmp_path):
    shown = recdom("demo", ".").stdout
    assert all(words in shown for words in ("simulated data", "Splitting pays", "economic choice", "A key"))
    assert len(list(tmp_path.glob("*.pdf"))) == 10
    suggested = re.findall(r"^  recdom (.*)$", shown, re.MULTILINE)
    assert len(suggested) == 8
    for line in suggested:
        assert recdom(*shlex.split(line)).stdout
    assert "already exists" in recdom("demo", ".", refused=True).stderr
