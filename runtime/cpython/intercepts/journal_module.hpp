#pragma once

#include "runtime/cpython/capi/python.hpp"

namespace dapdbg::cpython::journal {

/// Adds `Meter` and the journal's functions, which runtime/python/dapdbg/_runtime.pyi describes.
/// Sets an error if false.
bool add_to(PyObject* module);

}  // namespace dapdbg::cpython::journal
