"""Sort short caller utterances into call reasons. docs/python.md describes this API."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from callclass.api.discover import discover
    from callclass.api.train import train
    from callclass.core.errors import CallclassError
    from callclass.model.loading import load
    from callclass.model.model import Model, Prediction

__version__ = "0.3.0"
__all__ = ["CallclassError", "Model", "Prediction", "discover", "load", "train"]

# Every command imports this file first, and most need none of these.
_HOMES = {
    "CallclassError": "core.errors",
    "Model": "model.model",
    "Prediction": "model.model",
    "discover": "api.discover",
    "load": "model.loading",
    "train": "api.train",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'callclass' has no attribute {name!r}")
    return getattr(import_module(f"callclass.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
