#pragma once

#include "runtime/cpython/capi/python.hpp"

/// Puts an `Intercept`'s hooks on a function itself, and not on a wrapper under its name.
///
/// The function gets a subtype of its own type, which differs only in how it is called. CPython's
/// fast paths test for the exact type, so every call takes ours. The function keeps its identity,
/// so it pickles, binds and compares as before, and references that were taken earlier see the
/// hooks too. Only `type(function) is FunctionType` can tell.
namespace dapdbg::cpython::patches {

/// `install` and `uninstall`, which runtime/python/dapdbg/_runtime.pyi describes.
PyMethodDef* functions();

}  // namespace dapdbg::cpython::patches
