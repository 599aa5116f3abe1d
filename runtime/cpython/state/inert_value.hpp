#pragma once

#include "runtime/cpython/capi/python.hpp"

#include <cstdint>

/// Python's operators, for those values where they run no Python code, make no object and cannot
/// raise. Every other case, such as a subclass, an overflow or a division by zero, is unknown. So
/// a result that is known is exactly Python's.
namespace dapdbg::cpython::inert {

struct Value {
  enum class Kind : std::uint8_t { kUnknown, kInt, kFloat, kObject };

  Kind kind = Kind::kUnknown;
  union {
    std::int64_t integer = 0;
    double real;
    PyObject* object;  ///< Borrowed. It stays alive, since nothing runs that could free it.
  };

  explicit operator bool() const { return kind != Kind::kUnknown; }
  [[nodiscard]] bool is(const PyObject* other) const {
    return kind == Kind::kObject && object == other;
  }
};

inline Value of_int(std::int64_t integer) {
  return {.kind = Value::Kind::kInt, .integer = integer};
}
inline Value of_bool(bool holds) {
  return {.kind = Value::Kind::kObject, .object = holds ? Py_True : Py_False};
}
/// Null is unknown.
Value of_object(PyObject* object);

/// `comparison` is one of `Py_LT` to `Py_GE`.
template <typename Number>
bool holds(Number left, int comparison, Number right) {
  constexpr unsigned kIfLess = 1U << Py_LT | 1U << Py_LE | 1U << Py_NE;
  constexpr unsigned kIfEqual = 1U << Py_LE | 1U << Py_EQ | 1U << Py_GE;
  constexpr unsigned kIfGreater = 1U << Py_GT | 1U << Py_GE | 1U << Py_NE;
  unsigned true_ones = 1U << Py_NE;  // For NaN.
  if (left < right) true_ones = kIfLess;
  if (left == right) true_ones = kIfEqual;
  if (left > right) true_ones = kIfGreater;
  return ((true_ones >> comparison) & 1U) != 0;
}

enum class Arithmetic : std::uint8_t { kAdd, kSubtract, kMultiply, kDivide, kFloor, kModulo, kAnd };

Value truth(Value value);
Value compare(Value left, int comparison, Value right);
Value calculate(Value left, Arithmetic operation, Value right);
Value length(Value sized);
Value item(Value container, Value key);
Value attribute(Value owner, PyObject* name);
Value contains(Value text, Value part);
Value starts_with(Value text, Value part);
Value ends_with(Value text, Value part);

}  // namespace dapdbg::cpython::inert
