#include "runtime/cpython/stops/events.hpp"

#include "runtime/cpython/state/exception_filters.hpp"
#include "runtime/cpython/state/session.hpp"
#include "runtime/cpython/stops/mute.hpp"
#include "runtime/cpython/stops/park.hpp"
#include "runtime/os/threads.hpp"

namespace dapdbg::cpython::events {
namespace {

using link::StopReason;

/// Code that this thread has entered, until its first line. Only compared.
thread_local const PyCodeObject* just_entered = nullptr;

/// Fires a site's triggers, and puts those that ask for a stop in `stop`.
void fire(Site& site, PyCodeObject* code, PyFrameObject* frame, int offset, link::Stopped& stop) {
  const bool is_entry = std::exchange(just_entered, nullptr) == code;
  const bool is_new = !site.visits || site.visits->arrive(frame, offset);
  for (Trigger& trigger : site.triggers) {
    const bool on_function = !trigger.breakpoint().function.empty();
    if (PyErr_Occurred() != nullptr || !(on_function ? is_entry : is_new) || !trigger.fire()) {
      continue;
    }
    stop.reason = on_function && stop.breakpoints.empty() ? StopReason::kFunctionBreakpoint
                                                          : StopReason::kBreakpoint;
    stop.breakpoints.push_back(trigger.breakpoint().id);
  }
}

/// Whether a frame runs for spared code, with none of the user's in between. A notebook's kernel
/// carries the client's messages, so a stop on its threads, or under one of its locks, never ends.
bool is_spared(PyFrameObject* frame) {
  const engine::SourceFiles& files = hook_state().files;
  if (!files.spares_any()) return false;
  for (Ref each = Ref::borrow(frame); each; each = Ref(PyFrame_GetBack(each.frame()))) {
    const CodeInfo& info = info_of(each.frame());
    if (files.is_spared(*info.file)) return true;
    if (info.owner != engine::Owner::kDebugger && !files.is_library(info.file->real_path)) break;
  }
  return false;
}

/// The interpreter makes a frame's object on demand, and gives null if it has no memory for it.
PyFrameObject* running_frame() {
  if (PyFrameObject* frame = PyEval_GetFrame()) return frame;
  return ensure_headroom() ? PyEval_GetFrame() : nullptr;
}

bool stop_for(const char* filter, PyObject* exception, PyFrameObject* frame) {
  if (is_muted() || !filter_matches(filter, exception) || is_spared(frame)) return true;
  link::Stopped stop;
  stop.reason = StopReason::kException;
  stop.filter = filter;
  return park(std::move(stop), frame, exception);
}

}  // namespace

Verdict consider_line(PyCodeObject* code, int line, int offset) {
  PyFrameObject* frame = running_frame();
  if (frame == nullptr || is_muted()) return Verdict::kGoOn;
  if (offset == kHere) offset = offset_of(frame);

  link::Stopped stop;
  const CodeInfo& info = info_of(code);
  if (const std::shared_ptr<Plan> plan = info.plan) {
    if (Site* site = plan->at(line)) fire(*site, code, frame, offset, stop);
    if (PyErr_Occurred() != nullptr) return Verdict::kRaise;
  }

  const std::shared_ptr<Step> step = summary.stepping ? stepping::current() : nullptr;
  const bool can_stop = info.file->can_stop_at(line) && info.owner != engine::Owner::kDebugger;
  if (step && stepping::is_repeating(*step, frame, line, offset)) {
    stop.breakpoints.clear();
  } else {
    stop.ends_step = step && can_stop && stepping::ends_at(*step, frame, info);
  }
  if (stop.breakpoints.empty()) {
    if (stop.ends_step) {
      stop.reason = step->kind == Step::Kind::kEntry ? StopReason::kEntry : StopReason::kStep;
    } else if (can_stop && hook_state().config().pausing && !(step && step->ignores_pause)) {
      stop.reason = StopReason::kPause;
    } else {
      return Verdict::kGoOn;
    }
  }

  if (is_spared(frame)) return Verdict::kGoOn;
  return park(std::move(stop), frame, nullptr) ? Verdict::kGoOn : Verdict::kRaise;
}

void on_entry(PyCodeObject* code) { just_entered = code; }

bool on_exit(PyCodeObject* code, Exit exit, PyObject* value) {
  const std::shared_ptr<Step> step = stepping::current();
  PyFrameObject* frame = step && step->frame ? running_frame() : nullptr;
  if (frame == nullptr) return true;
  const bool is_own_frame = frame == step->frame.frame();
  if (exit == Exit::kReturn &&
      (is_own_frame || Ref(PyFrame_GetBack(frame)).get() == step->frame.get())) {
    stepping::note_return(*step, code, value);
  }
  if (!is_own_frame) return true;

  switch (stepping::leave_frame(*step, exit)) {
    case stepping::Next::kStopInCaller: {
      // The callee is done but for its last instruction, so the stop shows its caller on top.
      link::Stopped stop;
      stop.reason = StopReason::kStep;
      stop.ends_step = true;
      return park(std::move(stop), step->frame.frame(), nullptr);
    }
    case stepping::Next::kGiveUp:
      stepping::take();
      session::send(link::Running{os::this_thread()});
      break;
    case stepping::Next::kGoOn:
      if (frame == step->frame.frame()) return true;
      break;
  }
  rearm();
  return true;
}

bool on_raise(PyCodeObject* code, PyObject* exception) {
  if (!info_of(code).is_user() || has_left_user_code_before(exception)) return true;
  return stop_for("raised", exception, running_frame());
}

bool on_escape(PyCodeObject* code, PyObject* exception, PyFrameObject* caller) {
  if (!info_of(code).is_user() || (caller != nullptr && info_of(caller).is_user())) return true;
  return stop_for("userUnhandled", exception, running_frame());
}

}  // namespace dapdbg::cpython::events
