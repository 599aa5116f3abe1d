#pragma once

#include "adapter/core/job.hpp"
#include "adapter/recorder/failure.hpp"

/// Each of these calls `done` once, in `timeout` at most, and never before it returns. What went
/// wrong is in the capture's notes.
namespace dapdbg::recorder {

using Captured = std::function<void(Capture)>;

/// A parked thread answers for itself. Any other is looked at by a thread that takes the GIL.
void capture_thread(core::Job& job, core::ProcessId process, link::CaptureQuery query,
                    std::chrono::milliseconds timeout, Captured done);

/// For a thread in a signal handler, where no Python code can run: its stack with the native
/// frames, and the variables that are safe to read, with `levels` below each.
void capture_crash(core::Job& job, core::Place place, int levels, std::chrono::milliseconds timeout,
                   Captured done);

}  // namespace dapdbg::recorder
