#pragma once

#include "runtime/cpython/intercepts/intercept.hpp"

namespace dapdbg::cpython {

/// What a `SideTable` (_base/side_table.py) has for `key`, given the table's `entries`. If that is
/// no `Value`, the hook `make` is called with `key`, and is to add one.
///
/// Null, with an error set, as for `Call::ask`. Any other object if there is still no `Value`.
template <typename Value>
Ref look_up_beside(const Call& call, PyObject* entries, PyObject* key, PyObject* make) {
  {
    const Exclusive exclusive;
    const Ref id(PyLong_FromVoidPtr(key));
    if (!id) return {};
    if (PyObject* entry = PyDict_GetItemWithError(entries, id.get())) {
      PyObject* value = PyTuple_GET_ITEM(entry, 0);
      if (NativeType<Value>::find(value) != nullptr) return Ref::borrow(value);
    }
  }
  return call.ask(make, {key});
}

}  // namespace dapdbg::cpython
