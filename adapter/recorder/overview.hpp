#pragma once

#include <span>

#include "adapter/core/job.hpp"
#include "adapter/recorder/failure.hpp"
#include "adapter/recorder/members.hpp"

namespace dapdbg::recorder {

/// By its name alone, since a process whose GIL is stuck cannot say which files are the user's.
bool looks_like_users(const std::string& path);

/// What is known of a process without asking it: its memory, and what its journal says.
recording::Process describe(core::Job& job, core::ProcessId id, const Member& member);

/// Asks every process for its stacks, and then for what takes the GIL to know. Each of the two
/// waits for `timeout` at most. Those that join meanwhile then have a second for their stacks.
/// What it returns fills up as the answers come, and `done` is called when it is whole, which may
/// be at once. `members` must last until then.
std::shared_ptr<const Overview> take_overview(core::Job& job, const Members& members,
                                              std::chrono::seconds timeout,
                                              std::function<void()> done);

struct ThreadRef {
  std::int32_t pid = 0;
  std::int32_t thread = 0;
};
/// The thread to look at first: the one that others wait for, or else `suspect`, or else the main
/// thread that has the fewest others at the same line.
ThreadRef pick_thread(const Overview& overview, std::optional<ThreadRef> suspect);

/// Null if there is none.
const recording::Thread* find_thread(std::span<const recording::Process> processes, ThreadRef ref);

}  // namespace dapdbg::recorder
