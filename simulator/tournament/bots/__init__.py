"""Bots: found by name or path, carried as bytes, and played where they can do no harm."""

from simulator.tournament.bots.bot import Bot, make_bots
from simulator.tournament.bots.copies import edited_since, restore_sources, save_bots
from simulator.tournament.bots.guard import play_guarded, prepare_bots, stop_guard
from simulator.tournament.bots.source import BotSource
from simulator.tournament.bots.spec import BotSpec

__all__ = [
    "Bot",
    "BotSource",
    "BotSpec",
    "edited_since",
    "make_bots",
    "play_guarded",
    "prepare_bots",
    "restore_sources",
    "save_bots",
    "stop_guard",
]
