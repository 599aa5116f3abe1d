#pragma once

#include <atomic>
#include <deque>
#include <optional>
#include <span>

#include "runtime/native/registers.hpp"
#include "runtime/native/signals.hpp"

namespace dapdbg::native {

/// Finds the registers of some threads, and keeps those that run still, for as long as it lives.
/// A held thread may have any lock, so its holder must not allocate. There is one hold at a time.
class ThreadHold {
 public:
  enum class Manner : std::uint8_t {
    /// No system call is interrupted. The kernel tells where a blocked thread is, and that one is
    /// not held. A running thread gets its signal from a timer on its own CPU clock, which Linux
    /// raises on the way back to user space.
    kGentle,
    /// Every thread gets a signal at once, for a process that is about to die.
    kFinal,
  };

  ThreadHold(std::span<const std::int32_t> threads, Manner manner);
  ~ThreadHold();
  ThreadHold(const ThreadHold&) = delete;
  ThreadHold& operator=(const ThreadHold&) = delete;

  /// The threads go on by themselves after two seconds, or else after this time from now.
  void prolong(std::chrono::seconds time) { end_ = Clock::now() + time; }

  /// Empty for a thread that runs and blocks our signal, or that has ended.
  [[nodiscard]] Registers registers(std::int32_t thread) const;
  /// Whether they are known, and still right: a blocked thread may have woken.
  [[nodiscard]] bool is_still(std::int32_t thread) const;

 private:
  using Clock = std::chrono::steady_clock;
  struct Target {
    std::int32_t thread = 0;
    std::optional<SignalTimer> timer;
    Registers blocked_at;
    Registers held_at;
    std::atomic<bool> is_held{false};
  };

  static void on_signal(int signal, siginfo_t* info, void* context);
  void wait_in_handler(const void* context);
  /// False while some thread is neither held nor blocked.
  bool locate_all();
  [[nodiscard]] const Target* find(std::int32_t thread) const;

  const Manner manner_;
  std::deque<Target> targets_;
  std::atomic<Clock::time_point> end_;
  bool has_turn_ = false;
  std::optional<BorrowedSignal> signal_;
};

}  // namespace dapdbg::native
