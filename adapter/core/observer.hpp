#pragma once

#include <optional>
#include <vector>

#include "adapter/core/types.hpp"
#include "protocol/link/messages.hpp"

namespace dapdbg::core {

struct Breakpoint;

/// The first failure is usually the cause, and later ones only follow from it.
enum class FailureOrder : std::uint8_t { kNoFailure, kFirst, kLater };

struct Stop {
  ThreadId thread{};
  link::StopReason reason = link::StopReason::kPause;
  std::vector<BreakpointId> breakpoints;
  std::string filter;  ///< The exception filter that matched.
  std::string text;
  std::string advice;        ///< What the user can do from here.
  bool all_threads = false;  ///< The whole job is paused.
  FailureOrder failure = FailureOrder::kNoFailure;
};

/// How a front end hears of the job. The defaults are what happens with no client.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void command_started(const link::Command& /*command*/) {}
  virtual void process_joined(const link::Hello& /*process*/) {}
  /// Comes before any other word of a thread.
  virtual void thread_started(ThreadId /*thread*/) {}
  virtual void thread_exited(ThreadId /*thread*/) {}
  virtual void stopped(const Stop& /*stop*/) {}
  /// A thread has begun to wait for its turn to be reported, or has gone on from a wait.
  virtual void wait_changed(ThreadId /*thread*/) {}
  /// A thread, or all of them, went on without being asked. A stopped thread that ends does too.
  virtual void continued(ThreadId /*thread*/, bool /*all*/) {}
  /// A paused thread moved from the frames that the client may have seen to its next line.
  virtual void stack_changed(ThreadId /*thread*/) {}
  virtual void breakpoint_changed(const Breakpoint& /*breakpoint*/) {}
  /// `category` is "stdout", "stderr", "console" or "important".
  virtual void output(std::string_view /*category*/, std::string_view /*text*/) {}
  virtual void notice(ProcessId /*process*/, const link::Notice& /*notice*/) {}
  /// The program has asked to be left alone.
  virtual void disconnect_requested() {}
  /// The last process is gone. `status` is the first one's exit status, where that is known.
  virtual void ended(std::optional<int> /*status*/) {}
};

/// What the parts of a job share.
struct Context {
  Schedule after;
  Observer* client = nullptr;

  [[nodiscard]] Observer& observer() const {
    static Observer nobody;
    return client != nullptr ? *client : nobody;
  }
};

}  // namespace dapdbg::core
