#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <vector>

#include "adapter/os/descriptor.hpp"
#include "adapter/os/loop.hpp"

namespace dapdbg::os {

using Environment = std::map<std::string, std::string>;
Environment own_environment();

struct Command {
  std::vector<std::string> arguments;  ///< The first is the path of the program.
  Environment environment;
  std::string folder;  ///< Empty for ours.
};

/// The executable that a shell would run for `name`, given this value of PATH.
std::optional<std::string> find_executable(const std::string& name, const std::string& search_path);
std::string own_executable();

/// Starts a child in a session of its own, with no input and with default signal handling.
pid_t spawn(const Command& command, const Descriptor& output, const Descriptor& errors);
/// Replaces this process. It returns only by throwing.
[[noreturn]] void become(const Command& command);

/// Runs `work` in a process that `wait` does not see, that is not in our session, and that holds
/// none of our descriptors but those in `keep`. A job then cannot reap it, signal it or wait on it.
void run_detached(const std::vector<int>& keep, const std::function<void()>& work);

/// Calls back when a process of this host ends: with its wait status if it is our child, which is
/// then reaped.
[[nodiscard]] Ticket when_exited(Loop& loop, pid_t pid,
                                 std::function<void(std::optional<int>)> callback);

}  // namespace dapdbg::os
