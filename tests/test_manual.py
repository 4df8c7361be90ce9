"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from simulator import api
from tests.commands import schokoly

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "results/README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks_of(page):
    return re.findall(r"```(\w+)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def run_small(line):
    words = shlex.split(line, comments=True)[1:]
    if words[0] in ("run", "sweep", "tune"):
        words += ["--workers", 0, "--games", 24, "--seed", 1, "--no-learn"]
    elif words[0] == "league":
        words += ["--workers", 0, "--games", 8]
    result = schokoly(*words)
    assert result.status == 0, f"{line}\n{result.err}"
    assert "forfeited" not in result.err
    return result.out


def test_the_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for language, code in blocks_of("docs/tutorial.md"):
        if file := re.match(r"# (\w+\.\w+)", code):
            with Path(file[1]).open("a") as text:
                text.write(code)
        elif language == "sh":
            assert all(run_small(line) for line in code.splitlines())
    report = Path("results/ideas/report.html").read_text("utf-8")
    assert all(idea in report for idea in ("head-start", "calm-end", "two-counts"))


def test_the_readme_lists_every_page():
    listed = (ROOT / "README.md").read_text("utf-8").partition("## Manual")[2]
    assert [page for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in listed] == []


def test_the_page_on_bots(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for language, code in blocks_of("docs/bots.md") + blocks_of("docs/compiled-bots.md"):
        if file := re.match(r"# (\w+\.py)\n", code):
            Path(file[1]).write_text(code)
        elif language == "python":
            exec(code, {})
            assert "min_contacts" in capsys.readouterr().out
        else:
            assert all(run_small(line) for line in code.splitlines())


def test_the_page_on_house_rules(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    for language, code in blocks_of("docs/house-rules.md"):
        if file := re.match(r"# (\w+\.\w+)\n", code):
            Path(file[1]).write_text(code)
        elif language == "python":
            exec(code, {})
        else:
            assert all(run_small(line) for line in code.splitlines())


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
@pytest.mark.parametrize("page", ["docs/leagues.md", "docs/programs.md"])
def test_a_page_of_commands(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ((_, commands),) = blocks_of(page)
    assert all(map(run_small, commands.splitlines()))


def test_a_model_fitted_to_records_beats_random_in_a_league(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (_, bot), *steps = blocks_of("docs/training.md")
    Path("imitator.py").write_text(bot)
    names = {}
    for _, code in steps:
        exec(code, names)
    best = names["league"].leaderboard().row(0, named=True)
    assert best["bot"] == "imitator" and best["result_low"] > 0.5 and best["forfeits"] == 0
    assert names["info"].keys() == {"scores"}


def test_the_page_on_experiments(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for language, code in blocks_of("docs/experiments.md"):
        if language == "csv":
            Path("playtests.csv").write_text(code)
        else:
            for line in code.splitlines():
                run_small(line)
    listed = run_small("schokoly runs")
    assert "Smaller hands" in listed and "thrifty, greedy" in listed and "human" in listed


def test_typing_in_a_deck(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (_, deck), (_, commands) = blocks_of("docs/rules.md")
    Path("box.csv").write_text(deck)
    shown, swept = map(run_small, commands.splitlines())
    assert "48 tiles" in shown and "expert" in swept


def test_the_readme(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = blocks_of("README.md")
    Path("idea.py").write_text(next(code for _, code in blocks if code.startswith("# idea.py")))
    shell = "".join(code for language, code in blocks if language == "sh")
    commands = re.findall(r"(?:^|&& \.venv/bin/)(schokoly .*)", shell, re.MULTILINE)
    assert len(commands) >= 5
    for command in commands:
        run_small(command)


def test_the_page_on_bots_names_every_compiled_function():
    page = "".join(path.read_text("utf-8") for path in ROOT.glob("docs/*bots.md"))
    functions = [name for name in api.__all__ if name.islower()]
    assert [name for name in functions if not re.search(rf"[`.]{name}\b", page)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    for link in re.findall(r"\]\(([^)]+)\)", page.read_text("utf-8")):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
            ], link
