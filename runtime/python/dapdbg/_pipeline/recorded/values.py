"""A call's arguments as JSON, and back. Nothing is pickled, and no class is looked up by its name.

What JSON lacks is an object, as docs/recordings.md lists them. An instance of the user's is rebuilt
on a copy of the one that the new run passes in the same place, which is the `model`. What is not
plain data, or is a secret, is that model itself.
"""

from __future__ import annotations

import base64
import copy
import math
import os
import pathlib
import re
import sys
from typing import Any

from dapdbg import _runtime
from dapdbg._base import members

_DEEPEST = 16
#: What each value is charged, so that there are never too many for a recording's reader.
_BYTES_EACH = 128
_LONGEST_TEXT = 4096
_MASK = "<masked>"
_ABSENT = object()

#: What a `Decoder` raises.
ERRORS = (ValueError, TypeError, KeyError)


class Encoder:
    """The adapter masks what it makes, but for the bytes that are no text."""

    def __init__(self, most_bytes: int) -> None:
        self._room = most_bytes
        self._data = bytearray()

    def finish(self, **parts: Any) -> tuple[dict[str, Any], dict[str, bytes]]:
        """For `registry.replay_data`."""
        return {"input": parts}, {"replay/data": bytes(self._data)} if self._data else {}

    def named(self, name: object, value: object, depth: int = 0) -> Any:
        is_secret = type(name) is str and _runtime.is_secret_name(name)
        return {"secret": name} if is_secret else self.encode(value, depth)

    def encode(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        is_sized = kind in (str, bytes, list, tuple, dict)
        fits = depth < _DEEPEST and (not is_sized or len(value) < self._room)
        if fits and self._take(_BYTES_EACH + (len(value) if kind in (str, bytes) else 0)):
            found = self._encode(value, depth + 1)
            if found is not _ABSENT:
                return found
        return {"other": kind.__name__}

    def _encode(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind is float and not math.isfinite(value):
            return {"float": repr(value)}
        if kind is int and value.bit_length() > 63:
            return {"int": hex(value)} if self._take(value.bit_length()) else _ABSENT
        if kind is str and re.search("[\ud800-\udfff]", value):
            return {"text": self._store(value.encode(errors="surrogatepass"))}
        if value is None or kind in (bool, int, float, str):
            return value
        if kind is bytes:
            return {"bytes": _as_text(value) or self._store(value)}
        if kind is list:
            return [self.encode(each, depth) for each in value]
        if kind is tuple:
            return {"tuple": self._encode([*value], depth)}
        if kind is dict:
            pairs = list(value.items())
            return {"dict": [[self.encode(k, depth), self.named(k, v, depth)] for k, v in pairs]}
        if kind is range:
            return {"range": self._encode([value.start, value.stop, value.step], depth)}
        if kind is pathlib.PosixPath:
            return {"path": self._encode(str(value), depth)}
        if (array := _as_array(value)) is not None:
            return self._encode_array(*array, depth)
        if issubclass(kind, tuple) and hasattr(kind, "_fields"):
            fields = dict(zip(kind._fields, tuple.__iter__(value), strict=True))
        elif _is_record(kind):
            fields = members.attributes_of(value)
        else:
            return _ABSENT
        encoded = {name: self.named(name, each, depth) for name, each in fields.items()}
        return {"instance": kind.__name__, "fields": encoded}

    def _encode_array(self, library: str, array: Any, depth: int) -> Any:
        found = {"array": library, "dtype": array.dtype.str, "shape": array.shape}
        if array.dtype.kind == "V" or not self._take(array.nbytes):
            return _ABSENT
        if array.dtype.kind in "OSU":  # As items, text can be masked.
            return {**found, "items": self.encode(array.ravel().tolist(), depth)}
        return {**found, "data": self._store(array.tobytes())}

    def _store(self, data: bytes) -> list[int]:
        self._data += data
        return [len(self._data) - len(data), len(data)]

    def _take(self, size: int) -> bool:
        if size > self._room:
            return False
        self._room -= size
        return True


def _as_text(data: bytes) -> str | None:
    """Such as a file's name in a tensor."""
    try:
        return data.decode() if len(data) <= _LONGEST_TEXT else None
    except UnicodeDecodeError:
        return None


def _as_array(value: Any) -> tuple[str, Any] | None:
    kind, numpy = type(value), sys.modules.get("numpy")
    if numpy is None:
        return None
    if kind is numpy.ndarray or issubclass(kind, numpy.generic):
        return "numpy" if kind is numpy.ndarray else "scalar", numpy.asarray(value)
    try:
        if kind.__name__ == "EagerTensor":
            is_text = value.dtype.name == "string"
            return "tensorflow", numpy.asarray(value.numpy(), object if is_text else None)
        if kind is getattr(sys.modules.get("torch"), "Tensor", None) and value.is_cpu:
            return "torch", value.detach().numpy()
    except (TypeError, ValueError, RuntimeError):
        pass  # NumPy lacks its element type, or it is sparse.
    return None


def _is_record(kind: type) -> bool:
    """A library's other objects may stand for what the old process had, such as a descriptor."""
    if hasattr(kind, "__dataclass_fields__") or kind.__name__ in ("Namespace", "SimpleNamespace"):
        return True
    path = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return isinstance(path, str) and _runtime.owner_of(path) == "user" and not _is_enum(kind)


def _is_enum(kind: type) -> bool:
    return hasattr(kind, "__members__")


class Decoder:
    """Raises one of `ERRORS`, as for a part that needs a model and has none."""

    def __init__(self, plan: dict[str, Any]) -> None:
        self._data = base64.b64decode(plan["data"])
        #: The types of the parts that the recording lacks.
        self.borrowed: list[str] = []

    def decode(self, data: Any, model: Any = _ABSENT) -> Any:
        if isinstance(data, str):
            return self._decode_text(data, model)
        match data:
            case list():
                return [self.decode(each, _item(model, at)) for at, each in enumerate(data)]
            case {"tuple": items}:
                return tuple(self.decode(items, model))
            case {"dict": pairs}:
                models = model if type(model) is dict else {}
                keyed = ((self.decode(key), value) for key, value in pairs)
                return {key: self.decode(value, models.get(key, _ABSENT)) for key, value in keyed}
            case {"float": text}:
                return float(text)
            case {"int": text}:
                return int(text, 16)
            case {"text": place}:
                return self._load(*place).decode(errors="surrogatepass")
            case {"bytes": str(text)}:
                return self.decode(text, _as_text(model) if type(model) is bytes else None).encode()
            case {"bytes": place}:
                return self._load(*place)
            case {"range": bounds}:
                return range(*self.decode(bounds))
            case {"path": text}:
                return pathlib.Path(self.decode(text, model if model is _ABSENT else str(model)))
            case {"array": _}:
                return self._decode_array(data)
            case {"instance": name, "fields": fields} if type(model).__name__ == name:
                return self._decode_instance(fields, model)
            case {"secret": _} if model is not _ABSENT:
                return model
            case {"other": name} if type(model).__name__ == name:
                self.borrowed.append(name)
                return model
            case {"instance": name} | {"other": name} | {"secret": name}:
                raise ValueError(f"the recording lacks its `{name}`, and this run has none there")
        return data

    def _decode_text(self, text: str, model: Any) -> Any:
        variable = re.fullmatch(r"<\$(\w+)>", text)
        if variable and variable[1] in os.environ:
            return os.environ[variable[1]]
        return self.decode({"other": "str"}, model) if variable or _MASK in text else text

    def _load(self, offset: int, size: int) -> bytes:
        return self._data[offset : offset + size]

    def _decode_array(self, data: dict[str, Any]) -> Any:
        import numpy

        if "items" in data:
            array = numpy.empty(len(items := self.decode(data["items"])), data["dtype"])
            array[:] = items
        else:
            array = numpy.frombuffer(bytearray(self._load(*data["data"])), data["dtype"])
        array = array.reshape(data["shape"])
        if data["array"] == "torch":
            return sys.modules["torch"].from_numpy(array)
        if data["array"] == "tensorflow":
            tensorflow = sys.modules["tensorflow"]
            with sys.modules["tensorflow.python.eager.context"].eager_mode():
                return tensorflow.constant(array, tensorflow.string if "items" in data else None)
        return array[()] if data["array"] == "scalar" else array

    def _decode_instance(self, fields: dict[str, Any], model: Any) -> Any:
        is_tuple = isinstance(model, tuple)
        old = model._asdict() if is_tuple else members.attributes_of(model)
        new = {name: self.decode(each, old.get(name, _ABSENT)) for name, each in fields.items()}
        if is_tuple:
            return model._replace(**new)
        instance = copy.copy(model)
        for name, value in new.items():
            if not name.startswith("__"):
                object.__setattr__(instance, name, value)  # It may be frozen.
        return instance


def _item(model: Any, place: int) -> Any:
    """The first item will do as a model for those that a shorter list lacks."""
    if type(model) not in (list, tuple) or not model:
        return _ABSENT
    return model[place] if place < len(model) else model[0]
