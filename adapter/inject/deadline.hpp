#pragma once

#include <algorithm>
#include <chrono>
#include <stop_token>
#include <utility>

namespace dapdbg::inject {

/// When to give up: a time, or the caller's wish to stop, whichever comes first.
class Deadline {
 public:
  using Clock = std::chrono::steady_clock;

  Deadline(Clock::duration timeout, std::stop_token cancelled)
      : end_(Clock::now() + timeout), cancelled_(std::move(cancelled)) {}

  [[nodiscard]] bool passed() const { return cancelled_.stop_requested() || Clock::now() >= end_; }

  /// This deadline, brought forward to at most `timeout` from now.
  [[nodiscard]] Deadline within(Clock::duration timeout) const {
    return {std::min(timeout, end_ - Clock::now()), cancelled_};
  }

 private:
  Clock::time_point end_;
  std::stop_token cancelled_;
};

}  // namespace dapdbg::inject
