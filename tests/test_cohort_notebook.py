from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[1] / "examples" / "cohort.ipynb"


def test_the_notebook_runs_and_tells_the_groups_apart(tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)  # the kernel's own draws into the notebook
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    check = "assert best.rule == 'matching' and best.eta[:3].max() < best.eta[3:].min()"
    notebook.cells.append(nbformat.v4.new_code_cell(check))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 3
    assert (tmp_path / "cohort.html").is_file()
    nbformat.write(notebook, tmp_path / NOTEBOOK.name)  # to look at, with --basetemp
