"""A suggested command gives its arguments back whole, in each shell."""

import shlex
import subprocess

import pytest

from recdom_db.model.messages import command, quoted

PLAIN = ["Local / N 0", "O'Brien's farm", "a,b; c", "R&D (north)", "50%", "<800", "Łódź", "@home", "*"]
LOOKED_INTO = ['6" pots', "$5 farm", "`ls`", "back\\slash\\", "wow!"]


@pytest.mark.parametrize("name", PLAIN + LOOKED_INTO)
def test_a_posix_shell_gives_the_name_back(name):
    assert shlex.split(command("show", "e", site=name)) == ["recdom", "show", "e", "--site", name]
    echoed = subprocess.run(["sh", "-c", f"printf %s {quoted(name)}"], capture_output=True, check=True)
    assert echoed.stdout.decode() == name


@pytest.mark.parametrize("name", PLAIN)
def test_an_ordinary_name_is_written_alike_for_every_system(name, monkeypatch):
    here = quoted(name)
    monkeypatch.setattr("sys.platform", "win32")
    assert quoted(name) == here and here in (name, f'"{name}"')


def test_on_windows_a_quote_is_doubled_and_so_is_a_last_backslash(monkeypatch):
    monkeypatch.setattr("sys.platform", "win32")
    assert [quoted('6" pots'), quoted("C:\\our trials\\")] == ['"6"" pots"', '"C:\\our trials\\\\"']
