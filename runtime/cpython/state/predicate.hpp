#pragma once

#include "runtime/cpython/state/inert_value.hpp"

#include <vector>

#include "runtime/cpython/capi/internals.h"

namespace dapdbg::cpython {

/// A variable's place in a frame.
struct Slot {
  int index = 0;
  bool is_cell = false;

  /// From the running frame. Borrowed, and null if it is unbound.
  [[nodiscard]] PyObject* read() const {
    PyObject* value = dapdbg_running_slot(PyThreadState_Get(), index);
    return is_cell && value != nullptr && PyCell_Check(value) ? PyCell_GET(value) : value;
  }
};

/// A condition as dapdbg/_inspector/predicates.py translates it, for one code object. It dismisses
/// most hits without running any Python code. Python evaluates the rest from the start.
class Predicate {
 public:
  /// `globals` are those for which the names were resolved. Nothing, with an exception set, on
  /// failure.
  static std::optional<Predicate> make(PyObject* tree, PyObject* globals);

  /// True only if Python would find it false in the running frame, with no effect and no error.
  [[nodiscard]] bool is_false() const {
    if (!shortcut_) return is_tree_false();
    PyObject* value = shortcut_->variable.read();
    const auto number = value != nullptr ? small_int(value) : std::nullopt;
    if (!number) return is_tree_false();
    return !inert::holds<std::int64_t>(*number, shortcut_->comparison, shortcut_->constant);
  }

 private:
  enum class Operation : std::uint8_t;

  struct Node {
    Operation operation{};
    int number = 0;  ///< A slot, a field, a comparison or an `inert::Arithmetic`.
    Ref argument;
    inert::Value constant;
    std::vector<Node> operands;
  };

  /// The commonest condition of all, `variable <op> integer`.
  struct Shortcut {
    Slot variable;
    int comparison = Py_EQ;
    std::int64_t constant = 0;
  };

  static bool parse(PyObject* tree, Node& node);

  [[nodiscard]] bool is_tree_false() const;
  [[nodiscard]] inert::Value evaluate(const Node& node) const;
  [[nodiscard]] inert::Value connect(const Node& node, const PyObject* decisive) const;
  [[nodiscard]] inert::Value global(PyObject* name) const;

  std::optional<Shortcut> shortcut_;
  Node root_;
  Ref globals_;
};

}  // namespace dapdbg::cpython
