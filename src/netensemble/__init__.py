"""Which growth rule explains this network?"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "InputError": "models.errors",
    "InputWarning": "models.errors",
    "affinity": "ensemble.wiring",
    "classify": "ensemble.classify",
    "export": "ensemble.export",
    "fit": "ensemble.fit",
    "generate": "ensemble.generate",
    "landscape": "analysis.landscape",
    "measure": "ensemble.evaluate",
    "open": "ensemble.store.result",
    "plan": "ensemble.plan",
    "plot_landscape": "analysis.landscape_plot",
    "read": "ensemble.inputs",
    "report": "ensemble.report",
    "rescore": "ensemble.rescore",
    "run": "ensemble.runner",
    "score": "ensemble.evaluate",
    "status": "ensemble.store.status",
    "wiring_probabilities": "ensemble.wiring",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'netensemble' has no attribute {name!r}")
    return getattr(import_module(f"netensemble.{_HOMES[name]}"), name)
