#pragma once

#include "adapter/core/job.hpp"
#include "adapter/recorder/output.hpp"

namespace dapdbg::recorder {

/// Records the job as it is now to a file of its own, whether or not its failures are recorded.
/// It stops no thread. `done` gets the file's path.
void take_snapshot(core::Job& job, Output& output, const Settings& settings,
                   const core::Done<std::string>& done);

}  // namespace dapdbg::recorder
