#pragma once

#include <cstdint>
#include <functional>

#include "runtime/os/threads.hpp"

/// Work that needs the GIL and has no parked thread to do it. Each task gets a thread of its
/// own, so one that never ends holds up no other, and an idle job has no such thread at all.
namespace dapdbg::cpython::gil_tasks {

/// Optional tasks are refused while many are waiting. The caller bounds the vital ones.
enum class Need : std::uint8_t { kOptional, kVital };

enum class Outcome : std::uint8_t { kStarted, kRefused, kNoThread };

/// Any thread, with or without the GIL.
Outcome run(std::function<void()> work, Need need = Need::kOptional,
            os::Stack stack = os::Stack::kOurPython);

/// The same, for work that may last as long as the process: `finish` does not wait for it, and
/// CPython ends its thread as it ends a daemon thread.
bool run_as_daemon(std::function<void()> work, os::Stack stack);

/// Around `os.fork`, with the GIL. Making a thread state takes a lock of CPython's that a child
/// would inherit locked, so no task starts in between.
void before_fork();
/// Whether the calling thread has called `before_fork`, and the fork is not over. Needs no GIL.
bool is_forking();
void after_fork_in_parent();
/// Also at import.
void reset();

/// At exit, with the GIL: lets the tasks that are under way finish, and refuses new ones.
void finish();

}  // namespace dapdbg::cpython::gil_tasks
