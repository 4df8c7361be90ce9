import json

import pytest

from tests.commands import play
from tests.report.runs import BOT_NAMES, QUITTER, VARIANT_NAMES


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    """A real sweep with something for every section, and names that look like markup."""
    folder = tmp_path_factory.mktemp("pages [é]")
    bots = [
        f"{bot}:name={json.dumps(name)}"
        for bot, name in zip(("thrifty", "greedy"), BOT_NAMES, strict=True)
    ]
    changes = ('"rules.unplayed_tiles" = 1', '"rules.stacking" = false', '"rules.hand_size" = 2')
    named = (
        f"[variants.{json.dumps(n)}]\n{c}\n" for n, c in zip(VARIANT_NAMES, changes, strict=True)
    )
    config = folder / "sweep.toml"
    config.write_text(
        f'games = 400\nseed = 1\nschedule = "all"\nbots = {json.dumps(bots)}\n[sweep]\n'
        '"rules.handicap" = [[0, 0], [12, 0]]\n"rules.smarties" = [6, 12]\n' + "".join(named)
    )
    play(folder / "run", config, command="sweep")
    return folder / "run"


@pytest.fixture(scope="session")
def trading(tmp_path_factory):
    """Three players who trade, stack and secure."""
    path = tmp_path_factory.mktemp("trading") / "run"
    play(path, "--bot", "random:trade=0.8,secure=0.1", "--players", 3, "--games", 4, "--seed", 1)
    return path


@pytest.fixture(scope="session")
def forfeited(tmp_path_factory):
    """Game 0 ends on turn 0, game 1 on turn 6, and the rest are played out."""
    folder = tmp_path_factory.mktemp("forfeited")
    (folder / "quitter.py").write_text(QUITTER)
    play(folder / "run", "--bot", folder / "quitter.py", "--games", 6, "--seed", 1)
    return folder / "run"
