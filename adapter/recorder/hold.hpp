#pragma once

#include "adapter/core/failure_sink.hpp"
#include "adapter/core/job.hpp"
#include "adapter/recorder/failure.hpp"

namespace dapdbg::recorder {

/// `--hold`: keeps failed threads parked until a client comes for them, or until time runs out.
///
/// Each kind of failure begins one hold. Whatever else fails meanwhile shares its deadline, since
/// it might otherwise end the job. The job's processes are told of a held thread as of any other
/// stop, so they neither time out on it nor terminate it.
class Hold {
 public:
  using PassOn = core::FailureSink::PassOn;
  /// Writes a message to the standard error that a process has.
  using Say = std::function<void(core::ProcessId, const std::string&)>;

  Hold(core::Job& job, Say say) : job_(job), say_(std::move(say)) {}

  /// Holds the thread, or else passes it on at once. `minutes` is 0 for one that begins no hold.
  void offer(std::shared_ptr<const Failure> failure, double minutes, PassOn pass_on);
  /// Shows the held threads to the client, in the order in which they failed.
  void hand_over();
  /// A thread is of no use once its process, or one that started it, has ended.
  void process_leaving(core::ProcessId process);

 private:
  struct Held {
    std::shared_ptr<const Failure> failure;
    PassOn pass_on;
  };

  void begin(const Failure& failure, double minutes);
  void run_out();
  void release_all(bool must_show);

  core::Job& job_;
  Say say_;
  std::vector<Held> held_;
  core::Timer deadline_;
  double last_ran_out_ = 0;
};

}  // namespace dapdbg::recorder
