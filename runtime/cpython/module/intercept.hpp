#pragma once

#include <span>

#include "runtime/cpython/capi/python.hpp"

namespace dapdbg::cpython {

/// The type `Intercept`, which runtime/python/dapdbg/_runtime.pyi describes. It is native so that
/// it adds no frame to a traceback, and no level to a warning's `stacklevel`.
Ref make_intercept_type();

/// The function that an `Intercept` stands for, or null for any other object.
PyObject* intercepted_function(PyObject* intercept);

/// Calls `function` through `call`, with the hooks of each `Intercept` around it, the first
/// outermost.
Ref call_with_hooks(std::span<const Ref> intercepts, ternaryfunc call, PyObject* function,
                    PyObject* arguments, PyObject* keywords);

}  // namespace dapdbg::cpython
