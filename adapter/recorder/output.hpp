#pragma once

#include <list>
#include <map>

#include "adapter/os/stream.hpp"
#include "adapter/recorder/assemble.hpp"

namespace dapdbg::recorder {

/// Writes files and reports. Each takes a thread, since a disk or a pipe may never answer, and the
/// adapter's own thread has a job waiting on it. Callbacks come from the loop, and in good time.
class Output {
 public:
  explicit Output(os::Loop& loop) : loop_(loop) {}

  struct Written {
    std::string headline;  ///< Masked. Empty if time ran out.
    std::string error;     ///< Empty if the file is there.
  };
  void write(Draft draft, const Settings& settings, const std::filesystem::path& path,
             std::function<void(Written)> done);

  /// A null `stream` takes it in silence.
  void say(std::shared_ptr<const os::Descriptor> stream, std::string text,
           std::function<void()> done);

 private:
  struct Task {
    std::shared_ptr<os::Stream> results;
    os::Ticket deadline;
  };
  /// `done` gets what `work` returned, or nothing if that took too long.
  void run(std::function<std::string()> work, std::chrono::milliseconds timeout,
           std::function<void(std::optional<std::string>)> done);

  os::Loop& loop_;
  std::list<Task> tasks_;
  /// Each draft lives until its thread is done with the file.
  std::map<std::filesystem::path, std::weak_ptr<Draft>> writing_;
};

/// Why a recording could not be made in `folder`, as far as that can be told in advance.
std::string obstacle_in(std::filesystem::path folder);

}  // namespace dapdbg::recorder
