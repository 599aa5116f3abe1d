#pragma once

#include "runtime/cpython/state/predicate.hpp"

#include <optional>
#include <vector>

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

  /// See `Predicate::is_false`.
  [[nodiscard]] bool is_plainly_false() const { return predicate_ && predicate_->is_false(); }

 private:
  std::optional<Predicate> predicate_;
  std::vector<Slot> slots_;
  Ref direct_;   ///< Takes the values of `slots_`. Absent if the expression needs more than those.
  Ref general_;  ///< Takes the frame.
};

}  // namespace dapdbg::cpython
