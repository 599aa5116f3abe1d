#pragma once

#include "runtime/cpython/capi/python.hpp"

#include <functional>

#include "protocol/link/queries.hpp"

/// The interpreter's threads. Every function needs the GIL.
namespace dapdbg::cpython {

enum class Threads : std::uint8_t { kPrograms, kOursToo };

/// Calls `visit` for each thread state, by default not the debugger's own, while no thread can
/// change its stack. `visit` must not run Python code or drop the last reference to anything.
void for_each_thread(const std::function<void(PyThreadState*)>& visit,
                     Threads which = Threads::kPrograms);

/// Calls `visit` on a thread's frames, innermost first, until it returns false.
void for_each_frame(PyThreadState* state, const std::function<bool(PyFrameObject*)>& visit);

link::NativeThread native_id(PyThreadState* state);

/// Hides the calling thread from the client, and from every hook, for the rest of its life.
void mark_own_thread();

}  // namespace dapdbg::cpython
