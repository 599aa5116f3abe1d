"""What a program can find out about a function or an object, as text that can be compared."""

import copy
import gc
import importlib
import inspect
import pickle
import pydoc
import re
import sys
import types
import weakref
from unittest import mock


def _round_trip(name):
    def trip(function):
        module = importlib.import_module(name)
        back = module.loads(module.dumps(function))
        # dill sends some functions by value.
        return back is function or (name == "dill" and back.__code__ == function.__code__)

    return trip


def _as_member(function):
    members = {"plain": function, "static": staticmethod(function), "bound": classmethod(function)}
    instance = type("Holder", (), members)()
    return [type(getattr(instance, name)).__name__ for name in members]


def _mocked(function):
    fake = mock.create_autospec(function)
    return type(fake).__name__, callable(fake)


OF_FUNCTIONS = {
    "pickle": pickle.dumps,
    "pickled": _round_trip("pickle"),
    "dill": _round_trip("dill"),
    "cloudpickle": _round_trip("cloudpickle"),
    "copy": lambda it: (copy.copy(it) is it, copy.deepcopy(it) is it),
    "weakref": lambda it: weakref.ref(it)() is it,
    "kind": lambda it: (type(it).__name__, type(it).__module__, it.__class__, callable(it)),
    "inspect": lambda it: [
        name for name in dir(inspect) if re.match("is[a-z]+$", name) and getattr(inspect, name)(it)
    ],
    "signature": lambda it: list(inspect.signature(it).parameters),
    "source": lambda it: inspect.getsourcelines(it)[1],
    "unwrap": lambda it: inspect.unwrap(it) is it,
    "names": lambda it: (it.__name__, it.__qualname__, it.__module__, (it.__doc__ or "")[:40]),
    "help": lambda it: len(pydoc.render_doc(it).split()),
    "dir": dir,
    "vars": lambda it: list(vars(it)),
    "repr": repr,
    "member": _as_member,
    "mock": _mocked,
    "bad call": lambda it: it(no_such_keyword=1) if it.__name__ in _STRICT else None,
}
#: Those that are sure to refuse the call, and so to do nothing.
_STRICT = {"fork", "__init__", "excepthook", "fetch", "worker", "poll", "run", "start"}

OF_OBJECTS = {
    "vars": lambda it: sorted(vars(it)),
    "class": lambda it: sorted(vars(type(it))),
    "copy": lambda it: sorted(vars(copy.copy(it))),
    "pickle": lambda it: b"dapdbg" in pickle.dumps(it),
}


def observe(value, operations):
    def outcome(operation):
        try:
            return re.sub("0x[0-9a-f]+", "0x", repr(operation(value)))
        except Exception as error:
            return f"raised {type(error).__name__}"

    return {name: outcome(operation) for name, operation in operations.items()}


def members_of(module):
    """What each name is, in a module and in its classes."""
    kinds = {}
    for name, value in vars(sys.modules[module]).items():
        if callable(value) and not name.startswith("last_"):
            kinds[name] = type(value).__name__
        if issubclass(type(value), type):
            members = {key: type(each).__name__ for key, each in vars(value).items()}
            members.pop("__slotnames__", None)
            kinds[name] = members
    return kinds


def marks():
    """The program's objects that have an attribute with our name, or a value of our types."""

    def is_ours(kind):
        return str(kind.__module__).startswith("dapdbg")

    found = []
    for each in gc.get_objects():
        kind = type(each)
        if (
            kind.__dictoffset__
            and not issubclass(kind, type | types.ModuleType)
            and not is_ours(kind)
        ):
            try:
                attributes = list(object.__getattribute__(each, "__dict__").items())
            except Exception:
                continue
            if kind.__name__ == "ModuleSpec" and each.name.startswith("dapdbg"):
                continue
            if kind.__name__ == "Subset" and is_ours(type(each.dataset)):
                continue  # Not the program's, but a copy that a failed batch's frames still hold.
            found += [
                f"{kind.__name__}.{name}"
                for name, value in attributes
                if "dapdbg" in str(name) or is_ours(type(value))
            ]
    return sorted(set(found))
