#pragma once

#include "adapter/recorder/ledger.hpp"
#include "adapter/recorder/mask.hpp"
#include "adapter/recorder/members.hpp"
#include "adapter/recorder/settings.hpp"

namespace dapdbg::recorder {

/// A recording that lacks only what takes the disk, or much time, to add.
struct Draft {
  recording::Recording recording;
  std::vector<std::string> user_files;
  Mask mask;
};

/// Notes what a process that has just joined says of the whole job.
void add_member(const Member& member, Draft& draft);

/// Puts together all that is known of the verdict's cause. `draft` has what holds for the whole
/// job.
void assemble(const Ledger::Verdict& verdict, Draft& draft);

/// Adds the sources, masks it, and leaves out what does not fit. For any thread.
recording::Recording finish(Draft draft, const Settings& settings);

/// Such as "ValueError: bad crop (DataLoader worker 1, sample 7, train.py:12)".
std::string headline(const recording::Recording& recording);

}  // namespace dapdbg::recorder
