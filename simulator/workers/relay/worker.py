"""Jobs on their way to a Ray worker, and what the worker does with them."""

import io
import pickle
from collections.abc import Callable

from simulator.bots.source import BotSource
from simulator.errors import HouseRuleError, SchokolyError

_MAX_SOURCES = 128
_sources: dict[str, BotSource] = {}  # the latest last


def pack(job: Callable[[], object]) -> tuple[bytes, dict[str, BotSource]]:
    """The job without its bots' files, which may be large; and those, by key."""
    sources: dict[str, BotSource] = {}

    class Packer(pickle.Pickler):
        def persistent_id(self, value: object) -> str | None:
            if not isinstance(value, BotSource):
                return None
            # The same bytes may lie in two places, or have been made executable since.
            key = repr((value.digest, value.target, value.built_in, sorted(value.executable)))
            sources[key] = value
            return key

    packed = io.BytesIO()
    Packer(packed).dump(job)
    return packed.getvalue(), sources


def play_packed(packed: bytes, fetch: Callable[[str], bytes]) -> bytes:
    """Play what `pack` gave. `fetch` is asked for each bot's pickled files once in a process."""

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, key: str) -> BotSource:
            _sources[key] = _sources.pop(key) if key in _sources else pickle.loads(fetch(key))
            if len(_sources) > _MAX_SOURCES:
                del _sources[next(iter(_sources))]
            return _sources[key]

    try:
        result = Unpacker(io.BytesIO(packed)).load()()
    except HouseRuleError as error:
        result = error
    except SchokolyError as error:
        result = SchokolyError(f"on a worker: {error}")
    return pickle.dumps(result, pickle.HIGHEST_PROTOCOL)
