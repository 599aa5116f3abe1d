#pragma once

#include "runtime/cpython/state/hook_state.hpp"

namespace dapdbg::cpython {

/// One of the two is linked in: monitoring/ from 3.12 on, and tracing/ before.
Backend make_backend();

}  // namespace dapdbg::cpython
