// When a thread may be made to call pthread_create.
//
// That function allocates, and takes locks of the C library and the loader. A thread that is in
// the middle of such work would deadlock on itself or corrupt the heap.
#pragma once

#include <sys/types.h>

#include "adapter/inject/target.hpp"
#include "adapter/inject/x86_64/tracee.hpp"

namespace dapdbg::inject {

/// A guess, made without touching the thread. Stopping one that sleeps in another kind of call
/// could cut a large write short.
bool is_worth_stopping(pid_t pid, pid_t thread);

/// The verdict on a stopped thread.
bool is_at_safe_point(pid_t pid, pid_t thread, const Target& target, const ThreadState& state);

}  // namespace dapdbg::inject
