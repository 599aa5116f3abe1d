#pragma once

#include "runtime/cpython/capi/python.hpp"

namespace dapdbg::cpython {

/// The type `Intercept`, which runtime/python/dapdbg/_runtime.pyi describes. It is native so that
/// it adds no frame to a traceback, and no level to a warning's `stacklevel`.
Ref make_intercept_type();

}  // namespace dapdbg::cpython
