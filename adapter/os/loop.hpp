#pragma once

#include <chrono>
#include <functional>
#include <memory>

namespace dapdbg::os {

/// Keeps something scheduled. Dropping it cancels that, also from inside its own callback.
using Ticket = std::shared_ptr<void>;

/// The adapter's one thread of control. Only loop.cpp sees Asio, which is slow to compile.
class Loop {
 public:
  /// Waits on one descriptor, which it makes non-blocking. It must not outlive the descriptor.
  class Watch {
   public:
    virtual ~Watch() = default;
    /// Each calls back once.
    virtual void when_readable(std::function<void()> callback) = 0;
    virtual void when_writable(std::function<void()> callback) = 0;
  };

  Loop();
  ~Loop();
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  /// Returns when nothing is scheduled or watched. An exception from a callback is logged, and the
  /// loop goes on: a job may depend on it.
  void run();

  /// Runs `callback` after the one in hand. Any thread may call this.
  void post(std::function<void()> callback);
  [[nodiscard]] Ticket after(std::chrono::milliseconds delay, std::function<void()> callback);
  /// For SIGINT, SIGTERM and SIGHUP, once.
  [[nodiscard]] Ticket on_termination(std::function<void()> callback);
  [[nodiscard]] std::shared_ptr<Watch> watch(int descriptor);

 private:
  struct Context;
  std::unique_ptr<Context> context_;
};

}  // namespace dapdbg::os
