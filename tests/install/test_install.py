"""The product as a user gets it: built, installed in a clean environment, and run elsewhere."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from uv import find_uv_bin

from simulator import __version__

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
SOURCES = [
    "simulator",
    "strategies",
    "house_rules",
    "configs",
    "pyproject.toml",
    "README.md",
    "LICENSE",
]
CLEAN = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "VIRTUAL_ENV")}


def call(*command, cwd, env=CLEAN):
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    return done.stdout


def uv(*arguments, cwd, env=CLEAN):
    """From uv's cache if it has everything, which also works with no network."""
    try:
        return call(find_uv_bin(), "--offline", *arguments, cwd=cwd, env=env)
    except AssertionError:
        return call(find_uv_bin(), *arguments, cwd=cwd, env=env)


def install(requirement, environment):
    uv("venv", "--python", sys.executable, environment, cwd=environment.parent)
    uv("pip", "install", "--python", environment, requirement, cwd=environment.parent)
    return environment


def installed_files(environment):
    (package,) = environment.glob("lib/*/site-packages/simulator")
    files = (path for path in package.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(package).as_posix() for path in files if path.is_file()}


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout")
    for name in [*SOURCES, ".gitignore"]:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    return folder


@pytest.fixture(scope="module")
def wheel(checkout, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    uv("build", "--out-dir", folder, cwd=checkout)  # by way of the source distribution
    return next(folder.glob("*.whl"))


@pytest.fixture
def elsewhere(tmp_path):
    """A folder whose own packages are named like ours, and must never be imported."""
    folder = tmp_path / "my études [1]"
    for name in ("simulator/__init__.py", "strategies/__init__.py", "strategies/greedy.py"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("raise SystemExit('the wrong package was imported')")
    return folder


def test_the_wheel_works_from_any_folder(wheel, tmp_path, elsewhere):
    environment = install(wheel, tmp_path / "environment")

    def schokoly(*arguments):
        return call(environment / "bin" / "schokoly", *arguments, cwd=elsewhere)

    assert "py.typed" in installed_files(environment)
    assert __version__ in schokoly("--version")
    schokoly("init")
    assert "calm_finish" in schokoly("rules")
    schokoly("bots", "new", "strategies/mine")
    bots = ("--bot", "strategies/mine.py", "--bot", "greedy")
    played = schokoly("run", *bots, "--games", "8", "--workers", "1", "--format", "json")
    rows = {row["bot"]: (row["games"], row["forfeits"]) for row in json.loads(played)}
    assert rows == {"mine": (8, 0), "greedy": (8, 0)}
    swept = schokoly("sweep", "configs/handicap.toml", "--games=20", "--workers=0", "--out=swept")
    assert "First seat +2 points" in swept
    schokoly("report", "swept")
    assert "<html" in (elsewhere / "swept" / "report.html").read_text(encoding="utf-8")


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_git_url_installs_the_same_files(checkout, wheel, tmp_path, elsewhere):
    repository = shutil.copytree(checkout, tmp_path / "repository", ignore=lambda *_: [".venv"])
    author = ("-c", "user.name=test", "-c", "user.email=test@localhost")
    for command in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Test"]):
        call("git", *command, cwd=repository)
    environment = install(f"git+{repository.as_uri()}", tmp_path / "environment")
    packed = {name.removeprefix("simulator/") for name in zipfile.ZipFile(wheel).namelist()}
    assert installed_files(environment) == {name for name in packed if ".dist-info/" not in name}
    call(environment / "bin" / "schokoly", "init", "examples", cwd=elsewhere)
    assert (elsewhere / "examples" / "quickstart.toml").exists()


def test_uv_runs_it_in_the_checkout(checkout, tmp_path):
    uv("sync", "--python", sys.executable, cwd=checkout)
    run = ("run", "configs/quickstart.toml", "--games=6", "--workers=1", "--format=json")
    played = call(find_uv_bin(), "run", "schokoly", *run, "--out", tmp_path / "run", cwd=checkout)
    assert [row["games"] for row in json.loads(played)] == [4, 4, 4]
