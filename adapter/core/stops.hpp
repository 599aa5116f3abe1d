#pragma once

#include <deque>
#include <map>

#include "adapter/core/inspection.hpp"
#include "adapter/core/repeats.hpp"

namespace dapdbg::core {

/// Decides which stop the client hears of, and when.
///
/// Clients cope badly with many stops at once: VS Code jumps to each, and nvim-dap continues a
/// second stopped thread by itself. So one stop has the focus and the others wait, parked. On
/// continue the next takes the focus; during a step it does so only if the step takes long. Each
/// hit is reported exactly once.
class Stops {
 public:
  struct Parts {
    const Context& context;
    Processes& processes;
    Threads& threads;
    Breakpoints& breakpoints;
    Inspection& inspection;
  };
  /// `publish` sends the config, of which `is_pausing` is a part, to every process.
  Stops(Parts parts, std::function<void()> publish) : parts_(parts), publish_(std::move(publish)) {}

  // What the client asks for. Each throws if the thread is in no state for it.

  /// Returns whether every thread now runs. A paused job goes on as a whole.
  bool resume(ThreadId thread);
  /// Also lets go of the stops that are waiting, unreported.
  void resume_all();
  void step(ThreadId thread, link::Motion motion, std::optional<link::CallSite> target = {});
  /// Pauses the whole job, and reports `thread` as stopped even if it is blocked in native code.
  void pause(ThreadId thread);
  /// Reports a thread as stopped again, after it was moved to another line.
  void moved(ThreadId thread, link::StopReason reason);
  /// Repeats a stop that the client has been told of, if the thread is still at it.
  void report_again(ThreadId thread) const;
  void set_stop_all(bool stop_all) { stops_all_ = stop_all; }

  [[nodiscard]] bool is_pausing() const { return is_pausing_; }
  /// A job has one stop on entry, however many of its processes get to their first line.
  [[nodiscard]] bool is_past_entry() const { return is_past_entry_; }
  [[nodiscard]] bool is_waiting(ThreadId thread) const { return has(thread, Phase::kWaiting); }
  [[nodiscard]] bool is_parked(ThreadId thread) const;
  /// The stop that a parked thread is at. Throws if it is not parked.
  [[nodiscard]] const Stop& stop_of(ThreadId thread) const;
  /// Every parked thread, reported or not.
  [[nodiscard]] std::vector<ThreadId> parked() const;

  // What happens in the job.

  void on_stopped(ProcessId process, link::Stopped stopped);
  void on_running(Place place);
  void on_thread_exit(ThreadId thread);
  /// Releases the threads that wait at a breakpoint that is no longer there.
  void on_breakpoints_changed();
  /// The job is being killed, so the stops that wait are no longer worth showing.
  void clear_queue() { queue_.clear(); }
  /// The client has left, which lets every thread go.
  void reset();

 private:
  enum class Phase : std::uint8_t {
    kWaiting,   ///< Parked, and queued for the focus.
    kReported,  ///< Parked, and the client knows.
    kPaused,    ///< Parked because the job is paused, with no event of its own.
    kHeld,      ///< Reported as paused while in native code. It parks when the call returns.
    kStepping,
    kSteppingOffHold,  ///< Asked to step while held, so its parking is the step's end.
  };
  struct State {
    Phase phase = Phase::kWaiting;
    Stop stop;
  };

  [[nodiscard]] bool has(ThreadId thread, Phase phase) const;
  void report(ThreadId thread, Phase phase);
  /// Whether a stop is for the copy of an exception that a worker has stopped for.
  bool is_echo(const link::Stopped& stopped);
  void order_failure(Stop& stop);
  void report_next_soon();
  void report_next();
  void release(ThreadId thread, link::Motion motion, std::optional<link::CallSite> target = {});
  void leave_entry();
  void drop(ThreadId thread);
  void set_pausing(bool pausing);

  Parts parts_;
  std::function<void()> publish_;
  std::map<ThreadId, State> states_;  ///< A thread that simply runs has none.
  std::deque<ThreadId> queue_;
  std::optional<ThreadId> stepper_;  ///< Keeps the focus while its step is young.
  std::optional<ThreadId> pause_target_;
  std::optional<std::string> first_failure_;  ///< The first line of its text.
  std::deque<std::string> exceptions_;  ///< The identities of the latest that were stopped for.
  Repeats repeats_;
  bool is_pausing_ = false;
  bool is_past_entry_ = false;
  bool stops_all_ = false;
  Timer next_report_;
  Timer step_timer_;
  Timer pause_timer_;
  std::map<ThreadId, Timer> evaluation_timer_;
};

}  // namespace dapdbg::core
