#pragma once

#include "adapter/core/job.hpp"
#include "adapter/recorder/overview.hpp"

namespace dapdbg::recorder {

/// Notices a job that is stuck. That is so when one sample, batch or wait for a batch has lasted
/// for the limit. It is also so when for that long no stage has begun or ended, and either a task
/// is under way or no stack has changed. Time that the job spends at a stop does not count.
class StallWatch {
 public:
  struct Stall {
    double seconds = 0;
    std::optional<ThreadRef> suspect;
  };
  struct Callbacks {
    std::function<void(const Stall&)> stalled;
    std::function<void()> moved;  ///< After a stall.
  };

  StallWatch(core::Job& job, double seconds, Callbacks callbacks);

 private:
  struct Stacks {
    // Digests, of all threads and of the user's.
    std::size_t usual = 0;
    std::size_t users = 0;
    int unusual_samples = 0;
  };

  void check();
  [[nodiscard]] std::optional<Stall> find_stall(std::int64_t now);
  void note_movement(std::int64_t time);
  void sample_stacks();

  core::Job& job_;
  std::int64_t limit_;  ///< This and the times are as in the journal.
  Callbacks callbacks_;
  std::int64_t last_stop_;
  std::int64_t last_progress_ = 0;  ///< In any journal.
  std::int64_t last_movement_;      ///< The same, or in any stack.
  std::map<core::ProcessId, Stacks> stacks_;
  int still_samples_ = 0;
  bool is_sampling_ = false;
  bool is_stalled_ = false;
  core::Timer timer_;
};

}  // namespace dapdbg::recorder
