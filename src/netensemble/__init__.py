"""Which growth rule explains this network?

Each name is imported when it is first used, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

_HOMES = {
    "InputError": "models.errors",
    "InputWarning": "models.errors",
    "RunError": "ensemble.errors",
    "StoreInUse": "ensemble.errors",
    "Unfinished": "ensemble.errors",
    "affinity": "ensemble.wiring",
    "classify": "ensemble.classify",
    "export": "ensemble.export",
    "fit": "ensemble.fit",
    "generate": "ensemble.generate",
    "landscape": "analysis.landscape",
    "measure": "ensemble.measure",
    "open": "ensemble.store.result",
    "plan": "ensemble.plan",
    "plot_landscape": "analysis.landscape_plot",
    "read": "ensemble.inputs",
    "report": "ensemble.report",
    "rescore": "ensemble.rescore",
    "run": "ensemble.running.runner",
    "score": "ensemble.score",
    "status": "ensemble.store.status",
    "wiring_probabilities": "ensemble.wiring",
}

if TYPE_CHECKING:
    from netensemble.analysis.landscape import landscape as landscape
    from netensemble.analysis.landscape_plot import plot_landscape as plot_landscape
    from netensemble.ensemble.classify import classify as classify
    from netensemble.ensemble.errors import RunError as RunError
    from netensemble.ensemble.errors import StoreInUse as StoreInUse
    from netensemble.ensemble.errors import Unfinished as Unfinished
    from netensemble.ensemble.export import export as export
    from netensemble.ensemble.fit import fit as fit
    from netensemble.ensemble.generate import generate as generate
    from netensemble.ensemble.inputs import read as read
    from netensemble.ensemble.measure import measure as measure
    from netensemble.ensemble.plan import plan as plan
    from netensemble.ensemble.report import report as report
    from netensemble.ensemble.rescore import rescore as rescore
    from netensemble.ensemble.running.runner import run as run
    from netensemble.ensemble.score import score as score
    from netensemble.ensemble.store.result import open as open
    from netensemble.ensemble.store.status import status as status
    from netensemble.ensemble.wiring import affinity as affinity
    from netensemble.ensemble.wiring import wiring_probabilities as wiring_probabilities
    from netensemble.models.errors import InputError as InputError
    from netensemble.models.errors import InputWarning as InputWarning
else:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'netensemble' has no attribute {name!r}")
        return getattr(import_module(f"netensemble.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
