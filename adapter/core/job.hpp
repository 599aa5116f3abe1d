#pragma once

#include <list>
#include <set>

#include "adapter/core/commands.hpp"
#include "adapter/core/journals.hpp"
#include "adapter/core/profiles.hpp"
#include "adapter/core/stops.hpp"

namespace dapdbg::core {

class FailureSink;

/// How a client wants the job debugged.
struct Settings {
  bool stop_on_entry = false;
  bool stop_all_threads = false;
  bool just_my_code = true;
  bool native_frames = false;  ///< A paused thread that is in native code shows where.
  std::vector<link::CodeRule> rules;
  std::vector<PathMapping> path_mappings;
  std::vector<link::Option> options;
};

/// One job under the debugger: every process, one client at a time, and no socket or wire type. It
/// outlives any one client or worker.
///
/// Everything in the adapter runs on one thread. A call into the job may call the observer before
/// it returns; the observer may call back into the job, but may not destroy it.
class Job {
 public:
  explicit Job(Schedule after) : context_{.after = std::move(after)} {}
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  // For front ends.

  /// Throws if another client is attached.
  void attach(Observer& client, Settings settings);
  void configure(Settings settings, std::function<void()> done = {});
  /// Lets a waiting program run, once the breakpoints asked for so far are in place.
  void start();
  /// Removes every breakpoint and lets every thread go.
  void detach();

  /// `done` is called when every process that answers in good time has them armed. An empty path
  /// stands for the function breakpoints.
  void set_breakpoints(const std::string& path, const std::vector<BreakpointRequest>& requests,
                       std::function<void(std::vector<Breakpoint>)> done);
  void set_exception_filters(std::vector<link::ExceptionFilter> filters,
                             std::function<void()> done);
  /// Signals the job's commands, and has every other process signal itself.
  void kill(int signal);
  /// Each keeps the job observed, with or without a client, until it is turned off again. `done`
  /// is called when every process that answers in good time has followed.
  void set_recording(bool is_on, std::function<void()> done = {});
  void set_profiling(bool is_on, std::function<void()> done = {});

  [[nodiscard]] const Commands& commands() const { return commands_; }
  Processes& processes() { return processes_; }
  Journals& journals() { return journals_; }
  Threads& threads() { return threads_; }
  Breakpoints& breakpoints() { return breakpoints_; }
  Inspection& inspection() { return inspection_; }
  Profiles& profiles() { return profiles_; }
  Stops& stops() { return stops_; }
  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const PathMap& paths() const { return paths_; }
  [[nodiscard]] Observer& observer() const { return context_.observer(); }
  [[nodiscard]] bool has_client() const { return context_.client != nullptr; }
  /// Whether a client or the sink is holding any thread, as the processes have last been told.
  [[nodiscard]] bool is_stopped() const { return stops_.is_pausing() || !stopped_.empty(); }
  /// Whether the sink has a failed thread, which it may show to the client after `start`.
  [[nodiscard]] bool is_held() const { return !held_by_sink_.empty(); }
  [[nodiscard]] bool is_recording() const { return is_recording_; }
  [[nodiscard]] bool is_profiling() const { return is_profiling_; }
  /// The job's only clock, which a test replaces.
  [[nodiscard]] Timer after(std::chrono::milliseconds delay, std::function<void()> callback) const {
    return context_.after(delay, std::move(callback));
  }

  // For links.

  ProcessId join(link::Hello hello, std::function<void(const link::ToRuntime&)> send);
  void receive(ProcessId from, link::ToAdapter message);
  void leave(ProcessId process);
  CommandId add_command(const link::Command& command,
                        std::function<void(const link::ToRuntime&)> send);
  void remove_command(CommandId command);
  /// Says why a process is not debugged: once, to this client and to each that comes.
  void report_undebugged(const std::string& explanation);
  /// Whether this is the job's first process, and it has not said that it is exiting.
  [[nodiscard]] bool is_living_root(const link::Hello& process) const;
  /// Between these two the job does not end, since a process may be about to join.
  void hold_open() { ++holds_; }
  void release_hold();

  // For whoever started the job.

  /// It must outlive every call into the job.
  void set_sink(FailureSink& sink) { sink_ = &sink; }
  /// The job now ends only after `root_exited`, however often the root's link closes as it execs.
  /// Otherwise it ends when its last process leaves.
  void expect_root_exit() { awaits_root_ = true; }
  void root_exited(std::optional<int> status);
  /// Readies a job that has ended for a new run of its program, with the same breakpoints.
  void begin_again();
  [[nodiscard]] bool has_ended() const { return has_ended_; }
  /// Called after the client has been told.
  std::function<void()> on_ended;

 private:
  struct Publication {
    std::int32_t version = 0;
    std::set<ProcessId> awaited;
    std::function<void()> done;
    Timer timer;
  };

  void publish(std::function<void()> done = {});
  void place_pending_breakpoints();
  [[nodiscard]] bool is_placing() const;
  [[nodiscard]] bool stops_on_entry() const;
  [[nodiscard]] bool holds_new_processes() const;
  void send_config(const Process& process);
  void acknowledge(ProcessId process, std::int32_t version);
  void finish_publications();
  void show(const link::Output& output);
  void keep(link::Warning warning);
  void on_stopped(const Process& process, link::Stopped stopped);
  void on_exiting(const Process& process, int status);
  void follow_stops();
  void end_if_done();

  Context context_;
  Settings settings_;
  PathMap paths_;
  Commands commands_;
  Processes processes_;
  Profiles profiles_;
  Journals journals_;
  Threads threads_{context_, processes_, [this](ThreadId id) { stops_.on_thread_exit(id); }};
  Breakpoints breakpoints_{context_, processes_, paths_};
  Inspection inspection_{processes_, threads_, breakpoints_};
  Stops stops_{{context_, processes_, threads_, breakpoints_, inspection_}, [this] { publish(); }};

  std::vector<link::ExceptionFilter> filters_;
  std::int32_t version_ = 0;
  std::list<Publication> publications_;
  int placements_under_way_ = 0;
  bool is_started_ = false;
  bool is_recording_ = false;
  bool is_profiling_ = false;
  std::set<std::string> said_once_;
  std::vector<link::Warning> warnings_;
  std::int32_t alterations_ = 0;
  std::vector<std::string> skipped_;
  std::string failure_log_;
  bool has_had_process_ = false;
  std::vector<link::StoppedProcess> stopped_;
  Timer stops_check_;
  FailureSink* sink_ = nullptr;
  std::set<Place> held_by_sink_;

  std::optional<link::Hello> root_;
  std::optional<int> status_;
  int holds_ = 0;
  bool is_held_open_ = false;  ///< It would have ended otherwise.
  bool awaits_root_ = false;
  bool has_ended_ = false;
};

}  // namespace dapdbg::core
