#include "runtime/cpython/state/predicate.hpp"

#include <algorithm>
#include <array>

#include "runtime/cpython/state/sample_fields.hpp"

namespace dapdbg::cpython {

using inert::Value;

enum class Predicate::Operation : std::uint8_t {
  kUnknown,
  kConstant,
  kLocal,
  kCell,
  kGlobal,
  kPipeline,
  kAttribute,
  kItem,
  kLength,
  kStartsWith,
  kEndsWith,
  kCompare,
  kIs,
  kIn,
  kNot,
  kAnd,
  kOr,
  kArithmetic,
};

namespace {

/// The names of each `Operation`, and from `kArithmetic` on, of each `inert::Arithmetic`.
constexpr auto kNames = std::to_array<std::string_view>(
    {"unknown", "constant",   "local",    "cell",    "global", "pipeline", "attribute", "item",
     "len",     "startswith", "endswith", "compare", "is",     "in",       "not",       "and",
     "or",      "+",          "-",        "*",       "/",      "//",       "%",         "&"});

}  // namespace

std::optional<Predicate> Predicate::make(PyObject* tree, PyObject* globals) {
  using enum Operation;
  Predicate predicate;
  predicate.globals_ = Ref::borrow(globals);
  if (!parse(tree, predicate.root_)) return std::nullopt;
  const Node& root = predicate.root_;
  if (root.operation == kCompare && root.operands[0].operation == kLocal &&
      root.operands[1].constant.kind == Value::Kind::kInt) {
    predicate.shortcut_ = {.variable = {.index = root.operands[0].number},
                           .comparison = root.number,
                           .constant = root.operands[1].constant.integer};
  }
  return predicate;
}

bool Predicate::parse(PyObject* tree, Node& node) {
  using enum Operation;
  const char* name = nullptr;
  PyObject* argument = nullptr;
  PyObject* operands = nullptr;
  if (PyArg_ParseTuple(tree, "sOO!", &name, &argument, &PyTuple_Type, &operands) == 0) return false;
  const auto index = static_cast<int>(std::ranges::find(kNames, name) - kNames.begin());
  if (index == std::ssize(kNames)) return true;
  const int arithmetic = index - static_cast<int>(kArithmetic);
  node.operation = arithmetic >= 0 ? kArithmetic : static_cast<Operation>(index);
  node.number = arithmetic >= 0 ? arithmetic : static_cast<int>(small_int(argument).value_or(0));
  node.argument = Ref::borrow(argument);
  if (node.operation == kConstant) node.constant = inert::of_object(argument);
  if (node.operation == kPipeline) node.number = sample_fields::find(argument);
  for (Py_ssize_t each = 0; each < PyTuple_GET_SIZE(operands); ++each) {
    if (!parse(PyTuple_GET_ITEM(operands, each), node.operands.emplace_back())) return false;
  }
  return true;
}

bool Predicate::is_tree_false() const { return inert::truth(evaluate(root_)).is(Py_False); }

Value Predicate::evaluate(const Node& node) const {
  using enum Operation;
  const auto operand = [&](std::size_t index) {
    const Node& inner = node.operands[index];
    return inner.operation == kConstant ? inner.constant : evaluate(inner);
  };
  switch (node.operation) {
    case kUnknown:
      return {};
    case kPipeline:
      return sample_fields::read(node.number);
    case kConstant:
      return node.constant;
    case kLocal:
      return inert::of_object(Slot{node.number}.read());
    case kCell:
      // With no GIL, another thread could free what a cell lends us.
      return kFreeThreaded ? Value() : inert::of_object(Slot{node.number, true}.read());
    case kGlobal:
      return global(node.argument.get());
    case kAttribute:
      return inert::attribute(operand(0), node.argument.get());
    case kItem:
      return inert::item(operand(0), operand(1));
    case kLength:
      return operand(0).is(node.argument.get()) ? inert::length(operand(1)) : Value();
    case kStartsWith:
      return inert::starts_with(operand(0), operand(1));
    case kEndsWith:
      return inert::ends_with(operand(0), operand(1));
    case kCompare:
      return inert::compare(operand(0), node.number, operand(1));
    case kIs: {
      const Value value = operand(0);
      return value ? inert::of_bool(value.is(node.operands[1].argument.get())) : Value();
    }
    case kIn:
      return inert::contains(operand(1), operand(0));
    case kNot: {
      const Value holds = inert::truth(operand(0));
      return holds ? inert::of_bool(holds.is(Py_False)) : Value();
    }
    case kAnd:
      return connect(node, Py_False);
    case kOr:
      return connect(node, Py_True);
    case kArithmetic:
      return inert::calculate(operand(0), static_cast<inert::Arithmetic>(node.number), operand(1));
  }
  return {};
}

/// The first operand whose truth is `decisive`, or else the last.
Value Predicate::connect(const Node& node, const PyObject* decisive) const {
  Value value;
  for (const Node& operand : node.operands) {
    value = evaluate(operand);
    const Value holds = inert::truth(value);
    if (!holds) return {};
    if (holds.is(decisive)) break;
  }
  return value;
}

Value Predicate::global(PyObject* name) const {
  // With no GIL, another thread could free what a dict lends us.
  if (kFreeThreaded) return {};
  // One code object can run with several sets of globals, and a subclass may compute its items.
  PyObject* globals = PyEval_GetGlobals();
  if (globals != globals_.get() || !PyDict_CheckExact(globals)) return {};
  PyObject* value = PyDict_GetItemWithError(globals, name);
  if (value == nullptr) {
    PyObject* builtins = PyEval_GetBuiltins();
    if (PyDict_CheckExact(builtins)) value = PyDict_GetItemWithError(builtins, name);
  }
  return value == nullptr || dapdbg_is_lazy_import(value) ? Value() : inert::of_object(value);
}

}  // namespace dapdbg::cpython
