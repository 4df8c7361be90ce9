"""Decks from spreadsheets, and the pictures of a deck and remarks on it."""

from pathlib import Path

import pytest

import simulator
from simulator import BadInputError
from simulator.api import Rules
from simulator.game.decks import DECKS
from tests.commands import play, schokoly

FACES = list(DECKS["standard"])


def lines(form, faces=FACES):
    return "".join(form.format(face) for face in faces)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (lines("{},4\n"), "utf-8"),
        ("Face;Copies\r\n" + lines("{};4\r\n").lower(), "utf-8-sig"),
        ("Meine Schachtel, 2024;\n;\nPlättchen;Anzahl\n" + lines("{};4,0\n;\n"), "cp1252"),
        ("copies\tface\n" + lines("4\t{}\n") + "48\tTotal\n", "utf-16"),
        ("sep=;\n" + lines(';" {} ";"4";a note\r'), "utf-8"),
        ("# my box\n" + lines("{} 4\n"), "utf-8"),
        (lines("{},4.0\n", (f"{face[:2]} {face[2:]}" for face in FACES)), "utf-8"),
    ],
)
def test_a_deck_as_a_spreadsheet_saves_it(tmp_path, text, encoding):
    (tmp_path / "box.csv").write_bytes(text.encode(encoding))
    assert Rules(deck=tmp_path / "box.csv") == Rules()


BOX = {"DDDM": 6, "MMMW": 6, "WWWD": 6, "DDMM": 10, "DDWW": 10, "MMWW": 10}
NAMES = {"D": "Dark", "M": "Milk", "W": "White"}


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("No,Face,Copies", "{number},{face},{copies}"),
        ("", "{number},{face},{copies}"),
        ("Face,Count,Dark,Milk,White", "{face},{copies},2,1,1"),
        ("Top row,Bottom row,Copies", "{face[0]}{face[1]},{face[2]}{face[3]},{copies}"),
        ("Tile,Top left,Top right,Bottom left,Bottom right,Count", "{number},{},{},{},{},{copies}"),
        ("Top left;Top right;Bottom right;Bottom left;Count", "{0};{1};{3};{2};{copies}"),
        ("face", "{face}"),
        ("#,face", "{number},{face}"),
        ("My game\nface,note", "{face},checked"),
        ("No,Face,Copies", "#REF!,{face},{copies}"),
        ("", "{number},{},{},{},{}"),
    ],
)
def test_a_deck_as_people_lay_it_out(tmp_path, header, form):
    rows = BOX.items() if "copies" in form else [(f, 1) for f in BOX for _ in range(BOX[f])]
    typed = (
        form.format(*map(NAMES.get, face), number=number, face=face, copies=copies)
        for number, (face, copies) in enumerate(rows, 1)
    )
    (tmp_path / "box.csv").write_text("\n".join([header, *typed]))
    assert Rules(deck=tmp_path / "box.csv") == Rules(deck=BOX)
    assert schokoly("rules", f"--set=rules.deck={tmp_path / 'box.csv'}").err == ""


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("DDMX,4\n" + lines("{},4\n"), "line 1: 'DDMX' is not a face"),
        ("face,copies\nDDM,4\n" + lines("{},4\n"), "line 2: 'DDM' is not a face"),
        ("Кубик,4\n" + lines("{},4\n"), "line 1: 'Кубик' is not a face"),
        ("DDMMWW,4\n" + lines("{},4\n"), "line 1: 'DDMMWW' is not a face"),
        (lines("{},4\n") + "more\n", "line 13: 'more' is not a face"),
        (lines("{},4\n") + "DDDD,\n", "line 13: DDDD needs a number of copies"),
        (lines("{};4\n") + "DDDD;2,5\n", "not '2,5'"),
        (lines("{},4\n") + "DDDD,-1\n", "from 0 to 96, not '-1'"),
        (lines("1,{},4\n"), "line 1: it has several numbers"),
        (lines("{0},{0},4\n"), "line 1: it has several faces"),
        ("face\nDDMX\n" + lines("{}\n"), "line 2: 'DDMX' is not a face"),
        ("dark,drak,milk,milk\n" + lines("{}\n"), "line 1: 'dark drak milk milk' is not a face"),
        (lines("{},4x\n"), "line 1: '4x' is not a number"),
        ("face,copies\n" + lines("{},\n"), "line 2: DDDM needs a number of copies"),
        (lines("{},4\n") + "Total,50\n", "the total is 50, and the lines above have 48"),
        ("face,copies\n", "has no tile"),
        (lines("{},9\n"), "deck has 108 tiles"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, text, cause):
    (tmp_path / "box.csv").write_text(text)
    with pytest.raises(BadInputError, match=cause):
        Rules(deck=str(tmp_path / "box.csv"))


def test_an_odd_deck_is_shown_and_remarked_on_everywhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("box").mkdir()
    Path("box/box.csv").write_text(lines("{},4\n").replace("WWWD,4", "WWWD,38") + "MMDD,2\n")
    Path("box/my.toml").write_text('bots = ["greedy"]\ngames = 20\n[rules]\ndeck = "./box.csv"')
    totals = "84 tiles, with 102 dark, 68 milk and 166 white pieces"
    remarks = [
        "A tile is entered twice in a deck, as DDMM and MMDD; the copies are added up.",
        "A deck of 84 tiles is lopsided, with 166 white pieces and only 68 milk.",
    ]
    for words in (["rules"], ["sweep", "--dry-run"]):
        result = schokoly(*words, "box/my.toml")
        assert totals in result.out and "×38" in result.out
        assert all(remark in " ".join(result.err.split()) for remark in remarks)
    assert remarks[1] in play(Path("run"), "box/my.toml").err
    Path("box/box.csv").unlink()
    play(Path("run"), "--resume", "--games", 30)
    page = simulator.open_run("run").report().html
    assert all(text in page for text in (totals, *remarks, "<title>WWWD"))
    assert "twice" in schokoly("rules", "--set", "rules.deck={DDMW=9,MDWD=9}").err
    assert [schokoly("rules", f"--set=rules.deck={deck}").err for deck in DECKS] == [""] * 4
