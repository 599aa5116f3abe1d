#pragma once

#include <atomic>

namespace dapdbg::cpython {

/// A notebook shows its workers' failures with no client. While this is on, the process is observed
/// and those failures are reported, whatever the config says. A forked child inherits it.
inline std::atomic<bool> are_post_mortems_wanted{false};

}  // namespace dapdbg::cpython
