#pragma once

#include "runtime/cpython/capi/python.hpp"

#include <optional>
#include <vector>

#include "runtime/cpython/capi/internals.h"

namespace dapdbg::cpython {

/// A condition or a log message, compiled once for one code object by
/// dapdbg/_inspector/expressions.py. It is evaluated in the running frame, straight from the
/// frame's slots: no dict of locals is built.
class Expression {
 public:
  /// `compiler` names a function of dapdbg._inspector.expressions. Nothing, with an exception set,
  /// on failure.
  static std::optional<Expression> compile(const char* compiler, const std::string& source);

  /// Null, with an exception set, on failure.
  [[nodiscard]] Ref evaluate() const;

  /// True only if this is `variable <op> constant` and is false. It runs no Python code.
  [[nodiscard]] bool is_plainly_false() const {
    if (!constant_) return false;
    PyObject* value = read(compared_);
    if (value == nullptr || !Py_IS_TYPE(value, Py_TYPE(constant_.get()))) return false;
    if (const auto left = small_int(value); left && small_constant_) {
      return !holds(*left, *small_constant_);
    }
    return Ref(Py_TYPE(value)->tp_richcompare(value, constant_.get(), comparison_)).get() ==
           Py_False;
  }

 private:
  struct Slot {
    int index = 0;
    bool is_cell = false;
  };

  static PyObject* read(Slot slot) {
    PyObject* value = dapdbg_running_slot(PyThreadState_Get(), slot.index);
    return slot.is_cell && value != nullptr && PyCell_Check(value) ? PyCell_GET(value) : value;
  }

  [[nodiscard]] bool holds(Py_ssize_t left, Py_ssize_t right) const {
    if (left == right) return comparison_ == Py_EQ || comparison_ == Py_LE || comparison_ == Py_GE;
    if (comparison_ == Py_EQ || comparison_ == Py_NE) return comparison_ == Py_NE;
    return (left < right) == (comparison_ == Py_LT || comparison_ == Py_LE);
  }

  std::vector<Slot> slots_;
  Ref direct_;   ///< Takes the values of `slots_`. Absent if the expression needs more than those.
  Ref general_;  ///< Takes the frame.
  // For `variable <op> constant`.
  Slot compared_;
  Ref constant_;
  std::optional<Py_ssize_t> small_constant_;
  int comparison_ = Py_EQ;
};

}  // namespace dapdbg::cpython
