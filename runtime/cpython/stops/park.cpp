#include "runtime/cpython/stops/park.hpp"

#include "runtime/cpython/capi/signals.hpp"
#include "runtime/cpython/state/config.hpp"
#include "runtime/cpython/state/session.hpp"
#include "runtime/cpython/state/stepping.hpp"
#include "runtime/cpython/stops/answers.hpp"
#include "runtime/cpython/stops/replay.hpp"
#include "runtime/link/connection.hpp"
#include "runtime/os/reserve.hpp"

namespace dapdbg::cpython {
namespace {

using engine::Parking;
using runtime::Connection;

/// A forked child has a connection of its own, and none of its parent's stops.
struct Tally {
  const Connection* connection = nullptr;
  std::int64_t begun = 0;
  std::int64_t ended = 0;
};

Tally& tally() {
  static Tally counts;
  if (counts.connection != session::connection()) counts = {session::connection()};
  return counts;
}

thread_local bool is_asked_to_leave = false;

/// One stop of one thread.
class StopLoop : Scoped {
 public:
  StopLoop(Connection& connection, Parking::Spot& spot, Ref scene)
      : connection_(connection), spot_(spot), scene_(std::move(scene)) {}

  /// Nothing means that the thread leaves unasked.
  std::optional<link::Resume> serve() {
    // An evaluation that forks comes back in a child, where this stop means nothing.
    while (session::connection() == &connection_ && !is_ending_) {
      Parking::Order order = wait_for_order();
      if (auto* inquiry = std::get_if<std::shared_ptr<engine::Inquiry>>(&order)) {
        keep(answer(**inquiry, [this] {
          if (!std::exchange(was_inspected_, true)) tell_inspector("enter");
        }));
      }
      // Only now, since from 3.12 on this can run a collection too.
      if (is_main_ && PyErr_CheckSignals() != 0) keep(take_error());
      if (std::exchange(is_asked_to_leave, false) || is_ending_) break;
      if (auto* resume = std::get_if<link::Resume>(&order)) return std::move(*resume);
    }
    return std::nullopt;
  }

  /// Lets go of what the client looked at, and returns what a signal handler raised, if anything.
  Ref finish() {
    if (was_inspected_) next_ = tell_inspector("leave");
    return std::move(raised_);
  }

  /// After `finish`: the exception that takes the thread back to the start of a stage, if asked
  /// for.
  Ref replay() { return next_ && PyExceptionInstance_Check(next_.get()) ? next_ : Ref(); }
  /// After `finish`: a call to make, after which the thread stops here again.
  Ref detour() { return next_ && PyFunction_Check(next_.get()) ? next_ : Ref(); }

 private:
  /// Returns with no order when the main thread should look for signals.
  Parking::Order wait_for_order() {
    const WithoutGil unlocked;
    for (bool has_waited = false;; has_waited = true) {
      Parking::Order order = connection_.parking().next_order(spot_);
      if (!std::holds_alternative<std::monostate>(order) || (has_waited && is_main_)) return order;
      spot_.bell.wait(std::chrono::seconds(1));
    }
  }

  /// Takes what a signal handler raised. Ctrl-C and the like end the stop. Any other exception,
  /// such as the one by which a DataLoader reports a dead worker, waits until the thread goes on.
  void keep(Ref raised) {
    if (!raised) return;
    const bool ends = PyErr_GivenExceptionMatches(raised.get(), PyExc_Exception) == 0;
    if (ends || !raised_) raised_ = std::move(raised);
    is_ending_ = is_ending_ || ends;
  }

  Ref tell_inspector(const char* function) {
    Ref result;
    if (const Ref call = import_from("dapdbg._inspector.stops", function); call && scene_) {
      result = Ref(PyObject_CallObject(call.get(), scene_.get()));
    }
    if (is_from_signal_handler()) keep(take_error());
    PyErr_Clear();
    return result;
  }

  Connection& connection_;
  Parking::Spot& spot_;
  Connection::HeartbeatGuard heartbeat_{connection_};
  Ref scene_;
  Ref raised_;
  Ref next_;
  bool is_main_ = os::on_main_thread();
  bool was_inspected_ = false;
  bool is_ending_ = false;
};

}  // namespace

std::int64_t stop_count() { return tally().begun == tally().ended ? tally().begun : -1; }

void end_stop() { is_asked_to_leave = true; }

bool park(link::Stopped stop, PyFrameObject* frame, PyObject* exception) {
  Connection* connection = session::connection();
  stop.thread = os::this_thread();
  Parking::Spot spot(stop.thread);
  if (connection == nullptr || !connection->parking().enter(spot)) return true;

  os::reserve::make_room();
  const SuppressTracing untraced;
  const Ref top = Ref::borrow(frame);
  std::shared_ptr<Step> step = stepping::take();
  if (step) rearm();  // Other threads should not pay for a step while this one waits.
  if (step && step->purpose && stop.reason == link::StopReason::kStep) stop = *step->purpose;
  if (exception != nullptr && stop.text.empty()) {
    stop.text = describe_error(Ref::borrow(exception));
  }
  const bool is_at_line =
      frame == PyEval_GetFrame() && exception == nullptr && stop.reason != link::StopReason::kCall;
  StopLoop loop(*connection, spot,
                Ref(Py_BuildValue(
                    "(iOOOO)", stop.thread, top.or_none(), Ref::borrow(exception).or_none(),
                    step ? step->returned.or_none() : Py_None, is_at_line ? Py_True : Py_False)));
  ++tally().begun;
  connection->send(stop);
  const std::optional<link::Resume> resume = loop.serve();
  const bool is_same_process = session::connection() == connection;
  if (is_same_process) ++tally().ended;
  if (is_same_process) connection->pass_on(connection->parking().leave(spot));
  const Ref raised = loop.finish();
  os::reserve::fill();

  config::apply_newest();  // A breakpoint that was removed just now must not fire again.
  if (const Ref call = loop.detour(); call && !raised && is_same_process) {
    connection->send(link::Running{stop.thread});
    if (!Ref(PyObject_CallNoArgs(call.get()))) return false;
    // It is the same stop, but no new hit and no new failure.
    link::Stopped again{.reason = stop.reason, .text = stop.text};
    if (exception == nullptr && is_at_line) again.reason = link::StopReason::kStep;
    return park(std::move(again), frame, exception);
  }
  if (const Ref request = loop.replay(); request && resume && !raised) {
    replay::begin(request, resume->motion != link::Motion::kContinue &&
                               resume->motion != link::Motion::kCarryOn);
    raise_error(request);
    return false;
  }
  if (!resume || resume->motion != link::Motion::kCarryOn) {
    step = resume ? stepping::make(*resume, frame) : nullptr;
    // The user's frames that a failure shows have ended. The one that is left is a library's.
    if (step && exception != nullptr && !info_of(frame).is_user()) step->kind = Step::Kind::kAdrift;
  }
  if (step && hook_state().config().client) {
    hook_state().steps.push_back(std::move(step));
    rearm();
  } else if (is_same_process && (!resume || (resume->motion != link::Motion::kContinue &&
                                             resume->motion != link::Motion::kCarryOn))) {
    connection->send(link::Running{stop.thread});
  }
  if (raised) raise_error(raised);
  return !raised;
}

}  // namespace dapdbg::cpython
