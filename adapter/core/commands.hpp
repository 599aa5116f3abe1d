#pragma once

#include <map>

#include "adapter/core/types.hpp"
#include "protocol/link/messages.hpp"

namespace dapdbg::core {

/// The commands that a job was started by, such as a shell script, or `torchrun` on each host. Each
/// may start any number of Python processes, in turn, and the job lasts through the gaps.
class Commands {
 public:
  CommandId add(link::Command command, std::function<void(const link::ToRuntime&)> send);
  void remove(CommandId id) { running_.erase(id); }

  /// Null if none is running.
  [[nodiscard]] const link::Command* first() const;
  /// Whether this run of the job has had any.
  [[nodiscard]] bool started_the_job() const { return started_the_job_; }
  /// Whether one asked to wait for a client, and none has let the job start since.
  [[nodiscard]] bool wait_for_client() const { return wait_for_client_; }
  void stop_waiting() { wait_for_client_ = false; }

  void kill(int signal) const;
  /// Whether `kill` is how this process should hear of it: itself, or through its launcher.
  [[nodiscard]] bool signal_reaches(const link::Hello& process) const;

 private:
  struct Running {
    link::Command command;
    std::function<void(const link::ToRuntime&)> send;
  };

  std::map<CommandId, Running> running_;
  CommandId last_id_{};
  bool started_the_job_ = false;
  bool wait_for_client_ = false;
};

}  // namespace dapdbg::core
