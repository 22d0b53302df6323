"""One reader behind `read`, the study file and every command.

sources ─► a format's reader ─► Matrix or Coordinates ─► prepare ─► Inputs
"""

from netensemble.ensemble.inputs.loaded import Inputs
from netensemble.ensemble.inputs.loading import load
from netensemble.ensemble.inputs.model_arrays import load_matrix
from netensemble.ensemble.inputs.reading import read
from netensemble.ensemble.inputs.settings import Data

__all__ = ["Data", "Inputs", "load", "load_matrix", "read"]
