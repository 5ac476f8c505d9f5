"""Times every command, through the command line and through Python, on simulated inputs.

python benchmarks/speed.py [INPUT ...] [--postgresql URL] [--through cli|python] [--only COMMAND ...]

The URL is that of a server on which databases may be created. Each figure is one run, in seconds, with the peak
memory of the command line in MB. Unix only.
"""

import argparse
import inspect
import secrets
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pandas as pd
from sqlalchemy import make_url
from trials import Scenario, simulate

from recdom_db import Archive
from recdom_db.demo import build_demo
from recdom_db.model.messages import command
from recdom_db.output.files import frames_of

# A child starts with its parent's peak memory, so each command is started by a parent that has next to none.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(f"{time.perf_counter() - start:.1f} ({resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024})")
"""


def series(seasons: int, sites: int, treatments: int, **rest: object) -> Scenario:
    fixed = {"sites": (sites, sites), "treatments": (treatments,), "blocks": (2,), "domains": (3, 3), "lasting": True}
    return Scenario(seasons, **(fixed | rest))


INPUTS = {
    "small": series(3, 12, 8),
    "workbook": series(5, 100, 40),
    "lattices": series(10, 60, 50, design="lattice"),
    "split": series(10, 100, 12, design="split plot", blocks=(3,)),
    "traits": series(5, 60, 30, traits=25),
    "lost": series(10, 100, 30, lost=0.15, absent=0.2),
    "farms": series(1, 10_000, 6),
    "entries": series(3, 12, 2500),
    "entries25k": series(3, 12, 25_000),
    "million": series(50, 200, 50, lost=0.002),
    "farms100k": series(1, 100_000, 6),
}


def plan(name: str, folder: Path) -> list[tuple[str, list[object], dict[str, object]]]:
    """Commands with their arguments and options, in an order in which each can run."""
    split = INPUTS[name].design == "split plot"
    design = {"factor": ["N", "variety"], "whole_plot": "N"} if split else {}
    first, second = ("N 0 / V0", "N 0 / V1") if split else ("T0", "T1")
    plots = folder / ("plots.xlsx" if name == "workbook" else "plots.csv")
    analyses = [
        "list",
        "show",
        "check",
        "anova",
        "means",
        "contrasts",
        "distances",
        "cluster",
        "compare",
        "validate",
        "track",
        "forecast",
        "recommend",
        "rank",
        "interaction",
        *["network"] * (INPUTS[name].seasons > 1),
        *["trend"] * (INPUTS[name].seasons > 3),
    ]
    return [
        ("import", [plots], {"experiment": "e", **design}),
        ("import", [folder / "sites.csv"], {"kind": "sites"}),
        *((each, ["e"] * (each != "list"), {}) for each in analyses),
        ("assign", ["e"], {"sites": folder / "sites.csv"}),
        ("figure", ["e"], {"output": folder / "figure.png"}),
        ("report", ["e"], {"output": folder / "review.pdf"}),
        ("report", ["e"], {"output": folder / "brief.pdf", "brief": True}),
        ("export", ["e"], {"output": folder / f"export{plots.suffix}", "force": True}),
        ("template", [], {"output": folder / "template.xlsx", "force": True}),
        ("cluster", ["e"], {"season": "1900", "save": "first"}),
        ("saved", [], {}),
        ("import", [folder / "next.csv"], {"experiment": "e", **design}),
        ("exclude", ["e"], {"site": "S1", "reason": "flood"}),
        ("include", ["e"], {"site": "S1"}),
        ("rename", ["site", "S1", "First"], {}),
        ("merge", ["site", "spare", "S2"], {}),
        ("mark", ["e", first], {"check": True}),
        ("define", ["e", "pair"], {"contrast": f'"{second}" - "{first}"'}),
        ("costs", ["e"], {"price": 0.2}),
        ("history", [], {}),
        ("undo", [], {}),
        ("backup", [folder / "backup.db"], {}),
        ("copy", [folder / "copy.db"], {}),
        ("demo", [folder / "demo"], {}),
    ]


def write_inputs(name: str, folder: Path, seed: int) -> int:
    plots = simulate(INPUTS[name], seed)
    sites = plots.drop_duplicates("site")
    sites = pd.concat([sites[["site"]].assign(rain=600 + 300 * sites["domain"]), pd.DataFrame({"site": ["spare"]})])
    sites.to_csv(folder / "sites.csv", index=False)
    plots = plots.drop(columns="domain")
    plots[plots["season"] == 1900].assign(season=1899).to_csv(folder / "next.csv", index=False)
    plots.to_excel(folder / "plots.xlsx", index=False) if name == "workbook" else plots.to_csv(
        folder / "plots.csv", index=False
    )
    return len(plots)


def through_cli(location: str, name: str, arguments: list[object], options: dict[str, object]) -> str:
    words = shlex.split(command(name, *arguments, **options, db=location))[1:]
    launched = [sys.executable, "-S", "-c", LAUNCHER, str(Path(sys.executable).with_name("recdom")), *words]
    done = subprocess.run(launched, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"recdom {shlex.join(words)}: {done.stderr}")
    return done.stdout.strip()


def through_python(location: str, name: str, arguments: list[object], options: dict[str, object]) -> str:
    """With every table built that JSON would have."""
    method = build_demo if name == "demo" else getattr(Archive(location), {"import": "import_files"}.get(name, name))
    start = time.perf_counter()
    returned = method(*arguments, **options)
    frames_of(getattr(returned, "result", returned), None)
    return f"{time.perf_counter() - start:.2f}"


@contextmanager
def new_database(server: str) -> Iterator[str]:
    import psycopg

    name = f"recdom_benchmark_{secrets.token_hex(4)}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield make_url(server).set(database=name).render_as_string(hide_password=False)
        finally:
            connection.execute(f"DROP DATABASE {name}")


def measure(name: str, through: str, server: str | None, only: list[str], seed: int) -> dict[str, str]:
    run, found = through_cli if through == "cli" else through_python, {}
    with (
        tempfile.TemporaryDirectory() as scratch,
        new_database(server) if server else nullcontext(f"{scratch}/archive.db") as location,
    ):
        found["plots"] = f"{write_inputs(name, Path(scratch), seed):,}"
        for step, arguments, options in plan(name, Path(scratch)):
            label = {"sites.csv": "import, sites", "next.csv": "import, a season more"}.get(
                getattr(arguments[0], "name", "") if arguments else "", step
            )
            label += " --save" * ("save" in options) + " --brief" * ("brief" in options)
            unwanted = (
                (only and step not in (*only, "import"))
                or (step == "demo" and name != "small")
                or (step == "backup" and server)
            )
            if not unwanted:
                found[label] = run(location, step, arguments, options)
                print(name, through, label, found[label], file=sys.stderr)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(
        description=inspect.cleandoc(__doc__), formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("inputs", nargs="*", metavar="INPUT", help=", ".join(INPUTS))
    parser.add_argument("--postgresql", metavar="URL")
    parser.add_argument("--through", choices=["cli", "python"])
    parser.add_argument("--only", nargs="+", default=[], metavar="COMMAND")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    ways = [given.through] if given.through else ["cli", "python"]
    columns = {
        f"{name}, {way}": measure(name, way, given.postgresql, given.only, given.seed)
        for name in given.inputs or INPUTS
        for way in ways
    }
    print(f"| | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for label in dict.fromkeys(label for column in columns.values() for label in column):
        print(f"| {label} | {' | '.join(column.get(label, '') for column in columns.values())} |")


if __name__ == "__main__":
    main()
