#pragma once

#include <map>

#include "adapter/dap/channel.hpp"
#include "adapter/link/hub.hpp"

namespace dapdbg::dap {

class Debuggee;
class Request;

/// What the client said of itself in `initialize`.
struct Client {
  bool is_initialized = false;
  int first_line = 1;
  int first_column = 1;
  bool runs_in_terminal = false;
  bool takes_invalidated = false;
  /// Helix selects whichever thread an event last named, and then ignores the one that stops.
  bool takes_thread_events = true;
  /// nvim-dap takes a thread to be running once it has asked to move it, even if that is refused.
  bool forgets_refused_stop = false;
  /// VS Code asks for the threads' names only at a stop, or when it hears that one has started.
  bool caches_thread_names = false;
  /// An editor shows a stop's text only while its frame is in view. The terminal prints it.
  bool prints_stop_text = false;
  /// It has opened a recording, which is then where a source that has no file comes from.
  bool reads_recording = false;

  [[nodiscard]] int line_from(int its_line) const { return its_line - first_line + 1; }
  [[nodiscard]] int line_for(int line) const { return line + first_line - 1; }
};

/// One client's connection. It reads requests and hands each to its handler in handlers.hpp.
class Session : public std::enable_shared_from_this<Session> {
 public:
  struct Setup {
    std::shared_ptr<os::Stream> stream;
    link::Trust trust;
    /// The job that the client may attach to. If null, the client brings its own.
    link::Hub* hub = nullptr;
    /// Called from the loop once the session may be destroyed.
    std::function<void()> on_finished;
  };

  Session(os::Loop& loop, Setup setup);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  void receive(std::string_view first_bytes) { channel_.receive(first_bytes); }
  /// Acts as if the client had gone.
  void close();
  /// Whether the client has been let in by `launch` or `attach`.
  [[nodiscard]] bool is_admitted() const { return is_admitted_; }

  // For handlers.

  /// Throws unless the client may debug here.
  void admit(const Fields& arguments);
  /// Throws before `launch` or `attach`.
  core::Job& job();
  Debuggee& debuggee() { return *debuggee_; }
  os::Loop& loop() { return loop_; }
  os::Stream& stream() { return channel_.stream(); }

  void send(Json message);
  void send_event(const char* name, Json body);
  void send_output(std::string_view category, std::string_view text);
  /// `refused` gets the client's reason if it refuses, and is not called otherwise.
  void send_request(const char* command, Json arguments, std::function<void(std::string)> refused);
  /// Passes this request and all that follow to another adapter, and its messages back.
  void relay_to(os::Descriptor adapter, const Request& attach);

  Client client;
  /// The questions that open requests wait for, by the request's `seq`.
  std::map<int, core::QuestionId> questions;
  /// Places that `gotoTargets` and `stepInTargets` have offered, by id less one.
  std::vector<link::JumpQuery> jump_targets;
  std::vector<link::CallSite> step_targets;
  /// Set while the client is profiling the job.
  std::shared_ptr<core::Profiles::Listener> profile;

 private:
  void handle(Json message);
  void dispatch(const Request& request);

  os::Loop& loop_;
  link::Trust trust_;
  Channel channel_;
  std::unique_ptr<Debuggee> debuggee_;
  std::unique_ptr<Channel> relay_;
  std::unique_ptr<Json> initialize_;
  std::map<int, std::function<void(std::string)>> reverse_requests_;
  bool is_admitted_ = false;
  bool is_refused_ = false;
  bool is_closed_ = false;
};

}  // namespace dapdbg::dap
