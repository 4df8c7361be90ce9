"""Users' code: found by name or path, carried as bytes, and run where it can do no harm."""
# mypy: implicit-reexport
# ruff: noqa: F401

from simulator.plugins.bot import Bot, distinct
from simulator.plugins.copies import (
    edited_since,
    restore_rule_files,
    restore_sources,
    rules_of_run,
    save_bots,
    save_rules,
)
from simulator.plugins.entering import as_recorded, make_bots, plain_bots, with_parameters
from simulator.plugins.guard import (
    decide_guarded,
    play_guarded,
    prepare_bots,
    prepare_rules,
    stop_guard,
    under_rules,
)
from simulator.plugins.loading import DealtGames
from simulator.plugins.objects import from_object
from simulator.plugins.source import BotSource
from simulator.specs import BotSpec
