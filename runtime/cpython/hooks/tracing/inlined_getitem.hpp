#pragma once

#include "runtime/cpython/capi/python.hpp"

/// Before 3.11.4, a hot `obj[i]` enters a Python `__getitem__` without asking the frame evaluator
/// (CPython gh-104405), and that is the DataLoader's own call. The shortcut keeps 16 bits of the
/// function's version, so a function with a larger version never takes it.
namespace dapdbg::cpython::inlined_getitem {

/// Keeps one function off the shortcut.
void prevent(PyObject* function);
/// Takes every function that is on the shortcut already off it.
void undo_all();

}  // namespace dapdbg::cpython::inlined_getitem
