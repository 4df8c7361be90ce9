"""An object of Python's whose methods compiled code may call too."""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

from numba import types


class Callee:
    """In compiled code, its attributes are these kernels, which `key` must tell from any others."""

    def __init__(self, title: str, key: int, kernels: Mapping[str, Any]) -> None:
        self.key = key
        namespace = ModuleType(title)
        vars(namespace).update(kernels)
        self._numba_type_ = types.Module(namespace)
