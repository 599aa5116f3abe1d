#pragma once

#include <sys/types.h>

#include <filesystem>

#include "adapter/os/descriptor.hpp"
#include "protocol/recording/recording.hpp"

/// What the kernel says of this host and its processes. What it does not say is empty.
namespace dapdbg::recorder::host {

/// Seconds since 1970.
double now();
std::string name();

std::vector<std::string> command_of(pid_t pid);
/// Each is `NAME=value`, as they were when it started.
std::vector<std::string> environment_of(pid_t pid);
std::string executable_of(pid_t pid);
/// When it started, or now if that is not known.
double start_of(pid_t pid);
/// Zero if there is none.
pid_t parent_of(pid_t pid);
std::optional<std::int64_t> resident_bytes_of(pid_t pid);

/// Of our cgroup, which is the job's. `oom_kills` counts from when that was made.
recording::Memory memory();

/// Such as "SIGKILL".
std::string signal_name(int number);

/// Keeps hold of a process that is not our child.
class ProcessHandle {
 public:
  ProcessHandle() = default;
  explicit ProcessHandle(pid_t pid);

  struct End {
    /// As from `wait`. Before Linux 6.15 it is lost if the parent has been quicker.
    std::optional<int> status;
  };
  /// Nothing while it lives.
  [[nodiscard]] std::optional<End> end() const;

  /// Whether its standard error is the same file or pipe as `descriptor`.
  [[nodiscard]] bool writes_errors_to(const os::Descriptor& descriptor) const;
  [[nodiscard]] os::Descriptor open_standard_error() const;

 private:
  pid_t pid_ = 0;
  os::Descriptor pidfd_;
};

}  // namespace dapdbg::recorder::host
