// The interpreter's own way in, from Python 3.14 on: sys.remote_exec (PEP 768).
#pragma once

#include <sys/types.h>

#include <filesystem>

#include "adapter/inject/deadline.hpp"

namespace dapdbg::inject {

/// Asks the main thread of `pid` to run `script` when it next runs Python code. The request
/// replaces any that is still waiting.
///
/// False if this way is not open. Throws Error if the process has opted out of remote debugging.
bool request_remote_exec(pid_t pid, const std::filesystem::path& script, const Deadline& deadline);

/// Takes back a request that is still waiting. Left alone, it would one day print an error about
/// the missing script on the job's stderr, or run a stranger's file of that name.
void withdraw_remote_exec(pid_t pid);

}  // namespace dapdbg::inject
