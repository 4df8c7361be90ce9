"""What a config may look like, and what is said about a mistake in one."""

import codecs
import re

import pytest

import simulator
from simulator import BadInputError
from simulator.api import Rules
from simulator.config.loading import Overrides, load_config
from simulator.config.model import Config, Origin
from simulator.specs import BotSpec

CLEAN = """\
games = 1_000_000
seed = 7
bots = ["thrifty:name=Crème", "greedy"]  # two bots
schedule = "self-play"

[rules]
players = 2
stack_match = "beneath"
securing = false

[sweep]
"rules.smarties" = { from = 0, to = 12, step = 6 }
"rules.deck.DDMM" = [2, 4]

[variants.One-Out]
"rules.unplayed_tiles" = 1
"rules.deck.DDWW" = 6

[target]
draw_rate = [0, 0.05]
"""


@pytest.fixture
def load(tmp_path):
    def load(saved=CLEAN, stored=None, **overrides):
        path = tmp_path / "my [1] café.toml"
        path.write_bytes(saved if isinstance(saved, bytes) else saved.encode())
        return load_config(
            path, Overrides(**overrides), default_schedule="round-robin", stored=stored
        )

    return load


def test_a_config_loads_as_plain_data_and_can_be_stored(load, tmp_path):
    config = load()
    assert config == Config(
        games=10**6,
        seed=7,
        bots=["thrifty:name=Crème", "greedy"],
        schedule="self-play",
        rules={"players": 2, "stack_match": "beneath", "securing": False},
        sweep={"rules.smarties": [0, 6, 12], "rules.deck.DDMM": [2, 4]},
        variants={"One-Out": {"rules.unplayed_tiles": 1, "rules.deck.DDWW": 6}},
        target={"draw_rate": (0, 0.05)},
    ).with_origin(Origin(tmp_path))
    assert Config.checked(config.stored()).with_origin(config.origin) == config


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_encodings_and_line_endings_make_no_difference(load, encoding, newline):
    assert load(CLEAN.replace("\n", newline).encode(encoding)) == load()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("name", ["Å", "€", "größe", "“q”"])
@pytest.mark.parametrize("comment", ["", "# coding: latin-1\n", "# €\n"])
def test_a_short_config_is_decoded_correctly(load, encoding, name, comment):
    saved = f'{comment}bots=["greedy:name={name}"]'.encode(encoding)
    assert BotSpec.parse(load(saved).bots[0]).name == name


def test_big_endian_utf_16_with_a_byte_order_mark(load):
    assert load(codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be")) == load()


@pytest.mark.parametrize("saved", [b"\x81\x8d", b"PK\x03\x04\0\0\0\0"])
def test_a_file_that_is_not_text_is_refused(load, saved):
    with pytest.raises(BadInputError, match="save it as UTF-8"):
        load(saved)


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        *(("1_000_000", n) for n in ["1e6", '"1,000,000"', '"1M"', '" 1000 k "', '"1 000 000"']),
        ("games", '" Games "'),
        ("[rules]", "[RULES]"),
        ('"self-play"', '" Self Play "'),
        ('"self-play"', "“self-play”"),
        ("players = 2", "Players\u00a0= 2.0"),
        ("players = 2", 'players = "2"'),
        ("players = 2", 'players = "02"'),
        ('stack_match = "beneath"', 'stack-match = "BENEATH "'),
        ("false", '"No"'),
        ('"rules.smarties"', "rules.smarties"),
        ('"rules.smarties"', '" Rules . Smarties"'),
        ("from = 0", "FROM = 0"),
        (
            '" = { from = 0, to = 12, step = 6 }',
            '.from" = 0\n"rules.smarties.to" = 12\nrules.smarties.step = 6',
        ),
        ("{ from = 0, to = 12, step = 6 }", "[0, 6, 12, 6]"),
        ('"rules.deck.DDMM"', "rules.deck.ddmm"),
        ('"rules.deck.DDWW"', "rules.deck.DDWW"),
        ('"rules.unplayed_tiles"', "rules.unplayed_tiles"),
        ("[rules]\nplayers = 2", '"rules.players" = 2\n[rules]'),
        ("draw_rate", '"Draw rate"'),
        pytest.param(CLEAN, f"```toml\n{CLEAN}```\n", id="fenced"),
    ],
)
def test_spelling_and_quoting_make_no_difference(load, clean, typed):
    assert clean in CLEAN
    assert load(CLEAN.replace(clean, typed)) == load()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("game = 5", "unknown key 'game'; did you mean 'games'?"),
        ("players = 3", "did you mean 'rules.players'?"),
        ("[rule]\nplayers = 3", "did you mean 'rules.players'?"),
        ("[swep]", "did you mean 'sweep'?"),
        ("[rules]\nsmartys = 3", "unknown rule 'smartys'; did you mean 'smarties'?"),
        ("[rules]\nscoring = 3", "unknown rule 'scoring'; choose from players, deck,"),
        ("[rules]\nbidding = 3", "unknown rule 'bidding'; choose from players, deck,"),
        ("bidding = 3", "unknown key 'bidding'; choose from title,"),
        ("[rules]\ngames = 3", "above the first [table]"),
        ("[target]\nseed = 3", "above the first [table]"),
        ("rules = 3", "must be a table"),
        ("[rules]\nplayers = 5", "players must be a whole number from 2 to 4, not 5"),
        ("[rules]\nplayers = true", "players must be a whole number"),
        ("[rules]\nplayers = 2\nPlayers = 3", "rules.players is given twice"),
        ("[rules]\nhand_size = 2.5", "hand_size must be a whole number, not 2.5"),
        ("[rules]\nhandicap = [1, 'x']", "each number in rules.handicap must be a whole number"),
        ("seed = 1\nseed = 2", "Cannot overwrite a value (at line 3, column 9): 'seed = 2'"),
        ('rules.deck = "C:\\my box.csv"', "Unescaped '\\' in a string (at line 2"),
        ("[rules]\nstacking = 1", "stacking must be true or false"),
        ("[rules]\nstacking = True", "line 3, column 12): 'stacking = True'; text needs"),
        ("[rules]\ndeck = 'standart'", "did you mean 'standard'?"),
        ("[rules.deck]\nDDMX = 4", "'DDMX' is not a face"),
        ("[rules]\ndeck.DDMM = 8", "rules.deck.DDMM is ambiguous"),
        ("schedule = 'gantlet'", "did you mean 'gauntlet'?"),
        ("schedule = gauntlet", "text needs quotes"),
        ("record = 3", "choose from all, scores"),
        ("games = 0", "games must be from 1 to"),
        ("games = 1e13", "games must be from 1 to"),
        ("games = 1.000", "ambiguous; write 1000"),
        ("games = '1,5M'", "games must be a whole number"),
        ("games = 2.5", "games must be a whole number"),
        ("games = true", "games must be a whole number"),
        ("games = 1e999999999", "games must be a whole number"),
        ("seed = -1", "seed must be from 0"),
        ("seed = 2026-01-01", "seed must be a whole number"),
        ("move_seconds = nan", "must be a finite number"),
        ("move_seconds = 0", "above 0"),
        ("[sweep]\nsmarties = [1]", "did you mean 'rules.smarties'?"),
        ("[sweep]\nrules.smarties = 4", "needs a list of values"),
        ("[sweep]\nrules.smarties = []", "needs a list of values"),
        ("[sweep]\nrules.smarties = {}", "needs both from and to"),
        ("[sweep]\nrules.handicap = [2, 0]", "'handicap=2' is impossible: handicap must be a list"),
        ("[sweep]\n'rules.smarties.to' = 1\nrules.smarties.to = 2", "is given twice"),
        ("[sweep]\nrules.smarties = {from = 0, to = inf}", "to must be a finite number"),
        ("[variants.a]\ngames = 3", "above the first [table]"),
        ("games = 1M", "'games = 1M'; text needs quotes"),
        ("[sweep]\nrules.smarties = {from = 0, to = 4, stepp = 2}", "did you mean 'step'?"),
        ("[sweep]\nrules.smarties = {from = 0}", "needs both from and to"),
        ("[sweep]\nrules.smarties = {from = 0, to = 4, step = 0}", "never get from 0 to 4"),
        ("[sweep]\nrules.smarties = {from = 0, to = 10, step = 4}", "end at 8 or 12"),
        ("[sweep]\nrules.smarties = {from = 0, to = 1e12}", "the most variants is 10,000"),
        ("[sweep]\n'bots.greedy' = [1]", "needs a parameter"),
        ("[variants.empty]", "changes nothing"),
        ("[variants.a]\nsmarties = 3", "did you mean 'rules.smarties'?"),
        ("[target]\nseat_gap = [1, 0]", "did you mean [0, 1]?"),
        ("[target]\nseat_gap = 'fair'", "must be a number or [low, high]"),
        pytest.param("a = " + "[" * 5000 + "]" * 5000, "nested", id="deep lists"),
        pytest.param("a = " + "[" * 50 + "]" * 50, "nested", id="nested lists"),
        pytest.param("a." * 500_000 + "a = 1", "nested", id="deep key"),
        pytest.param("rules.smarties = 0x" + "f" * 5000, "more than 30 digits", id="long number"),
        pytest.param("#" * 3_000_000, "too large", id="large"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, text, message):
    (path := tmp_path / "config.toml").write_text(f'bots = ["greedy"]\n{text}\n')
    with pytest.raises(BadInputError, match=re.escape(message)) as refusal:
        simulator.sweep(path, workers=0, out=False)
    assert "\n" not in str(refusal.value)


def test_a_missing_config_suggests_a_similar_name(tmp_path):
    (tmp_path / "handicap.toml").touch()
    with pytest.raises(BadInputError, match=r"did you mean 'handicap\.toml'"):
        simulator.run(tmp_path / "handycap.toml", workers=0, out=False)


@pytest.mark.parametrize(("bots", "message"), [([], "no bots"), (["greedy"] * 101, "too many")])
def test_no_bots_or_too_many_are_refused(bots, message):
    with pytest.raises(BadInputError, match=message):
        simulator.run(bots=bots, workers=0, out=False)


def test_options_override_the_file(load):
    settings = [
        "games=5",
        "rules.handicap=[4,0,0]",
        "Rules.Tie_Break=next-area",
        "rules.securing=True",
        'sweep."rules.smarties"={from=1,to=2}',
        "sweep.rules.deck=[standard,two-kind]",
        'variants."v1.5".rules.hand_size=5',
        'variants."v1.5"."bots.random.trade"=0',
        "bots.random.secure=.5",
    ]
    config = load(bots=["random"], games="2.5k", players=3, seed=0, settings=settings)
    assert (config.bots, config.games, config.seed) == (["random"], 2500, 0)
    assert Rules.parse(config.rules) == Rules(
        players=3, handicap=[4, 0, 0], tie_break="next-area", stack_match="beneath"
    )
    assert config.sweep["rules.smarties"] == [1, 2]
    assert config.sweep["rules.deck"] == ["standard", "two-kind"]
    assert config.variants["v1.5"] == {"rules.hand_size": 5, "bots.random.trade": 0}
    assert config.parameters == {"bots.random.secure": 0.5}


@pytest.mark.parametrize("setting", ["games", "games=", "=3", "gamez=3", "rules.=1", "rules=3"])
def test_a_malformed_set_option_is_refused(load, setting):
    with pytest.raises(BadInputError):
        load(settings=[setting])


def test_a_table_is_a_whole_deck_and_a_dotted_face_changes_one(load):
    def tiles(text, **overrides):
        return Rules.parse(load(f'bots = "greedy"\n{text}', **overrides).rules).tiles

    assert tiles("[rules.deck]\nDDMM = 9") == ("DDMM",) * 9
    assert len(tiles("[rules]\ndeck.DDMM = 5\ndeck.ddww = 4\ndeck.MMWW = 1")) == 10
    assert len(tiles("[rules]\n'deck.DDMM' = 9\ndeck = 'standard-36'")) == 42
    assert tiles("", settings=["rules.deck={DDMM = 9}"]) == ("DDMM",) * 9
    changed = tiles("", settings=["rules.deck.MMDD=9"])
    assert (len(changed), changed.count("DDMM")) == (53, 9)


def test_a_range_of_fractions_has_no_rounding_error(load):
    config = load(settings=["sweep.bots.random.secure={from=0,to=0.3,step=0.1}"])
    assert config.sweep["bots.random.secure"] == [0, 0.1, 0.2, 0.3]


def test_a_parameter_may_be_named_like_a_part_of_a_range(load):
    config = load('bots = "mine"\n[sweep]\nbots.mine.step = [1, 2]\nbots.mine.to = {from=1, to=2}')
    assert config.sweep == {"bots.mine.step": [1, 2], "bots.mine.to": [1, 2]}


def test_paths_are_relative_to_where_they_were_written(load, tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    assert load('bots = ["./My Bot.py:x=1"]').bots == [f"{tmp_path}/My Bot.py:x=1"]
    assert load(bots=["mine.py"]).bots == [f"{tmp_path}/elsewhere/mine.py"]


def test_resuming_starts_from_the_stored_config(load):
    stored = load(seed=99)
    again = load_config(None, Overrides(games="2M"), default_schedule="all", stored=stored)
    assert again == stored.model_copy(update={"games": 2_000_000}).with_origin(Origin())
    assert load(CLEAN.replace("seed = 7", ""), stored=stored) == stored


@pytest.mark.parametrize(
    ("text", "spec"),
    [
        (" Greedy ", BotSpec("Greedy", {})),
        ("mcts:iterations=200, name=fast", BotSpec("mcts", {"iterations": 200}, "fast")),
        ("a:b/c:d.py", BotSpec("a:b/c:d.py", {})),
        ("./m.py:w=[1,2],on=False", BotSpec("./m.py", {"w": [1, 2], "on": False})),
        ('m:t="a,b=c",u={x=1,y=2.5}', BotSpec("m", {"t": "a,b=c", "u": {"x": 1, "y": 2.5}})),
        ('m:t="",u={x=0,y=0},v=0', BotSpec("m", {"t": "", "u": {"x": 0, "y": 0}, "v": 0})),
        ("m:file=dir/w.py,tag=1#2", BotSpec("m", {"file": "dir/w.py", "tag": "1#2"})),
        ("m:name=O'Neil,x=1", BotSpec("m", {"x": 1}, "O'Neil")),
        *(
            (f"greedy:name={name}", BotSpec("greedy", {}, name))
            for name in ["007", "[red]", "=1+1", "</script>", "<img onerror=x>", "true"]
        ),
    ],
)
def test_a_bot_is_parsed_and_written_back(text, spec):
    assert BotSpec.parse(text) == spec
    assert BotSpec.parse(str(spec)) == spec


@pytest.mark.parametrize("text", ["", ":x=1", "thrifty:4", "m:x=", "m:x=1,x=2", "m:name=a\x1bb"])
def test_a_malformed_bot_is_refused(text):
    with pytest.raises(BadInputError):
        BotSpec.parse(text)
