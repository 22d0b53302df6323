"""Which growth rule explains this network?"""

from importlib import import_module
from typing import Any

_HOMES = {
    "InputError": "models.errors",
    "InputWarning": "models.errors",
    "affinity": "models.wiring",
    "classify": "ensemble.classify",
    "export": "ensemble.export",
    "fit": "ensemble.fit",
    "generate": "ensemble.generate",
    "landscape": "analysis.landscape",
    "measure": "ensemble.evaluate",
    "open": "ensemble.store.result",
    "plan": "ensemble.plan",
    "read": "ensemble.inputs",
    "report": "ensemble.report",
    "run": "ensemble.runner",
    "score": "ensemble.evaluate",
    "status": "ensemble.store.status",
    "wiring_probabilities": "models.wiring",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'netensemble' has no attribute {name!r}")
    return getattr(import_module(f"netensemble.{_HOMES[name]}"), name)
