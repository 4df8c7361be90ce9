"""A variant's *fits*, the sets of weights that its bots have learnt: their files, and their deals.

Two fits of the same rules differ by chance, and so do their figures. Several take turns, deal by
deal, so that the analysis can allow for that.
"""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel, ValidationError

from simulator.errors import BadInputError
from simulator.files import flush, write_file
from simulator.game.fitting import MAX_FITS
from simulator.locations import Location, local_file
from simulator.records.parts import WEIGHTS

#: By default so many fits share the first deals. Beyond those, their number grows with the square
#: root of the deals, so that learning stays a part of a long run's time.
MIN_FITS, _FIRST_DEALS = 8, 20_000
#: The deal from which each further fit takes part.
_JOINS_AT = _FIRST_DEALS * np.arange(MIN_FITS + 1, MAX_FITS + 1) ** 2 // MIN_FITS**2


class Fit(BaseModel):
    """One set of learnt weights, and how it did in its examination."""

    games: int  # those played to learn it
    #: Each challenger's result against it. A challenger is named by words that follow "a bot that".
    challengers: dict[str, float] = {}
    #: The challenger that still clearly won when learning gave up, if any did.
    beaten_by: str | None = None
    weights: dict[str, Any]


def default_fit_count(deal: ArrayLike) -> NDArray[np.int64]:
    """Return how many fits take turns at this deal, unless the config gives a number."""
    return np.asarray(MIN_FITS + _JOINS_AT.searchsorted(deal, "right"))


def fits_of(deals: NDArray[np.int64], count: int | None) -> NDArray[np.int64]:
    """Return the fit that plays each deal. It stays the same when a run is extended."""
    return deals % (count or default_fit_count(deals))


def fits_among(deals: range, count: int | None) -> list[int]:
    """Return the fits that play any of these deals."""
    # The number of fits only grows, so the last deals have all that the earlier ones have.
    last = np.arange(max(deals.start, deals.stop - 2 * MAX_FITS), deals.stop)
    return sorted(set(fits_of(last, count).tolist()))


def save_fits(fits: Iterable[Fit], run: Location) -> list[str]:
    """Write fits into a run, and return their names there, which are their checksums."""
    contents = [fit.model_dump_json().encode() for fit in fits]
    paths = [run / WEIGHTS / f"{digest_of(content)}.json" for content in contents]
    for path, content in dict(zip(paths, contents, strict=True)).items():
        write_file(path, content)
    for each in (*set(paths), run / WEIGHTS, run) if paths else ():
        flush(each)
    return [digest_of(content) for content in contents]


def load_fit(run: Location, name: str) -> Fit:
    """Read one of a run's fits. Raises BadInputError if it is missing or has been changed."""
    path = run / WEIGHTS / f"{name}.json"
    with suppress(OSError, ValidationError):
        if digest_of(content := local_file(path).read_bytes()) == name:
            return Fit.model_validate_json(content)
    raise BadInputError(f"the run's learnt weights, {path}, are missing or have been changed")


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
