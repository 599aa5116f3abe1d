#pragma once

#include "runtime/cpython/python.hpp"

namespace dapdbg::cpython {

/// The functions of `dapdbg._runtime` that may let go of the GIL for long, ending with a null
/// entry. They bypass pybind11: CPython ends a daemon thread that wants the GIL back during
/// finalization by unwinding it, and pybind11's frames would release objects on the way.
PyMethodDef* blocking_functions();

}  // namespace dapdbg::cpython
