#pragma once

#include "runtime/cpython/capi/python.hpp"

#include <span>
#include <vector>

namespace dapdbg::cpython {

/// A call's arguments as a vectorcall has them. They are borrowed.
struct Arguments {
  PyObject* const* values = nullptr;
  std::size_t count_and_flag = 0;
  PyObject* names = nullptr;

  [[nodiscard]] Py_ssize_t count() const { return PyVectorcall_NARGS(count_and_flag); }
  /// Whether there are just so many, and none is passed by keyword.
  [[nodiscard]] bool are(Py_ssize_t positional) const {
    return count() == positional && names == nullptr;
  }
};

/// The same as a hook in Python sees them.
struct PackedArguments {
  Ref positional;  ///< A tuple. Null if packing has failed, with an error set.
  Ref keywords;    ///< A dict, or null.

  static PackedArguments from(const Arguments& arguments) {
    const Py_ssize_t count = arguments.count();
    PackedArguments packed{Ref(PyTuple_New(count)), {}};
    for (Py_ssize_t at = 0; packed.positional && at < count; ++at) {
      PyTuple_SET_ITEM(packed.positional.get(), at, Py_NewRef(arguments.values[at]));
    }
    if (arguments.names == nullptr || !packed.positional) return packed;
    packed.keywords = Ref(PyDict_New());
    for (Py_ssize_t at = 0; packed.keywords && at < PyTuple_GET_SIZE(arguments.names); ++at) {
      PyObject* name = PyTuple_GET_ITEM(arguments.names, at);
      if (PyDict_SetItem(packed.keywords.get(), name, arguments.values[count + at]) != 0) return {};
    }
    return packed.keywords ? packed : PackedArguments{};
  }

  /// Returns what `callee` makes of them as `Arguments`.
  template <typename Callee>
  PyObject* unpack_for(Callee callee) const {
    const auto count = static_cast<std::size_t>(PyTuple_GET_SIZE(positional.get()));
    const std::span first(&PyTuple_GET_ITEM(positional.get(), 0), count);
    if (!keywords || PyDict_GET_SIZE(keywords.get()) == 0) return callee({first.data(), count});
    const Ref names(PySequence_Tuple(keywords.get()));
    const Ref rest(names ? PyDict_Values(keywords.get()) : nullptr);
    if (!rest) return nullptr;
    std::vector<PyObject*> values(first.begin(), first.end());
    for (Py_ssize_t at = 0; at < PyList_GET_SIZE(rest.get()); ++at) {
      values.push_back(PyList_GET_ITEM(rest.get(), at));
    }
    return callee({values.data(), count, names.get()});
  }
};

}  // namespace dapdbg::cpython
