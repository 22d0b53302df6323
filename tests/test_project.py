"""The packaging, and the direction of imports."""

import ast
import tomllib
from pathlib import Path

import pytest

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
