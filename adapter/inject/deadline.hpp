#pragma once

#include <algorithm>
#include <chrono>
#include <stop_token>
#include <utility>

namespace dapdbg::inject {

/// The end of our patience: a time, or the caller's wish to stop, whichever comes first.
class Deadline {
 public:
  using Clock = std::chrono::steady_clock;

  Deadline(Clock::duration patience, std::stop_token cancelled)
      : end_(Clock::now() + patience), cancelled_(std::move(cancelled)) {}

  [[nodiscard]] bool passed() const { return cancelled_.stop_requested() || Clock::now() >= end_; }

  /// This deadline, brought forward to at most `patience` from now.
  [[nodiscard]] Deadline within(Clock::duration patience) const {
    return {std::min(patience, end_ - Clock::now()), cancelled_};
  }

 private:
  Clock::time_point end_;
  std::stop_token cancelled_;
};

}  // namespace dapdbg::inject
