#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <vector>

#include "protocol/link/messages.hpp"

namespace dapdbg::core {

/// Who is profiling the job. Any number may, beside its client. The adapter only hands on what the
/// processes send, and keeps none of it.
class Profiles {
 public:
  struct Listener {
    std::function<void(const link::Hello&, const link::ProfileChunk&)> receive;
    std::function<void()> job_ended;
    /// It waits only for what the processes send as they stop.
    bool is_leaving = false;
  };

  /// It listens until its owner drops it.
  void add(const std::shared_ptr<Listener>& listener) {
    std::erase_if(listeners_, [](const auto& each) { return each.expired(); });
    listeners_.push_back(listener);
  }

  [[nodiscard]] bool is_wanted() const {
    return std::ranges::any_of(living(), [](const auto& each) { return !each->is_leaving; });
  }

  void deliver(const link::Hello& process, const link::ProfileChunk& chunk) const {
    for (const auto& each : living()) each->receive(process, chunk);
  }

  void job_ended() const {
    for (const auto& each : living()) each->job_ended();
  }

 private:
  [[nodiscard]] std::vector<std::shared_ptr<Listener>> living() const {
    std::vector<std::shared_ptr<Listener>> found;
    for (const auto& each : listeners_) {
      if (auto listener = each.lock()) found.push_back(std::move(listener));
    }
    return found;
  }

  std::vector<std::weak_ptr<Listener>> listeners_;
};

}  // namespace dapdbg::core
