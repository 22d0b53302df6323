"""The table of file formats. A new one is a function and a line here."""

from collections.abc import Callable, Iterator
from pathlib import Path

from netensemble.ensemble.inputs.graph_files import read_gml, read_graphml, read_pajek
from netensemble.ensemble.inputs.items import Item, Request
from netensemble.ensemble.inputs.matlab import read_matlab
from netensemble.ensemble.inputs.numpy_files import read_matrix_market, read_npy, read_npz
from netensemble.ensemble.inputs.spreadsheets import read_workbook
from netensemble.ensemble.inputs.text import SUFFIX_LAYOUTS, read_text
from netensemble.models.errors import InputError

Reader = Callable[[Path, Request], Iterator[Item]]
TEXT = ("text", read_text)
FORMATS: dict[str, tuple[str, Reader]] = {
    ".npy": ("a NumPy array", read_npy),
    ".npz": ("a NumPy archive", read_npz),
    ".mat": ("a MATLAB file", read_matlab),
    ".mtx": ("a Matrix Market file", read_matrix_market),
    ".graphml": ("GraphML", read_graphml),
    ".gml": ("GML", read_gml),
    ".net": ("a Pajek network", read_pajek),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls"], ("an Excel workbook", read_workbook)),
    **dict.fromkeys([".csv", ".tsv", ".txt", ".dat", ".edge", *SUFFIX_LAYOUTS], TEXT),
}
PICKLES = {".pkl", ".pickle", ".gpickle", ".pt", ".pth", ".joblib"}
ARCHIVES = {".zip", ".gz", ".bz2", ".xz", ".tar", ".tgz", ".7z"}


def from_file(path: Path, request: Request) -> Iterator[Item]:
    suffix = path.suffix.lower()
    if suffix in PICKLES:
        raise request.error(
            "is a pickle, which is never loaded because it can run code. "
            "Save the array with numpy.save."
        )
    if suffix in ARCHIVES:
        raise request.error("is an archive. Unpack it, and name the file inside.")
    kind, reader = FORMATS.get(suffix, TEXT)
    try:
        if path.is_file() and not path.stat().st_size:
            raise request.error("is empty. Save or copy it again.")
        yield from reader(path, request)
    except (InputError, ImportError):
        raise
    except PermissionError:
        raise request.error("cannot be read: permission denied.") from None
    except MemoryError:
        raise request.error("does not fit in memory. Save it as a sparse matrix.") from None
    except Exception as error:  # each library has its own ways to fail on a damaged file
        cause = str(error).strip().partition("\n")[0][:160] or type(error).__name__
        raise request.error(
            f"cannot be read as {kind} ({cause}). It may be cut short, or of another format than "
            "its name says: save or copy it again."
        ) from error
