#pragma once

#include "adapter/core/processes.hpp"

namespace dapdbg::core {

/// How the recorder hears of the job. Unlike an `Observer`, it stays as clients come and go, and it
/// hears of a failure before the client does.
class FailureSink {
 public:
  virtual ~FailureSink() = default;

  /// Comes before the process is sent its first config.
  virtual void process_joined(const Process& process) = 0;
  /// Its journal is still there.
  virtual void process_leaving(const Process& process) = 0;
  /// Returns whether it was for the sink, and so is not for the client.
  virtual bool take_notice(const Process& process, const link::Notice& notice) = 0;

  // These two come only while the job is recorded. Each holds something up until it calls back.

  /// `pass_on` shows the stop to a client that wants it, and otherwise lets the thread go.
  virtual void failed(const Process& process, const link::Stopped& stop,
                      std::function<void()> pass_on) = 0;
  virtual void exiting(const Process& process, int status, std::function<void()> let_go) = 0;
};

}  // namespace dapdbg::core
