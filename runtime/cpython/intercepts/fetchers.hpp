#pragma once

#include "runtime/cpython/capi/python.hpp"

/// What is done for each batch that a DataLoader makes. _integrations/torch/fetchers.py does it in
/// Python for the first batches, and whenever anything has changed. In between, the stand-in that
/// it made is used again from here.
namespace dapdbg::cpython::fetchers {

/// Adds `Bound`, `FetcherRecord` and their functions, which runtime/python/dapdbg/_runtime.pyi
/// describes. Sets an error if false.
bool add_to(PyObject* module);

}  // namespace dapdbg::cpython::fetchers
