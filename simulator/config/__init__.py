"""A tournament's config: read as people write it, checked, and resolved into variants."""
# mypy: implicit-reexport
# ruff: noqa: F401

from simulator.config.model import Config, Record, Schedule
from simulator.config.overrides import Overrides, Source, load_config
from simulator.config.variants import Variant, resolve_variants
