#include "adapter/core/stops.hpp"

#include <algorithm>
#include <utility>

#include "adapter/core/filters.hpp"

namespace dapdbg::core {
namespace {

using namespace std::chrono_literals;
using link::Motion;
using link::StopReason;

/// After this, a step may be waiting for a thread that is parked, so the others get their turn.
constexpr auto kStepTimeout = 2s;
/// A thread that has not reached a line by then is taken to be in native code.
constexpr auto kPauseTimeout = 250ms;
/// How long an evaluation may keep a thread that has been told to go on.
constexpr auto kEvaluationTimeout = 1s;
constexpr std::size_t kMostExceptions = 256;

Error not_stopped(ThreadId thread) {
  return Error("thread " + std::to_string(number(thread)) + " is not stopped");
}

/// A step over a collective lasts until the other ranks get there too.
void explain_long_step(const Stops::Parts& parts, const Stops& stops, ThreadId stepper) {
  if (stops.parked().empty()) return;
  parts.threads.refresh([parts, &stops, stepper] {
    const auto& threads = parts.threads.all();
    if (!threads.contains(stepper)) return;
    std::string names;
    for (const ThreadId id : stops.parked()) {
      if (id == stepper) return;
      if (threads.at(id).place.process == threads.at(stepper).place.process) continue;
      names += (names.empty() ? "" : ", ") + threads.at(id).name;
    }
    if (names.empty()) return;
    parts.context.observer().output(
        "console", "dapdbg: " + threads.at(stepper).name +
                       " has not finished its step. It may be waiting for a stopped thread: " +
                       names + ". `%continue` lets every stopped thread go.\n");
  });
}

}  // namespace

bool Stops::has(ThreadId thread, Phase phase) const {
  const auto found = states_.find(thread);
  return found != states_.end() && found->second.phase == phase;
}

bool Stops::is_parked(ThreadId thread) const {
  return has(thread, Phase::kReported) || has(thread, Phase::kWaiting) ||
         has(thread, Phase::kPaused);
}

std::vector<ThreadId> Stops::parked() const {
  std::vector<ThreadId> threads;
  for (const auto& [thread, state] : states_) {
    if (is_parked(thread)) threads.push_back(thread);
  }
  return threads;
}

const Stop& Stops::stop_of(ThreadId thread) const {
  if (!is_parked(parts_.threads.at(thread).id)) throw not_stopped(thread);
  return states_.at(thread).stop;
}

void Stops::on_stopped(ProcessId process, link::Stopped stopped) {
  if (stopped.filter == kDuplicateData && !repeats_.admit(stopped)) {
    parts_.processes.at(process).send(link::Resume{stopped.thread, Motion::kCarryOn, {}});
    return;
  }
  Stop stop{.reason = stopped.reason,
            .filter = stopped.filter,
            .text = std::move(stopped.text),
            .advice = std::move(stopped.advice)};
  for (const std::int32_t id : stopped.breakpoints) {
    if (parts_.breakpoints.admit_hit(BreakpointId{id}))
      stop.breakpoints.push_back(BreakpointId{id});
  }
  if (stop.reason == StopReason::kEntry && is_past_entry_) {
    parts_.processes.at(process).send(link::Resume{stopped.thread, Motion::kContinue, {}});
    return;
  }
  const bool is_void = !stopped.breakpoints.empty() && stop.breakpoints.empty();
  if (is_void && stopped.ends_step) stop.reason = StopReason::kStep;
  if (parts_.context.client == nullptr || (is_void && !stopped.ends_step) ||
      (stop.reason == StopReason::kPause && !is_pausing_) || is_echo(stopped)) {
    parts_.processes.at(process).send(link::Resume{stopped.thread, Motion::kCarryOn, {}});
    return;
  }

  const Place place{process, stopped.thread};
  const ThreadId thread = stop.thread = parts_.threads.learn(place);
  parts_.inspection.forget(place);
  if (has(thread, Phase::kSteppingOffHold) && stop.reason == StopReason::kPause) {
    stop.reason = StopReason::kStep;
  }
  const bool has_focus = stepper_ == thread || pause_target_ == thread || has(thread, Phase::kHeld);
  const bool was_stepping = has(thread, Phase::kStepping);
  const bool is_pause = stop.reason == StopReason::kPause;
  drop(thread);
  states_[thread] = {is_pause ? Phase::kPaused : Phase::kWaiting, std::move(stop)};

  if (has_focus) {
    report(thread, Phase::kReported);
  } else if (is_pause) {
    parts_.context.observer().stack_changed(thread);
  } else {
    queue_.insert(was_stepping ? queue_.begin() : queue_.end(), thread);
    report_next();
    if (is_waiting(thread)) parts_.context.observer().wait_changed(thread);
  }
}

bool Stops::is_echo(const link::Stopped& stopped) {
  if (stopped.identity.empty()) return false;
  const bool is_known = std::ranges::any_of(exceptions_, [&](const std::string& identity) {
    return stopped.original.find(identity) != std::string::npos;
  });
  // An echo counts too, as it may be passed on again.
  if (exceptions_.size() == kMostExceptions) exceptions_.pop_front();
  exceptions_.push_back(stopped.identity);
  return is_known;
}

void Stops::report(ThreadId thread, Phase phase) {
  State& state = states_.at(thread);
  state.phase = phase;
  std::erase(queue_, thread);
  if (pause_target_ == thread) pause_target_.reset();
  if (stops_all_) set_pausing(true);
  state.stop.all_threads = is_pausing_;
  order_failure(state.stop);
  parts_.context.observer().stopped(Stop(state.stop));
}

void Stops::order_failure(Stop& stop) {
  const Filter* filter = find_filter(stop.filter);
  if (stop.reason != StopReason::kCrash && (filter == nullptr || !filter->is_failure)) return;
  stop.failure = first_failure_ ? FailureOrder::kLater : FailureOrder::kFirst;
  if (first_failure_) {
    parts_.context.observer().output(
        "console", "dapdbg: this failure comes after the job's first: " + *first_failure_ + "\n");
  } else {
    first_failure_ = stop.text.substr(0, stop.text.find('\n'));
  }
}

/// Lets the answer to the request in hand go out before the next stop does.
void Stops::report_next_soon() {
  if (!queue_.empty()) next_report_ = parts_.context.after(0ms, [this] { report_next(); });
}

void Stops::report_next() {
  const bool is_focus_taken =
      stepper_ || std::ranges::any_of(states_, [](const auto& entry) {
        return entry.second.phase == Phase::kReported || entry.second.phase == Phase::kHeld;
      });
  if (!is_focus_taken && !queue_.empty()) report(queue_.front(), Phase::kReported);
}

void Stops::drop(ThreadId thread) {
  states_.erase(thread);
  std::erase(queue_, thread);
  evaluation_timer_.erase(thread);
  if (stepper_ == thread) {
    stepper_.reset();
    step_timer_.reset();
  }
}

void Stops::release(ThreadId thread, Motion motion, std::optional<link::CallSite> target) {
  const Place place = parts_.threads.at(thread).place;
  const bool was_parked = is_parked(thread);
  const bool was_waiting = is_waiting(thread);
  drop(thread);
  if (was_waiting) parts_.context.observer().wait_changed(thread);
  if (was_parked) leave_entry();
  parts_.inspection.forget(place);
  parts_.inspection.forget({place.process});
  if (!was_parked) return;
  parts_.processes.at(place.process).send(link::Resume{place.thread, motion, std::move(target)});
  if (auto unanswered = parts_.processes.questions_at(place); !unanswered.empty()) {
    evaluation_timer_[thread] = parts_.context.after(kEvaluationTimeout, [this, unanswered] {
      for (const QuestionId question : unanswered) parts_.processes.cancel(question);
    });
  }
}

/// The other ranks have waited at their first lines while the user set breakpoints. Going on from
/// any stop counts, since a breakpoint on the first line takes the place of the stop on entry.
void Stops::leave_entry() {
  if (std::exchange(is_past_entry_, true)) return;
  publish_();
  for (const ThreadId thread : parked()) {
    if (is_waiting(thread) && states_.at(thread).stop.reason == StopReason::kEntry) {
      release(thread, Motion::kContinue);
    }
  }
}

void Stops::set_pausing(bool pausing) {
  if (is_pausing_ == pausing) return;
  is_pausing_ = pausing;
  publish_();
  if (pausing) return;
  pause_target_.reset();
  for (const auto& [thread, state] : std::map(states_)) {
    if (state.phase == Phase::kPaused) {
      release(thread, Motion::kCarryOn);
    } else if (state.phase != Phase::kWaiting && state.phase != Phase::kStepping) {
      release(thread, Motion::kContinue);
    }
  }
  // The client may have been told who awaits whom, which holds only while the job is paused.
  const auto& threads = parts_.threads.all();
  if (!threads.empty()) parts_.context.observer().wait_changed(threads.begin()->first);
}

bool Stops::resume(ThreadId thread) {
  const bool was_pausing = is_pausing_;
  const bool was_parked = is_parked(parts_.threads.at(thread).id);
  if (!was_pausing && !was_parked) throw not_stopped(thread);
  set_pausing(false);
  // A hit that is still queued has not been seen, even if the client names its thread.
  if (is_parked(thread) && !(was_pausing && is_waiting(thread))) release(thread, Motion::kContinue);
  report_next_soon();
  return parked().empty();
}

void Stops::resume_all() {
  set_pausing(false);
  for (const ThreadId thread : parked()) release(thread, Motion::kContinue);
}

void Stops::step(ThreadId thread, Motion motion, std::optional<link::CallSite> target) {
  const bool was_parked = is_parked(parts_.threads.at(thread).id);
  if (!was_parked && !is_pausing_) throw not_stopped(thread);
  release(thread, motion, std::move(target));
  states_[thread].phase = was_parked ? Phase::kStepping : Phase::kSteppingOffHold;
  stepper_ = thread;
  step_timer_.reset();
  if (!was_parked) {
    // Only the pause can stop it, so the pause must last. It may be waiting for a thread that the
    // pause holds, so it is shown again rather than leave the job stuck with no stop.
    step_timer_ = parts_.context.after(kStepTimeout, [this, thread] { pause(thread); });
    return;
  }
  step_timer_ = parts_.context.after(kStepTimeout, [this, thread] {
    stepper_.reset();
    if (is_pausing_) {
      set_pausing(false);
      parts_.context.observer().continued(thread, true);
    }
    explain_long_step(parts_, *this, thread);
    report_next();
  });
}

void Stops::pause(ThreadId thread) {
  pause_target_ = parts_.threads.at(thread).id;
  stepper_.reset();
  step_timer_.reset();
  // A step that began in an earlier pause ignores that one, but must heed this one.
  if (has(thread, Phase::kStepping) && std::exchange(is_pausing_, false)) publish_();
  set_pausing(true);
  pause_timer_ = parts_.context.after(is_parked(thread) ? 0ms : kPauseTimeout, [this, thread] {
    if (pause_target_ != thread) return;
    const Phase phase = is_parked(thread) ? Phase::kReported : Phase::kHeld;
    // A hit that was queued is reported as what it is, and no hit is reported twice.
    if (!is_waiting(thread)) states_[thread].stop = {.thread = thread};
    report(thread, phase);
  });
}

void Stops::moved(ThreadId thread, StopReason reason) {
  if (!is_parked(thread)) return;
  parts_.inspection.forget(parts_.threads.at(thread).place);
  states_[thread].stop = {.thread = thread, .reason = reason};
  report(thread, Phase::kReported);
}

void Stops::report_again(ThreadId thread) const {
  if (has(thread, Phase::kReported)) parts_.context.observer().stopped(Stop(stop_of(thread)));
}

void Stops::on_running(Place place) {
  if (parts_.context.client == nullptr) return;
  const ThreadId thread = parts_.threads.learn(place);
  const bool ends_pause = is_pausing_ && (stepper_ == thread || has(thread, Phase::kReported));
  drop(thread);
  parts_.inspection.forget(place);
  if (ends_pause) set_pausing(false);
  parts_.context.observer().continued(thread, ends_pause);
  report_next_soon();
}

void Stops::on_thread_exit(ThreadId thread) {
  const bool was_shown = has(thread, Phase::kReported) || has(thread, Phase::kHeld);
  const bool had_focus = was_shown || stepper_ == thread || pause_target_ == thread;
  if (pause_target_ == thread) pause_target_.reset();
  drop(thread);
  parts_.inspection.forget(parts_.threads.at(thread).place);
  // nvim-dap would take it to be stopped for ever, and so continue every later stop by itself.
  if (was_shown) parts_.context.observer().continued(thread, false);
  if (!had_focus || !is_pausing_) {
    report_next_soon();
    return;
  }
  // The job must not stay paused with no stop for the client to continue from.
  next_report_ = parts_.context.after(0ms, [this] {
    report_next();
    const auto& threads = parts_.threads.all();
    const bool is_shown =
        std::ranges::any_of(parked(), [&](ThreadId each) { return has(each, Phase::kReported); });
    if (is_pausing_ && !is_shown && !threads.empty()) pause(threads.begin()->first);
  });
}

void Stops::on_breakpoints_changed() {
  for (const ThreadId thread : std::deque(queue_)) {
    std::vector<BreakpointId>& hit = states_.at(thread).stop.breakpoints;
    const auto is_gone = [&](BreakpointId id) { return parts_.breakpoints.find(id) == nullptr; };
    if (std::erase_if(hit, is_gone) > 0 && hit.empty()) release(thread, Motion::kCarryOn);
  }
}

void Stops::reset() {
  is_past_entry_ = false;
  states_.clear();
  queue_.clear();
  stepper_.reset();
  pause_target_.reset();
  first_failure_.reset();
  exceptions_.clear();
  repeats_ = {};
  is_pausing_ = false;
  step_timer_.reset();
  evaluation_timer_.clear();
}

}  // namespace dapdbg::core
