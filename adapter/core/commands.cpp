#include "adapter/core/commands.hpp"

#include <algorithm>

namespace dapdbg::core {

CommandId Commands::add(link::Command command, std::function<void(const link::ToRuntime&)> send) {
  started_the_job_ = true;
  wait_for_client_ = wait_for_client_ || command.waits_for_client;
  const CommandId id = next_id(last_id_);
  running_[id] = {std::move(command), std::move(send)};
  return id;
}

const link::Command* Commands::first() const {
  return running_.empty() ? nullptr : &running_.begin()->second.command;
}

void Commands::kill(int signal) const {
  for (const auto& [id, each] : running_) each.send(link::Kill{signal});
}

bool Commands::signal_reaches(const link::Hello& process) const {
  return std::ranges::any_of(running_, [&](const auto& entry) {
    const link::Command& command = entry.second.command;
    return command.host == process.host && (command.leads_group || command.pid == process.pid);
  });
}

}  // namespace dapdbg::core
