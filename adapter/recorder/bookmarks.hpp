#pragma once

#include "adapter/core/job.hpp"
#include "adapter/recorder/failure.hpp"
#include "adapter/recorder/members.hpp"

namespace dapdbg::recorder {

/// Takes what a replay needs from the journals (protocol/link/bookmark.hpp). Nothing that a process
/// has written there is trusted.
class Bookmarks {
 public:
  Bookmarks(core::Job& job, const Members& members) : job_(job), members_(members) {}

  // Both while it is among the members.
  void process_joined(core::ProcessId process);
  void process_leaving(core::ProcessId process);

  /// Those of the failed thread. For a failure in the code that consumes a batch, also those of the
  /// worker that made it. They must be taken before the thread goes on.
  [[nodiscard]] std::vector<BookmarkCopy> copy_for(const Failure& failure) const;

 private:
  struct Worker {
    pid_t pid = 0;
    std::vector<core::ProcessId> ancestors;
    core::Journals::Shared journal;
  };

  /// Nothing unless it is a loader's worker.
  [[nodiscard]] std::optional<Worker> as_worker(core::ProcessId process) const;

  core::Job& job_;
  const Members& members_;
  /// An exception ends a loader's workers on its way out of the loop, before it is known to be a
  /// failure. So they are kept until their parent starts another process.
  std::vector<Worker> ended_;
};

/// Adds them to what `Recording::replay` has already, as docs/recordings.md describes.
void add_bookmarks(const std::vector<BookmarkCopy>& bookmarks, recording::Recording& whole);

}  // namespace dapdbg::recorder
