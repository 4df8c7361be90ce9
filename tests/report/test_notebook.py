"""Runs, games and reports as a notebook shows them."""

import pytest

import simulator
from simulator import BadInputError
from tests.report.browser import opened
from tests.report.runs import BOT_NAMES


def test_pages_work_in_their_frames_and_leave_the_notebook_alone(tmp_path, browser, trading):
    run = simulator.open_run(trading)
    assert (run.game(1).turns, run.game(1).view(5).turn) == (48, 5)
    cells = "".join(shown._repr_html_() for shown in (run.game(1), run.report()))
    (path := tmp_path / "notebook.html").write_text(f"<meta charset=utf-8><h1>Mine</h1>{cells}")
    with opened(browser, path) as page:
        replay, report = (page.frame_locator("iframe").nth(n) for n in range(2))
        buttons = replay.locator(".buttons")
        assert buttons.evaluate("own => own.getBoundingClientRect().bottom <= innerHeight")
        replay.locator("[data-action=first]").click()
        assert replay.locator(".events h3 span").first.inner_text() == "The deal"
        report.locator("nav a", has_text="Appendix").click()
        assert report.locator("h1").inner_text() == "run"
        assert page.evaluate("[typeof start, document.styleSheets.length]") == ["undefined", 0]


def test_a_page_is_saved_only_when_asked_and_never_over_other_files(tmp_path, trading):
    run = simulator.open_run(trading)
    page = run.replay(1, tmp_path / "game.html")
    assert (tmp_path / "game.html").read_text("utf-8") == page.html
    assert run.report(str(tmp_path / "all.html")).html == (tmp_path / "all.html").read_text("utf-8")
    with pytest.raises(BadInputError, match=r"not an \.html file"):
        page.save(trading / "run.json")


def test_a_run_shows_its_leaderboard_or_its_balance(tmp_path, hostile):
    shown = simulator.open_run(hostile)._repr_html_()
    assert "first_seat_result" in shown and "&lt;img" in shown
    assert not any(name in shown for name in BOT_NAMES)
    duel = simulator.run(
        bots=["greedy", "random"], games=20, workers=0, out=tmp_path, progress=False
    )
    assert ">elo</th>" in duel._repr_html_()
