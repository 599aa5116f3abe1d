#pragma once

#include <list>

#include "adapter/core/job.hpp"
#include "adapter/postmortem/recorded_process.hpp"

namespace dapdbg::postmortem {

/// A job whose processes are recordings. It is paused for good, at its first failure. A front end
/// uses it as any other job, but must refuse to let a thread go on.
class Postmortem {
 public:
  /// `client` is attached, and hears of the stop once it has called `Job::start`.
  Postmortem(RecordedJob recorded, core::Schedule after, core::Observer& client,
             core::Settings settings);
  Postmortem(const Postmortem&) = delete;
  Postmortem& operator=(const Postmortem&) = delete;

  core::Job& job() { return job_; }
  [[nodiscard]] const RecordedJob& recorded() const { return recorded_; }

 private:
  struct Member {
    RecordedProcess process;
    core::ProcessId id{};
  };

  void join(const Part& part);
  void receive(Member& member, const link::ToRuntime& message);
  void stop();
  void later(std::function<void()> task);

  const RecordedJob recorded_;
  std::list<Sources> sources_;
  std::list<Member> members_;
  /// For each part, the thread that it is stopped in.
  std::vector<std::pair<const Part*, core::Place>> failures_;
  bool has_stopped_ = false;
  core::Job job_;
  std::vector<std::function<void()>> tasks_;
  core::Timer timer_;
};

}  // namespace dapdbg::postmortem
