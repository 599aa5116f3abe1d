#pragma once

#include "adapter/pydevd/breakpoints.hpp"
#include "adapter/pydevd/inspection.hpp"
#include "adapter/pydevd/thread_list.hpp"
#include "protocol/pydevd/replies.hpp"

namespace dapdbg::pydevd {

/// Which threads the IDE sees as suspended: the one whose stop has the focus, and while the job is
/// paused all the others. The event that says so carries the stack and the log expression's value,
/// so a stop takes a few questions to prepare, during which its thread may move on.
class Suspensions {
 public:
  struct Parts {
    os::Loop& loop;
    core::Job& job;
    Channel& channel;
    ThreadList& threads;
    Breakpoints& breakpoints;
    Inspection& inspection;
    /// Says whether a step may enter libraries.
    std::function<void(bool)> allow_libraries;
  };
  explicit Suspensions(Parts parts) : parts_(std::move(parts)) {}

  void handle(const Suspend& request);
  void handle(const Resume& request);
  void answer(Sequence sequence, const Jump& request);

  void on_stopped(const core::Stop& stop);
  void on_continued(core::ThreadId thread, bool all);
  void on_stack_changed(core::ThreadId thread);
  void on_thread_exited(core::ThreadId thread);

 private:
  struct Suspension {
    core::ThreadId thread{};
    bool has_focus = false;
    Command reason = Command::kSuspend;
    std::string note;
    std::vector<Frame> frames;
    core::FrameId top{};
    bool is_ready = false;
    std::string shown_as;  ///< The thread's id on the wire, once the event has been sent.
  };
  using Stage = std::function<void(Suspension&)>;

  /// Starts a suspension in place of the thread's last, and calls `next` once it has its frames.
  void prepare(core::ThreadId thread, bool has_focus, Command reason, Stage next);
  /// A callback that runs `stage` unless the suspension has ended by then.
  template <typename Callback>
  auto while_suspended(const Suspension& suspension, Callback stage);
  void explain_line_hit(Suspension& suspension, const SetBreakpoint& hit);
  void explain_exception(Suspension& suspension, const core::Stop& stop);
  void finish(Suspension& suspension);
  void pass_over(core::ThreadId thread);
  void show_what_is_ready();
  void show_other_threads(bool also_unparked);
  void move(core::ThreadId thread, Command how);
  void await_rest_of_resume(core::ThreadId addressed);
  void end(core::ThreadId thread, Command how);
  void end_all();
  [[nodiscard]] bool is_shown(core::ThreadId thread) const;

  Parts parts_;
  std::map<core::ThreadId, std::shared_ptr<Suspension>> suspensions_;
  std::map<core::ThreadId, Command> steps_;  ///< Under way. A step's end repeats its command.
  /// The threads that the IDE has yet to address in the Resume that it is sending.
  std::set<core::ThreadId> unaddressed_;
  /// Has hit a breakpoint that suspends all, and is about to be reported again for the pause.
  std::optional<core::ThreadId> echo_;
  bool shows_other_threads_ = false;
  os::Ticket resume_timer_;
  os::Ticket parking_timer_;
};

}  // namespace dapdbg::pydevd
