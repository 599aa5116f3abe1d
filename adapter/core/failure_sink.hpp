#pragma once

#include "adapter/core/processes.hpp"

namespace dapdbg::core {

/// How the recorder hears of the job. Unlike an `Observer`, it stays as clients come and go, and it
/// hears of a failure before the client does.
class FailureSink {
 public:
  /// Shows a stop to the client if that wants it, or if `must_show`. Otherwise lets the thread go.
  using PassOn = std::function<void(bool must_show)>;

  virtual ~FailureSink() = default;

  /// Comes before the process is sent its first config.
  virtual void process_joined(const Process& process) = 0;
  /// Its journal is still there.
  virtual void process_leaving(const Process& process) = 0;
  /// A client has attached and set its breakpoints, so it can be shown a stop.
  virtual void client_ready() = 0;
  /// Returns whether it was for the sink, and so is not for the client.
  virtual bool take_notice(const Process& process, const link::Notice& notice) = 0;

  // These two come only while the job is recorded. Each holds something up until it calls back.

  virtual void failed(const Process& process, const link::Stopped& stop, PassOn pass_on) = 0;
  virtual void exiting(const Process& process, int status, std::function<void()> let_go) = 0;
};

}  // namespace dapdbg::core
