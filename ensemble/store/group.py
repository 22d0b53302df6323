"""Access to a store's Zarr group."""

import errno
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import fsspec
import numpy as np
import zarr
from zarr.codecs import BloscCodec, Crc32cCodec
from zarr.storage import FsspecStore, LocalStore

from netensemble.ensemble.errors import DamagedStore, RunError, StoreError
from netensemble.ensemble.points import Points
from netensemble.ensemble.store.manifest import FORMAT_VERSION, Manifest
from netensemble.models.arrays import Array
from netensemble.models.errors import InputError

StoreLike = str | os.PathLike[str]

TABLE_CHUNK = 2**16  # entries in a chunk of the arrays that the driver writes
_WRITE_ALL = {"write_empty_chunks": True}  # so that a missing chunk always means damage
_UNCACHED = {"use_listings_cache": False}  # others write to the store too
_SECRET_NAME = re.compile("KEY|SECRET|TOKEN|PASSWORD", re.IGNORECASE)


class Store:
    """Opening one touches nothing. All methods report trouble as a `StoreError`."""

    def __init__(self, location: StoreLike) -> None:
        if not isinstance(location, str | os.PathLike):
            raise InputError(f"Give a store's path or URL, not a {type(location).__name__}.")
        url = os.fspath(location).removeprefix("file://")
        self.is_local = "://" not in url
        if not self.is_local and ("@" in url or "?" in url):
            raise InputError(
                "The store's URL holds credentials or options, which would reach logs. Give only "
                "its bucket and path, and the rest in the environment (AWS_ACCESS_KEY_ID, ...)."
            )
        if not self.is_local and not urlsplit(url).path.strip("/"):
            raise InputError(f"Name a folder in the bucket, such as {url.rstrip('/')}/sweep.zarr.")
        self.url = str(Path(url).expanduser().resolve()) if self.is_local else url.rstrip("/")
        self.fence: Callable[[], None] = lambda: None  # raises if writing is no longer allowed
        self._arrays: dict[str, zarr.Array[Any]] = {}
        self._writable: dict[str, zarr.Array[Any]] = {}
        self._manifests: dict[int, Manifest] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Store, (self.url,)

    @cached_property
    def files(self) -> Any:
        """The fsspec file system."""
        try:
            return fsspec.core.url_to_fs("" if self.is_local else self.url, **_UNCACHED)[0]
        except ImportError:
            raise InputError(
                f"{self.url} needs a file system that is not installed. For S3, install the "
                "extra `s3`."
            ) from None
        except ValueError as error:
            raise InputError(f"Cannot use {self.url} as a store: {error}.") from None

    @cached_property
    def _zarr(self) -> LocalStore | FsspecStore:
        return LocalStore(self.url) if self.is_local else FsspecStore.from_url(self.url, _UNCACHED)

    def _opened(self, mode: str) -> Any:
        return self._zarr.with_read_only(mode == "r")

    @contextmanager
    def guard(self, action: str) -> Iterator[None]:
        """Storage libraries raise errors of their own: say what they mean for the user."""
        try:
            if action == "write to":
                self.fence()
            yield
        except (InputError, RunError, MemoryError):
            raise
        except Exception as error:
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                remedy = "The disk is full. Free some space"
            else:
                remedy = f"{_redacted(error).rstrip('.') or type(error).__name__}. Put that right"
            raise StoreError(
                f"Cannot {action} {self.url}. {remedy}, then run the same command again: "
                "finished work is kept."
            ) from None

    def names(self, path: str = "") -> list[str]:
        """The entries of a folder of the store, or with a suffix such as ".run", beside it."""
        with self.guard("list"):
            try:
                if self.is_local:  # many times faster than fsspec
                    return os.listdir(self.url + path)
                found = self.files.ls(self.url + path, detail=False)
            except FileNotFoundError:
                return []
            except NotADirectoryError:  # as fsspec lists a file
                found = [self.url + path]
        return [name.rstrip("/").rpartition("/")[2] for name in found]

    def holds(self, path: str) -> bool:
        """Whether an array or a group stands at this path."""
        return "zarr.json" in self.names(f"/{path}")

    def group(self, path: str = "", mode: Any = "r") -> zarr.Group:
        return zarr.open_group(
            self._opened(mode), path=path, mode=mode, zarr_format=3, use_consolidated=False
        )

    def create_root(self, attributes: dict[str, Any]) -> None:
        zarr.create_group(self._zarr, attributes=attributes)

    def latest(self) -> Manifest | None:
        """None where a store can be started: in an empty place, or after a kill at the start."""
        names = [name for name in self.names() if not name.endswith(".partial")]
        if not names:
            return None
        with self.guard("read"):
            attributes: Any = self.group().attrs if "zarr.json" in names else {}
        if "netensemble_format" not in attributes:
            raise InputError(f"{self.url} exists and is not a netensemble store. Check the path.")
        if attributes["netensemble_format"] > FORMAT_VERSION:
            raise InputError(f"{self.url} was written by a newer netensemble. Upgrade to open it.")
        return self.manifest(attributes["revision"]) if "revision" in attributes else None

    def current(self) -> Manifest:
        if (manifest := self.latest()) is None:
            raise InputError(f"There is no store at {self.url}. `netensemble run` makes one.")
        return manifest

    def manifest(self, revision: int) -> Manifest:
        if revision not in self._manifests:
            with self.guard("read"):
                recorded = self.group(f"revisions/{revision}").attrs["manifest"]
                self._manifests[revision] = Manifest.model_validate(recorded)
        return self._manifests[revision]

    def has(self, key: str) -> bool:
        with self.guard("read"):
            return bool(self.files.exists(f"{self.url}/{key}"))

    def require_in_place(self) -> None:
        """To Zarr, the chunks of a store that has gone look as if they were never written."""
        if not self.has("zarr.json"):
            raise DamagedStore(f"{self.url} has been moved or deleted. Use its new path.")

    def _open(self, path: str, mode: Any) -> "zarr.Array[Any]":
        return zarr.open_array(self._opened(mode), path=path, mode=mode, zarr_format=3)

    def array(self, path: str) -> "zarr.Array[Any]":
        if path not in self._arrays:
            with self.guard("read"):
                self._arrays[path] = self._open(path, "r")
        return self._arrays[path]

    def read(self, path: str, region: Any = ...) -> Array:
        array = self.array(path)
        with self.guard("read"), self._checksums(path):
            return np.asarray(array[region])

    def write(self, path: str, region: Any, values: Any) -> None:
        if self.is_local:  # Zarr would make the folders again
            self.require_in_place()
        with self.guard("write to"), self._checksums(path):
            if path not in self._writable:
                opened: Any = self._open(path, "r+")
                self._writable[path] = zarr.Array(
                    zarr.AsyncArray(opened.metadata, opened.store_path, _WRITE_ALL)  # type: ignore[call-overload]
                )
            self._writable[path][region] = values

    @contextmanager
    def _checksums(self, path: str) -> Iterator[None]:
        try:
            yield
        except (ValueError, RuntimeError) as error:
            if "checksum" not in str(error) and "decompression" not in str(error):
                raise
            raise self.damage(path) from None

    def damage(self, path: str) -> DamagedStore:
        return DamagedStore(
            f"`{path}` in {self.url} has a damaged or missing chunk. Run `netensemble status "
            "--verify` on the store, and then the study again, to redo it."
        )

    def require(
        self,
        path: str,
        sizes: dict[str, int],
        dtype: Any,
        chunks: tuple[int, ...] | None = None,
        fill: Any = None,
        attributes: dict[str, Any] | None = None,
    ) -> None:
        """Create an array, or resize the one that is there."""
        shape = tuple(sizes.values())
        self._arrays.pop(path, None)
        self._writable.pop(path, None)
        with self.guard("write to"):
            if self.holds(path):
                array = self._open(path, "r+")
                if array.shape != shape:
                    array.resize(shape)
                return
            shuffle: Any = "shuffle" if np.dtype(dtype).kind in "iu" else "noshuffle"
            zarr.create_array(
                self._zarr,
                name=path,
                shape=shape,
                dtype=dtype,
                chunks=chunks or _chunks_by_row(shape),
                fill_value=fill,
                compressors=[BloscCodec(cname="zstd", clevel=1, shuffle=shuffle), Crc32cCodec()],
                chunk_key_encoding={"name": "default", "separator": "."},
                dimension_names=list(sizes),
                attributes=attributes,
            )

    def put(self, path: str, dims: tuple[str, ...], values: Array) -> None:
        """Write a whole array."""
        dtype = str if values.dtype.kind in "OTU" else values.dtype
        self.require(path, dict(zip(dims, values.shape, strict=True)), dtype)
        if values.size:
            self.write(path, ..., values)

    def remove(self, path: str) -> None:
        with self.guard("write to"):
            if self.files.exists(self.url + path):
                self.files.rm(self.url + path, recursive=True)

    def remove_partial_files(self) -> None:
        """Zarr writes a file under another name first, which a kill leaves behind."""
        with self.guard("write to"):
            for folder, _, names in os.walk(self.url) if self.is_local else ():
                for name in names:
                    if name.endswith(".partial"):
                        Path(folder, name).unlink(missing_ok=True)

    def variable(self, manifest: Manifest, name: str) -> Array:
        """All of it that this revision knows."""
        variable = manifest.variables[name]
        return self.read(variable.array, tuple(map(slice, manifest.shape(variable))))

    def points(self, manifest: Manifest, rows: slice | None = None) -> Points:
        rows = rows or slice(manifest.sizes["point"])
        floats = {name: self.read(name, rows) for name in manifest.floats}
        return Points(manifest.settings, self.read("setting", rows), floats)


def chunk_key(path: str, chunk: tuple[int, ...]) -> str:
    return f"{path}/{'.'.join(['c', *map(str, chunk)])}"


def _redacted(error: Exception) -> str:
    """Storage libraries quote endpoints and headers, credentials and all."""
    text = re.sub(r"://\S*@", "://", str(error))
    for name, value in os.environ.items():
        if _SECRET_NAME.search(name) and len(value.strip()) >= 8:
            text = text.replace(value.strip(), "***")
    return text


def _chunks_by_row(shape: tuple[int, ...]) -> tuple[int, ...]:
    rest = [max(size, 1) for size in shape[1:]]
    return (max(TABLE_CHUNK // int(np.prod(rest)), 1), *rest) if shape else ()
