import xarray as xr

import netensemble as ne


def run(study, store=None, **options):
    return ne.run(study, store, progress=False, **options)


def assert_same(result, expected):
    xr.testing.assert_equal(result.compute(), expected.compute())


def files(store):
    """Each file's content and time of writing."""
    found = (path for path in store.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in found}
