"""How `tune` shares out its games, deals and fits among its stages."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

from simulator.config.model import Config
from simulator.game.fitting import MAX_FITS
from simulator.records.fits import fits_among
from simulator.tournament.plan import games_per_deal
from simulator.tournament.variants import Variant

#: The finals, which are the race and the confirmation, get at most this share after trials.
_FINALS_SHARE = 0.5
#: The confirmation gets this share of the finals, up to the config's `games`.
_CONFIRMATION_SHARE = 0.25
#: Fewer deals than this tell nothing, whatever the budget.
_MIN_DEALS = 30


class Budget(NamedTuple):
    """The games of each stage."""

    each_trial: int
    race: int
    confirmation: int
    #: No variant gets fewer games, even if that exceeds the budget.
    min_games: int

    @classmethod
    def of(cls, config: Config, variants: Sequence[Variant], share: float, trials: int) -> Self:
        """Share out `share` of the games of a sweep of these variants, or of so many `trials`."""
        per_deal = max(games_per_deal(config, variant) for variant in variants)
        min_games = min(_MIN_DEALS * per_deal, config.games)
        finals = total = int(share * config.games * (trials or len(variants)))
        if trials:
            finals = min(int(total * _FINALS_SHARE), (finalist_count(trials) + 2) * config.games)
        each_trial = max((total - finals) // trials, min_games) if trials else 0
        confirmation = min(max(int(finals * _CONFIRMATION_SHARE), min_games), config.games)
        return cls(each_trial, finals - confirmation, confirmation, min_games)


class Start(NamedTuple):
    """The first deal of a stage, and its first fit, counted from the config's `first_fit`.

    A stage's best were picked for their luck with both, so no two stages share either. The race
    begins at 0, as a sweep does, and the others lie beyond all that a whole sweep would play.
    """

    deal: int = 0
    fit: int = 0

    @classmethod
    def of_confirmation(cls, config: Config, variants: Sequence[Variant]) -> Self:
        deal = math.ceil(config.games / min(games_per_deal(config, each) for each in variants))
        return cls(deal, len(fits_among(range(deal), config.fits)))

    @classmethod
    def of_trials(cls, config: Config) -> Self:
        """The finalists are not yet known, so this allows for the most deals that they can have."""
        deal = 2 * config.games
        return cls(deal, min(2 * len(fits_among(range(deal), config.fits)), MAX_FITS))

    def deals(self, config: Config, variant: Variant, games: int) -> range:
        """Return the deals on which a variant plays at most so many games, but at least one."""
        return range(self.deal, self.deal + max(games // games_per_deal(config, variant), 1))


def finalist_count(trials: int) -> int:
    """How many of the best trials go on to the race. Each needs eight times a trial's learning."""
    return max(round(math.sqrt(trials / 2)), 2)
