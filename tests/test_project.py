"""The packaging, the direction of imports, and the docs' examples."""

import ast
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import netensemble as ne

ROOT = Path(__file__).parent.parent
FORBIDDEN = {
    "models": [
        "netensemble.analysis",
        "netensemble.ensemble",
        "xarray",
        "dask",
        "distributed",
        "zarr",
    ],
    "analysis": ["netensemble.ensemble", "distributed", "zarr"],
    "ensemble": [],
}
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_every_package_is_listed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {file.parent for package in FORBIDDEN for file in (ROOT / package).rglob("*.py")}
    found = {".".join(["netensemble", *folder.relative_to(ROOT).parts]) for folder in folders}
    assert set(listed) == found | {"netensemble"}


@pytest.mark.parametrize("package", FORBIDDEN)
def test_imports_go_one_way(package):
    forbidden = [*FORBIDDEN[package], *FORBIDDEN]  # a bare name would poison the kernel cache
    for file in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for name in (f"{prefix}{alias.name}." for alias in node.names):
                    assert not name.startswith(tuple(f"{x}." for x in forbidden)), (file, name)
                    assert package == "ensemble" or name != "netensemble.", file


def test_every_public_name_loads_and_is_documented():
    reference = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    for name in set(dir(ne)) - {"__version__"}:
        assert getattr(ne, name).__doc__
        assert f"::: netensemble.{name}\n" in reference


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_and_its_links_lead_somewhere(page, tmp_path):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for table in re.findall(r"^```toml\n(.*?)^```", text, re.M | re.S):
        tomllib.loads(table)
    if blocks := re.findall(r"^```python\n(.*?)^```", text, re.M | re.S):
        (tmp_path / "page.py").write_text("\n".join(blocks), encoding="utf-8")
        done = subprocess.run(
            [sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
