#pragma once

#include "runtime/cpython/capi/python.hpp"

#include <cstdint>
#include <limits>
#include <type_traits>

#include "protocol/framing/text.hpp"
#include "protocol/link/fields.hpp"

/// Link structs as Python dicts, and back.
namespace dapdbg::cpython {

template <link::Record T, typename Visit>
bool all_fields(T& record, Visit visit) {
  const auto names = framing::split(T::kFieldNames, ',');
  auto name = names.begin();
  return std::apply(
      [&](auto&... field) { return (visit(std::string(framing::trim(*name++)), field) && ...); },
      record.fields());
}

/// Null, with an exception set, on failure.
template <typename T>
Ref to_python(const T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    return Ref(PyBool_FromLong(value));
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return Ref(PyLong_FromLongLong(static_cast<std::int64_t>(value)));
  } else if constexpr (std::is_same_v<T, std::string>) {
    return from_text(value);
  } else if constexpr (link::kIsA<T, std::vector>) {
    Ref list(PyList_New(0));
    for (const auto& each : value) {
      const Ref item = to_python(each);
      if (!list || !item || PyList_Append(list.get(), item.get()) != 0) return {};
    }
    return list;
  } else {
    const Ref dict(PyDict_New());
    const auto store = [&](const std::string& name, const auto& field) {
      const Ref item = to_python(field);
      return item && PyDict_SetItemString(dict.get(), name.c_str(), item.get()) == 0;
    };
    return dict && all_fields(value, store) ? dict : Ref();
  }
}

/// False if `object` does not have the shape of `T`.
template <typename T>
bool from_python(PyObject* object, T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    value = object == Py_True;
    return PyBool_Check(object);
  } else if constexpr (std::is_integral_v<T>) {
    if (!PyLong_Check(object)) return false;
    int overflow = 0;
    const std::int64_t number = PyLong_AsLongLongAndOverflow(object, &overflow);
    const bool fits = overflow == 0 && std::in_range<T>(number);
    value = fits ? static_cast<T>(number) : std::numeric_limits<T>::max();
    return true;
  } else if constexpr (std::is_enum_v<T>) {
    std::int32_t number = 0;
    if (!from_python(object, number) || number < 0) return false;
    value = static_cast<T>(number);
    return number <= static_cast<std::int32_t>(T::kLast);
  } else if constexpr (std::is_same_v<T, std::string>) {
    if (PyBytes_Check(object)) {
      value.assign(PyBytes_AS_STRING(object), static_cast<std::size_t>(PyBytes_GET_SIZE(object)));
      return true;
    }
    if (!PyUnicode_Check(object)) return false;
    value = to_text(object);
    return true;
  } else if constexpr (link::kIsA<T, std::vector>) {
    if (!PyList_Check(object)) return false;
    for (Py_ssize_t each = 0; each < PyList_GET_SIZE(object); ++each) {
      if (!from_python(PyList_GET_ITEM(object, each), value.emplace_back())) return false;
    }
    return true;
  } else {
    return PyDict_Check(object) && all_fields(value, [&](const std::string& name, auto& field) {
             PyObject* item = PyDict_GetItemString(object, name.c_str());
             return item == nullptr || from_python(item, field);
           });
  }
}

}  // namespace dapdbg::cpython
