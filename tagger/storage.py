"""Trees of dataclasses as .npz files. Nothing is pickled, so loading one cannot run code."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from types import NoneType
from typing import Any, BinaryIO, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
from scipy import sparse

T = TypeVar("T")


class StaleModel(Exception):
    """The file is damaged, or another version wrote it. Train again."""


def write(file: BinaryIO, model: object, version: int) -> None:
    arrays: dict[str, Any] = dict(_flatten(model, "model"))
    np.savez(file, version=version, **arrays)


def read(file: BinaryIO, kind: type[T], version: int) -> T:
    try:
        with np.lib.npyio.NpzFile(file) as stored:
            if stored["version"] != version:
                raise StaleModel("another version wrote the model")
            return _restore(kind, stored, "model")
    except (zipfile.BadZipFile, ValueError, KeyError, EOFError, OSError) as error:
        raise StaleModel("the model is damaged") from error


def _flatten(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    if is_dataclass(value):
        for field in fields(value):
            yield from _flatten(getattr(value, field.name), f"{name}.{field.name}")
    elif isinstance(value, tuple):
        yield name, len(value)
        for index, item in enumerate(value):
            yield from _flatten(item, f"{name}.{index}")
    elif isinstance(value, list):
        yield name, np.frombuffer(json.dumps(value).encode(), np.uint8)
    elif isinstance(value, sparse.csc_array):
        for part in ("data", "indices", "indptr", "shape"):
            yield f"{name}.{part}", getattr(value, part)
    elif value is not None:
        yield name, value


def _restore(kind: Any, stored: Mapping[str, Any], name: str) -> Any:
    if NoneType in get_args(kind):
        present = any(key.startswith(f"{name}.") for key in stored)
        return _restore(get_args(kind)[0], stored, name) if present else None
    if isinstance(kind, type) and is_dataclass(kind):
        # Learned fields are no arguments of __init__.
        model = object.__new__(kind)
        for field, hint in get_type_hints(kind).items():
            object.__setattr__(model, field, _restore(hint, stored, f"{name}.{field}"))
        return model
    if get_origin(kind) is tuple:
        item = get_args(kind)[0]
        return tuple(_restore(item, stored, f"{name}.{index}") for index in range(stored[name]))
    if get_origin(kind) is list:
        return json.loads(stored[name].tobytes())
    if kind is sparse.csc_array:
        *parts, shape = (stored[f"{name}.{p}"] for p in ("data", "indices", "indptr", "shape"))
        return sparse.csc_array(tuple(parts), tuple(shape))
    return stored[name].item() if kind in (int, float) else stored[name]
