#pragma once

#include "runtime/cpython/capi/python.hpp"

/// Before 3.12 a thread has one trace function. Ours shares the slot: it calls the thread's own
/// first and leaves `c_traceobj` alone, so coverage keeps working and `sys.gettrace()` is
/// unchanged.
namespace dapdbg::cpython::trace_slot {

/// Gets the events of every thread that is traced, as a trace function does.
using Handler = int (*)(PyFrameObject* frame, int what, PyObject* argument);
void set_handler(Handler handler);

namespace detail {
bool is_ours(Py_tracefunc function);
}

inline bool is_traced(const PyThreadState* state) {
  return state->c_tracefunc != nullptr && detail::is_ours(state->c_tracefunc);
}

/// Whether the program has a trace function of its own on this thread.
bool has_own_tracer(const PyThreadState* state);

/// Any thread's state, with the GIL. It takes effect in the frame that is running there.
void set_traced(PyThreadState* state, bool traced);

/// Makes `sys.settrace` put our function back around the one that it installs.
void survive_settrace();

}  // namespace dapdbg::cpython::trace_slot
