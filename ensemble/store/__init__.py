"""The Zarr store. docs/store.md describes the format."""
