#pragma once

#include "adapter/dap/attributes.hpp"
#include "adapter/dap/events.hpp"
#include "adapter/dap/request.hpp"
#include "adapter/launch/child.hpp"

namespace dapdbg::postmortem {
class Postmortem;
}

namespace dapdbg::dap {

/// A session's tie to its job: how the job is started or reached, and what becomes of it when the
/// client leaves. `launch` and `attach` are answered, and `initialized` sent, when the first
/// process has joined, since it is a process that says which lines hold code. A command may
/// take any time to start one, so it is answered for as soon as it starts.
class Debuggee {
 public:
  /// `hub` is the job that is running already, if any. `on_finished` is posted to the loop when the
  /// client has left and nothing more depends on this object.
  Debuggee(Session& session, link::Hub* hub, std::function<void()> on_finished);
  Debuggee(const Debuggee&) = delete;
  Debuggee& operator=(const Debuggee&) = delete;
  ~Debuggee();

  /// Throws before `launch` or `attach`.
  core::Job& job();
  /// The same, or the running job that this client has not attached to.
  core::Job& job_to_look_at() { return hub_ != nullptr ? hub_->job() : job(); }
  /// That job's.
  recorder::Recorder& recorder() {
    job_to_look_at();
    return hub_->recorder();
  }

  void launch(const Request& request);
  void attach(const Request& request);
  void restart(const Request& request);
  /// Asks the job to end, and insists after a while.
  void terminate();
  /// By default a job that was launched is ended, and one that was attached to runs on.
  void leave(std::optional<bool> terminates);

  void on_command_started(const link::Command& command);
  void on_joined(const link::Hello& process);
  void on_ended(std::optional<int> status);
  void drain_output();

 private:
  /// All that is needed to start the program, and to start it again.
  struct Launch {
    os::Command command;
    Console console = Console::kInternal;
    std::string title;
    bool is_debugged = true;
    bool is_command = false;
    core::Settings settings;
    Warnings warnings;
  };

  [[nodiscard]] Launch read_launch(const Fields& attributes) const;
  void take_job(core::Settings settings);
  void open_recording(const Request& request);
  void attach_to_process(const Request& request);
  void start(const Request& request);
  void add_runtime(os::Command& command) const;
  void start_child(os::Command command);
  void start_in_terminal(const os::Command& command);
  void forward_output(const char* category, std::string_view text);
  void become_ready(int pid, const std::string& name);
  void fail_to_start(const std::string& why);
  void release_job();
  void kill(int signal);
  void finish_if_free();

  Session& session_;
  Events events_{session_};
  link::Hub* hub_;
  std::unique_ptr<link::Hub> own_hub_;
  /// In place of a hub, for a job that was read from a recording.
  std::unique_ptr<postmortem::Postmortem> postmortem_;
  std::function<void()> on_finished_;
  bool is_attached_ = false;
  bool has_left_ = false;
  bool is_ending_ = false;

  std::optional<Launch> launch_;
  std::unique_ptr<launch::Child> child_;
  /// The `launch`, `attach` or `restart` that waits for the first process.
  std::optional<Request> starting_;
  /// A `restart` that waits for the old run to end.
  std::optional<Request> restarting_;
  std::string early_errors_;
  os::Ticket timer_;
  /// Set while a job that was started without us is being made to join.
  os::Ticket attaching_;
};

}  // namespace dapdbg::dap
