"""Translates a condition for runtime/cpython/state/predicate.cpp, which evaluates it natively."""

from __future__ import annotations

import _ast

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Mapping
    from typing import Any, TypeAlias

    #: An operation, its argument, and its operands.
    Node: TypeAlias = tuple[str, object, tuple["Node", ...]]

#: In the order of `Py_LT` to `Py_GE`.
_COMPARISONS = [_ast.Lt, _ast.LtE, _ast.Eq, _ast.NotEq, _ast.Gt, _ast.GtE]
_ARITHMETIC = {
    _ast.Add: "+",
    _ast.Sub: "-",
    _ast.Mult: "*",
    _ast.Div: "/",
    _ast.FloorDiv: "//",
    _ast.Mod: "%",
    _ast.BitAnd: "&",
}
#: It is evaluated by recursion, on whatever stack the program has left.
_DEEPEST = 40
#: What only Python can evaluate. It costs nothing while `and` or `or` passes over it.
_UNKNOWN: Node = ("unknown", None, ())
#: A program that we attach to may have replaced it before we took our copy.
_HAS_REAL_LEN = isinstance(len, type([].append)) and len.__name__ == "len"


def translate(tree: Any, slots: Mapping[str, tuple[int, bool]], ours: Container[str]) -> Node:
    """`ours` has those of dapdbg's own names that the program does not shadow."""
    return _Translator(slots, ours).node(tree, 0)


class _Translator:
    def __init__(self, slots: Mapping[str, tuple[int, bool]], ours: Container[str]) -> None:
        self._slots = slots
        self._ours = ours

    def node(self, tree: Any, depth: int) -> Node:
        def each(*trees: Any) -> tuple[Node, ...]:
            return tuple(self.node(operand, depth + 1) for operand in trees)

        if depth > _DEEPEST:
            return _UNKNOWN
        match tree:
            case _ast.Constant(value=value):
                return "constant", value, ()
            case _ast.UnaryOp(_ast.USub(), _ast.Constant(value=int() | float() as size)):
                return "constant", -size, ()
            case _ast.UnaryOp(_ast.USub(), operand):
                return "*", None, (*each(operand), ("constant", -1, ()))
            case _ast.UnaryOp(_ast.Not(), operand):
                return "not", None, each(operand)
            case _ast.Name(name):
                return self._variable(name)
            case _ast.Attribute(_ast.Name("pipeline" | "__pipeline__" as name), field) if (
                name in self._ours
            ):
                return "pipeline", field, ()
            case _ast.Attribute(owner, name):
                return "attribute", name, each(owner)
            case _ast.Subscript(container, key):
                return "item", None, each(container, key)
            case _ast.Call(_ast.Name("len") as function, [sized], []) if _HAS_REAL_LEN:
                return "len", len, each(function, sized)
            case _ast.Call(_ast.Attribute(text, "startswith" | "endswith" as method), [part], []):
                return method, None, each(text, part)
            case _ast.BinOp(left, operator, right) if type(operator) in _ARITHMETIC:
                return _ARITHMETIC[type(operator)], None, each(left, right)
            case _ast.BoolOp(operator, operands):
                return "and" if isinstance(operator, _ast.And) else "or", None, each(*operands)
            case _ast.Compare(first, operators, rest):
                # An operand that has a native value has no effect, so a chain may read it twice.
                nodes = each(first, *rest)
                links = tuple(map(_comparison, operators, nodes, nodes[1:], rest))
                return links[0] if len(links) == 1 else ("and", None, links)
        return _UNKNOWN

    def _variable(self, name: str) -> Node:
        if name in self._slots:
            index, is_cell = self._slots[name]
            return "cell" if is_cell else "local", index, ()
        is_special = name in self._ours or name == "__debug__"
        return _UNKNOWN if is_special else ("global", name, ())


def _comparison(operator: Any, left: Node, right: Node, right_tree: Any) -> Node:
    match operator:
        case _ast.IsNot():
            return "not", None, (_comparison(_ast.Is(), left, right, right_tree),)
        case _ast.NotIn():
            return "not", None, (_comparison(_ast.In(), left, right, right_tree),)
        case _ast.Is():
            is_singleton = right[0] == "constant" and type(right[1]) in (type(None), bool)
            return ("is", None, (left, right)) if is_singleton else _UNKNOWN
        case _ast.In() if isinstance(right_tree, _ast.Tuple | _ast.List | _ast.Set):
            return _one_of(left, right_tree.elts)
        case _ast.In():
            return "in", None, (left, right)
    return "compare", _COMPARISONS.index(type(operator)), (left, right)


def _one_of(value: Node, choices: list[Any]) -> Node:
    """Only for constants, since Python evaluates every choice before it compares any."""
    constants = [translate(choice, {}, ()) for choice in choices]
    if not constants or any(kind != "constant" for kind, _, _ in constants):
        return _UNKNOWN
    equal = _COMPARISONS.index(_ast.Eq)
    return "or", None, tuple(("compare", equal, (value, constant)) for constant in constants)
