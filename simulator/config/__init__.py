"""A tournament's config: read as people write it, checked, and resolved into variants."""

from simulator.config.model import Config, Record, Schedule
from simulator.config.overrides import Overrides, Source, load_config
from simulator.config.variants import Variant, resolve_variants

__all__ = [
    "Config",
    "Overrides",
    "Record",
    "Schedule",
    "Source",
    "Variant",
    "load_config",
    "resolve_variants",
]
