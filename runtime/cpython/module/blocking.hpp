#pragma once

#include "runtime/cpython/capi/python.hpp"

namespace dapdbg::cpython {

/// The functions of `dapdbg._runtime` that wait for the adapter, the client or a disk, ending with
/// a null entry. They bypass pybind11, so that CPython can end a daemon thread in one by unwinding
/// it. See `Backstop` in bindings.cpp.
PyMethodDef* blocking_functions();

}  // namespace dapdbg::cpython
