#pragma once

#include <Python.h>

/// One thread's distance from a `RecursionError`. Every function needs the GIL.
namespace dapdbg::cpython {

/// `calls` may be negative.
void allow_more_recursion(PyThreadState* state, int calls);

/// Leaves the calling thread at most that many more calls. A program may have set a limit that no
/// stack can reach, and endless recursion would then crash it.
void limit_recursion(int calls);

}  // namespace dapdbg::cpython
