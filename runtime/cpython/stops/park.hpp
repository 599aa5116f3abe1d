#pragma once

#include "runtime/cpython/capi/python.hpp"

#include "protocol/link/messages.hpp"

namespace dapdbg::cpython {

/// Stops the calling thread until the client lets it go, and has it answer questions meanwhile, so
/// that an evaluation sees its thread-locals. It waits without the GIL and without any lock of
/// ours. `frame` is the innermost live frame to show, and `exception`'s traceback is shown above
/// it; either may be null. With no client it returns at once.
///
/// The caller is `Exclusive`. False means that a signal handler raised, or that the client asked
/// for a replay, and the exception is set.
bool park(link::Stopped stop, PyFrameObject* frame, PyObject* exception);

/// How many stops this process has begun, or -1 during one. It tells whether a span of time had
/// any.
std::int64_t stop_count();

/// For an evaluation: has its thread leave the stop, unasked, once it has answered.
void end_stop();

}  // namespace dapdbg::cpython
