#include "runtime/cpython/state/inert_value.hpp"

namespace dapdbg::cpython::inert {
namespace {

using enum Value::Kind;

/// Up to here, every integer is exactly some double.
constexpr std::int64_t kLargestExact = std::int64_t{1} << 53;
/// A dict is searched from end to end, which is for a sample's few fields.
constexpr Py_ssize_t kLargestDict = 32;

Value of_float(double real) { return {.kind = kFloat, .real = real}; }

bool has_type(Value value, const PyTypeObject& type) {
  return value.kind == kObject && Py_TYPE(value.object) == &type;
}
bool is_text(Value value) { return has_type(value, PyUnicode_Type); }

Value as_number(Value value) {
  if (has_type(value, PyBool_Type)) return of_int(value.is(Py_True) ? 1 : 0);
  return value.kind == kObject ? Value() : value;
}

std::optional<double> as_double(Value number) {
  if (number.kind == kFloat) return number.real;
  if (number.integer < -kLargestExact || number.integer > kLargestExact) return std::nullopt;
  return static_cast<double>(number.integer);
}

bool is_scalar(Value value) { return as_number(value) || is_text(value) || value.is(Py_None); }

Value calculate_ints(std::int64_t left, Arithmetic operation, std::int64_t right) {
  using enum Arithmetic;
  std::int64_t result = 0;
  switch (operation) {
    case kAdd:
      return __builtin_add_overflow(left, right, &result) ? Value() : of_int(result);
    case kSubtract:
      return __builtin_sub_overflow(left, right, &result) ? Value() : of_int(result);
    case kMultiply:
      return __builtin_mul_overflow(left, right, &result) ? Value() : of_int(result);
    case kAnd:
      return of_int(left & right);
    default:
      break;
  }
  if (right == 0 || left == INT64_MIN) return {};
  // C rounds a quotient towards zero, and Python downwards.
  const std::int64_t excess = left % right != 0 && (left < 0) != (right < 0) ? 1 : 0;
  return of_int(operation == kFloor ? (left / right) - excess : (left % right) + (excess * right));
}

Value calculate_floats(double left, Arithmetic operation, double right) {
  using enum Arithmetic;
  switch (operation) {
    case kAdd:
      return of_float(left + right);
    case kSubtract:
      return of_float(left - right);
    case kMultiply:
      return of_float(left * right);
    case kDivide:
      return right == 0 ? Value() : of_float(left / right);
    default:
      return {};
  }
}

/// A look-up by hash would call the `__eq__` of any other kind of key that it met.
Value field(PyObject* dict, PyObject* name) {
  if (PyDict_GET_SIZE(dict) > kLargestDict) return {};
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  PyObject* found = nullptr;
  for (Py_ssize_t position = 0; PyDict_Next(dict, &position, &key, &value) != 0;) {
    if (!PyUnicode_CheckExact(key)) return {};
    if (found == nullptr && PyUnicode_Compare(key, name) == 0) found = value;
  }
  return of_object(found);
}

Value matches(Value text, Value part, int end) {
  if (!is_text(text) || !is_text(part)) return {};
  return of_bool(PyUnicode_Tailmatch(text.object, part.object, 0, PY_SSIZE_T_MAX, end) > 0);
}

}  // namespace

Value of_object(PyObject* object) {
  if (object == nullptr) return {};
  if (const auto small = small_int(object)) return of_int(*small);
  if (PyFloat_CheckExact(object)) return of_float(PyFloat_AS_DOUBLE(object));
  if (!PyLong_CheckExact(object)) return {.kind = kObject, .object = object};
  int overflow = 0;
  const std::int64_t integer = PyLong_AsLongLongAndOverflow(object, &overflow);
  return overflow == 0 ? of_int(integer) : Value();
}

Value truth(Value value) {
  if (has_type(value, PyBool_Type)) return value;
  if (value.kind == kFloat) return of_bool(value.real != 0);
  if (value.is(Py_None)) return of_bool(false);
  const Value count = value.kind == kInt ? value : length(value);
  return count ? of_bool(count.integer != 0) : Value();
}

Value compare(Value left, int comparison, Value right) {
  if (const Value first = as_number(left), second = as_number(right); first && second) {
    if (first.kind == kInt && second.kind == kInt) {
      return of_bool(holds(first.integer, comparison, second.integer));
    }
    const auto x = as_double(first);
    const auto y = as_double(second);
    return x && y ? of_bool(holds(*x, comparison, *y)) : Value();
  }
  if (is_text(left) && is_text(right)) {
    return of_bool(holds(PyUnicode_Compare(left.object, right.object), comparison, 0));
  }
  const bool is_ordering = comparison != Py_EQ && comparison != Py_NE;
  if (is_ordering || !is_scalar(left) || !is_scalar(right)) return {};
  return of_bool((left.is(Py_None) && right.is(Py_None)) == (comparison == Py_EQ));
}

Value calculate(Value left, Arithmetic operation, Value right) {
  // `True & True` is no `int`.
  if (operation == Arithmetic::kAnd && (left.kind != kInt || right.kind != kInt)) return {};
  const Value first = as_number(left);
  const Value second = as_number(right);
  if (!first || !second) return {};
  if (first.kind == kInt && second.kind == kInt && operation != Arithmetic::kDivide) {
    return calculate_ints(first.integer, operation, second.integer);
  }
  const auto x = as_double(first);
  const auto y = as_double(second);
  return x && y ? calculate_floats(*x, operation, *y) : Value();
}

Value length(Value sized) {
  if (sized.kind != kObject) return {};
  PyObject* object = sized.object;
  if (PyList_CheckExact(object)) return of_int(PyList_GET_SIZE(object));
  const bool is_builtin = PyUnicode_CheckExact(object) || PyTuple_CheckExact(object) ||
                          PyDict_CheckExact(object) || PyBytes_CheckExact(object) ||
                          PyAnySet_CheckExact(object);
  return is_builtin ? of_int(PyObject_Size(object)) : Value();
}

Value item(Value container, Value key) {
  // With no GIL, another thread could free what a list or a dict lends us.
  if (!kFreeThreaded && has_type(container, PyDict_Type) && is_text(key)) {
    return field(container.object, key.object);
  }
  const bool is_list = !kFreeThreaded && has_type(container, PyList_Type);
  if (key.kind != kInt || !(is_list || has_type(container, PyTuple_Type))) return {};
  const Py_ssize_t size = PySequence_Fast_GET_SIZE(container.object);
  if (key.integer < -size || key.integer >= size) return {};
  const Py_ssize_t index = key.integer < 0 ? key.integer + size : key.integer;
  return of_object(PySequence_Fast_GET_ITEM(container.object, index));
}

Value attribute(Value owner, PyObject* name) {
  if (kFreeThreaded || owner.kind != kObject) return {};
  PyTypeObject* type = Py_TYPE(owner.object);
  if (type->tp_getattro != PyObject_GenericGetAttr) return {};
  PyObject* member = _PyType_Lookup(type, name);
  if (member != nullptr && Py_TYPE(member)->tp_descr_get != nullptr) return {};
  // The instance or its class has a reference too. The last argument asks for no AttributeError.
  return of_object(Ref(_PyObject_GenericGetAttrWithDict(owner.object, name, nullptr, 1)).get());
}

Value contains(Value text, Value part) {
  if (!is_text(text) || !is_text(part)) return {};
  const int found = PyUnicode_Contains(text.object, part.object);
  if (found < 0) PyErr_Clear();  // It had no memory to widen the part's characters.
  return found < 0 ? Value() : of_bool(found != 0);
}

Value starts_with(Value text, Value part) { return matches(text, part, -1); }
Value ends_with(Value text, Value part) { return matches(text, part, 1); }

}  // namespace dapdbg::cpython::inert
