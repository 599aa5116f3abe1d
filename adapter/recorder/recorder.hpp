#pragma once

#include "adapter/recorder/bookmarks.hpp"
#include "adapter/recorder/collector.hpp"
#include "adapter/recorder/hold.hpp"
#include "adapter/recorder/output.hpp"
#include "adapter/recorder/stalls.hpp"

namespace dapdbg::recorder {

/// Keeps one file up to date with what has gone wrong in a job. It does nothing until `start`.
///
/// The adapter may be killed along with the job. So a thread whose failure ends its process waits
/// until the file is written, and a top-level process waits at its exit until the file has been
/// reported. Neither waits for longer than the time limit.
class Recorder final : public core::FailureSink {
 public:
  Recorder(os::Loop& loop, core::Job& job);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() override = default;

  /// A second call changes nothing.
  void start(Settings settings);
  /// Before `start`, in an adapter that `root` or one of its descendants has started.
  void inherit_standard_error(pid_t root, os::Descriptor stream);
  /// With no `folder`, to the job's own, or else to `fallback`. See snapshot.hpp.
  void snapshot(const std::string& folder, const std::string& fallback,
                const core::Done<std::string>& done);

  void process_joined(const core::Process& process) override;
  void process_leaving(const core::Process& process) override;
  void client_ready() override { hold_.hand_over(); }
  bool take_notice(const core::Process& process, const link::Notice& notice) override;
  void failed(const core::Process& process, const link::Stopped& stop, PassOn pass_on) override;
  void exiting(const core::Process& process, int status, std::function<void()> let_go) override;

 private:
  using Done = std::function<void()>;
  using Entry = Ledger::Entry;
  struct ChildNews;

  Entry make_failure(core::ProcessId process, const char* kind, std::int32_t thread);
  Entry read_failure(core::ProcessId process, const link::Stopped& stop, Facts facts);
  void look_for_death(core::ProcessId process);
  /// `signal` is zero if it is not known, or if the process has exited with `status`.
  void note_death(core::ProcessId process, int signal, int status = 0);
  void note_signal(const std::string& host, const ChildNews& news, bool is_from_parent);
  void child_died(const std::string& host, const ChildNews& news);
  void stalled(const StallWatch::Stall& stall);
  void note_progress(core::ProcessId process);
  void tick();
  /// On the standard error of a process.
  void say(core::ProcessId process, const std::string& text);

  /// Brings the file up to date.
  void save(Done done);
  /// The same, once all is collected, and then says so on the standard error of a process.
  void save_and_report(core::ProcessId process, const Done& done);
  /// The job does not end before the result is called, which calls `done`. If it has not been by
  /// the time limit, it calls itself.
  Done hold_job(Done done = {});

  os::Loop& loop_;
  core::Job& job_;
  Settings settings_;
  Members members_;
  Bookmarks bookmarks_{job_, members_};
  Collector collector_{job_, members_, settings_};
  Output output_{loop_};
  Hold hold_{job_, std::bind_front(&Recorder::say, this)};
  std::optional<Ledger> ledger_;  ///< From `start` on.
  std::optional<StallWatch> stalls_;
  Entry stall_;
  Draft draft_;  ///< What holds for the whole job.
  core::Timer tick_;
  os::Ticket root_exit_;

  std::filesystem::path path_;
  bool is_stale_ = false;
  bool has_saved_death_ = false;
  bool is_writing_ = false;
  std::vector<Done> awaiting_file_;
  std::string report_;
  std::string last_said_;
};

}  // namespace dapdbg::recorder
