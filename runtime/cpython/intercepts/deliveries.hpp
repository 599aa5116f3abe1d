#pragma once

#include "runtime/cpython/capi/python.hpp"

/// What is done for each batch that a DataLoader hands to its consumer: the wait is entered in the
/// journal, and the batch is noted until _integrations/torch/deliveries.py is asked about it.
namespace dapdbg::cpython::deliveries {

/// Adds `EpochRecord` and its functions, which runtime/python/dapdbg/_runtime.pyi describes. Sets
/// an error if false.
bool add_to(PyObject* module);

}  // namespace dapdbg::cpython::deliveries
