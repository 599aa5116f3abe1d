#pragma once

#include "runtime/cpython/capi/python.hpp"

#include <atomic>

/// Takes a thread back to the start of a call. CPython cannot restart a frame, so an exception
/// unwinds the stack to an `Intercept` with a `retry` hook, which calls again. Each function acts
/// on the calling thread, which holds the GIL.
namespace dapdbg::cpython::replay {

namespace detail {
/// How many are on their way back. It saves each call a look-up of thread-local storage.
inline std::atomic<int> threads{0};
PyObject* pending();
}  // namespace detail

/// Nothing stops the thread from now until `arrive`. The caller raises `request`.
void begin(Ref request, bool stops_on_arrival);

/// The request under way, or null. It is kept here since a bare `except` may swallow the exception.
inline PyObject* pending() {
  return detail::threads.load(std::memory_order_relaxed) > 0 ? detail::pending() : nullptr;
}

/// The call is about to be made again.
void arrive();

}  // namespace dapdbg::cpython::replay
