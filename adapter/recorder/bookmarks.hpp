#pragma once

#include "adapter/core/job.hpp"
#include "adapter/recorder/failure.hpp"

/// Takes what a replay needs from the journals (protocol/link/bookmark.hpp), and puts it in a
/// recording as docs/recordings.md describes. Nothing that a process has written there is trusted.
namespace dapdbg::recorder {

/// Those of the failed thread. For a failure in the code that consumes a batch, also those of the
/// worker that made it. They must be taken before the thread goes on.
std::vector<BookmarkCopy> copy_bookmarks(core::Job& job, const Failure& failure);

/// Adds them to what `Recording::replay` has already.
void add_bookmarks(const std::vector<BookmarkCopy>& bookmarks, recording::Recording& whole);

}  // namespace dapdbg::recorder
