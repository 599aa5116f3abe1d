// The way in that needs no help from the interpreter: ptrace.
#pragma once

#include <sys/types.h>

#include <string_view>

#include "adapter/inject/deadline.hpp"

namespace dapdbg::inject {

/// Starts a thread in `pid` that takes the GIL like any native callback, runs `source` and ends.
///
/// One of the job's threads is borrowed for the call to pthread_create, and for nothing else, at a
/// point where that call is safe. So the interpreter is never entered from an unknown state, and a
/// main thread that is blocked is no obstacle. Does not wait for `source` to run. Throws Error.
void start_python_thread(pid_t pid, std::string_view source, const Deadline& deadline);

}  // namespace dapdbg::inject
