#pragma once

#include <sys/types.h>

#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "adapter/os/loop.hpp"

namespace dapdbg::launch {

/// A job that was started without us, and the link that it should join.
struct AttachRequest {
  pid_t root = 0;
  std::string link_address;
  /// Where clients attach, if the adapter has a port.
  std::string client_address;
  /// Only for a link on another host.
  std::string token;
  bool with_descendants = true;
};

struct AttachResult {
  /// Why the root has not joined, or empty if it has.
  std::string error;
  /// One for each Python descendant that is left out.
  std::vector<std::string> warnings;
};

/// Blocks until each process has joined or timed out. The adapter must be serving the link.
AttachResult attach_to_process(const AttachRequest& job, const std::stop_token& cancelled = {});

/// The same on a thread of its own. `done` is called from the loop.
[[nodiscard]] os::Ticket attach_to_process(os::Loop& loop, AttachRequest job,
                                           std::function<void(const AttachResult&)> done);

/// Whether the process exists and is another user's. Our link would turn it away.
bool is_another_users(pid_t pid);

/// If we are root, becomes the user of that process for good.
void drop_to_owner_of(pid_t pid);

}  // namespace dapdbg::launch
