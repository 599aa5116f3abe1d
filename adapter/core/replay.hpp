#pragma once

#include "adapter/core/job.hpp"

namespace dapdbg::core {

/// How the thread set off.
struct Replayed {
  /// False for a stage with none of the user's code, which has no first line to stop at.
  bool stops = true;
  bool all_threads_run = false;
};

/// Runs again the pipeline stage that a frame belongs to, after every process has taken any edits
/// to its files. Throws if the frame's thread is not parked; after an error it stays where it was.
/// The work is done by runtime/python/dapdbg/_inspector/replay.py.
void replay(Job& job, FrameId frame, Done<Replayed> done);

}  // namespace dapdbg::core
