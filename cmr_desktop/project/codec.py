"""A project's values as JSON and plain arrays. Only classes that it declares are made."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from datetime import date, datetime
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, get_args, get_type_hints

import numpy as np
import pyarrow as pa
from pydantic import BaseModel

Blob: TypeAlias = np.ndarray | pa.Array
_FROM_TEXT: dict[str, Callable[[str], object]] = {
    "float": float,
    "date": date.fromisoformat,
    "time": datetime.fromisoformat,
    "path": Path,
}


def class_name(kind: type) -> str:
    """Such as `clustermap.Fit`, so that a class can move within its package."""
    return f"{kind.__module__.split('.')[1]}.{kind.__name__}"


def field_names(kind: type) -> list[str]:
    if issubclass(kind, BaseModel):
        return list(kind.model_fields)
    return [field.name for field in fields(kind)] if is_dataclass(kind) else []


@cache
def storable_classes(root: type) -> dict[str, type]:
    """Every dataclass, model and enumeration that the type hints reach from `root`."""
    found: dict[str, type] = {}
    hints: list[Any] = [root]
    while hints:
        hint = hints.pop()
        hints += get_args(hint)
        if not isinstance(hint, type) or not hint.__module__.startswith("cmr_desktop."):
            continue
        if class_name(hint) not in found:
            found[class_name(hint)] = hint
            declared = get_type_hints(hint) if field_names(hint) else {}
            hints += [declared[name] for name in field_names(hint)]
        elif found[class_name(hint)] is not hint:
            raise TypeError(f"Two stored classes are called {class_name(hint)}")
    return found


class Encoder:
    """A value that appears twice is stored once, and is one value again when read."""

    def __init__(self, root: object) -> None:
        # Each refers only to earlier ones, and the root is last.
        self.objects: list[dict[str, Any]] = []
        self.blobs: list[Blob] = []
        kind: type = type(root)
        self._classes = set(storable_classes(kind).values())
        self._references: dict[int, dict[str, int]] = {}
        self._encode(root)

    def _encode(self, value: Any) -> Any:
        match value:
            case Enum() if type(value) in self._classes:
                return {"enum": [class_name(type(value)), value.name]}
            case np.generic():
                return self._encode(value.item())
            case float() if not math.isfinite(value):
                return {"float": str(value)}
            case None | bool() | int() | float() | str():
                return value
            case tuple():
                return [self._encode(item) for item in value]
            case list():
                return {"list": self._encode(tuple(value))}
            case dict():
                pairs = self._encode(tuple(value.items()))
                return {"counter" if isinstance(value, Counter) else "dict": pairs}
            case date():
                return {"time" if isinstance(value, datetime) else "date": value.isoformat()}
            case Path():
                return {"path": str(value)}
        if id(value) not in self._references:
            self._references[id(value)] = self._store(value)
        return self._references[id(value)]

    def _store(self, value: Any) -> dict[str, int]:
        if isinstance(value, np.ndarray | pa.Array):
            self.blobs.append(value)
            return {"blob": len(self.blobs) - 1}
        if (kind := type(value)) not in self._classes:
            raise TypeError(f"A project cannot store a {kind.__name__}")
        stored = {name: self._encode(getattr(value, name)) for name in field_names(kind)}
        self.objects.append({"class": class_name(kind), "fields": stored})
        return {"object": len(self.objects) - 1}


def decode(root: type, objects: list[dict[str, Any]], blobs: list[Blob]) -> Any:
    classes: dict[str, Any] = storable_classes(root)
    made: list[Any] = []

    def value_of(stored: Any) -> Any:
        if isinstance(stored, list):
            return tuple(map(value_of, stored))
        if not isinstance(stored, dict):
            return stored
        ((tag, content),) = stored.items()
        match tag:
            case "object":
                return made[content]
            case "blob":
                return blobs[content]
            case "enum":
                return classes[content[0]][content[1]]
            case "list":
                return list(value_of(content))
            case "dict":
                return dict(value_of(content))
            case "counter":
                return Counter(dict(value_of(content)))
        return _FROM_TEXT[tag](content)

    for entry in objects:
        values = {name: value_of(stored) for name, stored in entry["fields"].items()}
        made.append(classes[entry["class"]](**values))
    if not isinstance(made[-1], root):
        raise TypeError("The root is of another class")
    return made[-1]
