"""Packs a job for a Ray worker, and runs it there. Each bot's files travel only once."""

import io
import pickle
from collections.abc import Callable

from simulator.bots.source import MAX_BYTES, BotSource
from simulator.errors import HouseRuleError, SchokolyError

_MAX_SOURCES = 128
_sources: dict[str, BotSource] = {}  # a worker's cache, with the most recently used last


def pack_job(job: Callable[[], object]) -> tuple[bytes, dict[str, BotSource]]:
    """Pickle a job without its bots' files, which may be large, and return those by key."""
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


def run_packed_job(packed: bytes, fetch: Callable[[str], bytes]) -> bytes:
    """Run a packed job, and return its result or its SchokolyError, pickled.

    `fetch` returns the pickled files for a key. It is only called for those not in the cache.
    """

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, key: str) -> BotSource:
            _sources[key] = _sources.pop(key) if key in _sources else pickle.loads(fetch(key))
            while len(_sources) > 1 and _is_cache_full():
                del _sources[next(iter(_sources))]
            return _sources[key]

    try:
        result = Unpacker(io.BytesIO(packed)).load()()
    except HouseRuleError as error:
        result = error
    except SchokolyError as error:
        result = SchokolyError(f"on a worker: {error}")
    return pickle.dumps(result, pickle.HIGHEST_PROTOCOL)


def _is_cache_full() -> bool:
    size = sum(len(data) for source in _sources.values() for data in source.files.values())
    return len(_sources) > _MAX_SOURCES or size > MAX_BYTES
