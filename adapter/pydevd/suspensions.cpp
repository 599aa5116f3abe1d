#include "adapter/pydevd/suspensions.hpp"

#include "adapter/pydevd/crash.hpp"

#include <utility>

namespace dapdbg::pydevd {
namespace {

using namespace std::chrono_literals;
using core::ThreadId;
using link::StopReason;

/// Run to Cursor looks like a Resume, but addresses one thread only.
constexpr auto kResumeTimeout = 500ms;
/// A thread of a paused job that has not parked by then is shown where it is blocked.
constexpr auto kParkingTimeout = 250ms;

link::Motion motion_of(Command step) {
  if (step == Command::kStepOver) return link::Motion::kStepOver;
  return step == Command::kStepOut ? link::Motion::kStepOut : link::Motion::kStepIn;
}

}  // namespace

template <typename Callback>
auto Suspensions::while_suspended(const Suspension& suspension, Callback stage) {
  return [weak = std::weak_ptr(suspensions_.at(suspension.thread)),
          stage = std::move(stage)](auto... results) {
    if (const auto live = weak.lock()) stage(*live, std::move(results)...);
  };
}

bool Suspensions::is_shown(ThreadId thread) const {
  const auto found = suspensions_.find(thread);
  return found != suspensions_.end() && !found->second->shown_as.empty();
}

void Suspensions::on_stopped(const core::Stop& stop) {
  if (std::exchange(echo_, std::nullopt) == stop.thread && stop.reason == StopReason::kPause)
    return;
  const Stage as_it_is = [this](Suspension& suspension) { finish(suspension); };
  if (stop.reason == StopReason::kException) {
    const Command reason =
        stop.filter == "raised" ? Command::kRaisedException : Command::kSetExceptionBreakpoint;
    prepare(stop.thread, true, reason, [this, stop](auto& it) { explain_exception(it, stop); });
  } else if (stop.reason == StopReason::kCrash) {
    prepare(stop.thread, true, Command::kSuspend, [this, stop](Suspension& suspension) {
      print_crash(parts_.job, parts_.channel, stop);
      finish(suspension);
    });
  } else if (const auto hit = parts_.breakpoints.line_behind(stop)) {
    if (hit->suspend_all) {
      parts_.job.stops().pause(stop.thread);
      echo_ = stop.thread;
    }
    prepare(stop.thread, true, Command::kSetBreakpoint,
            [this, hit = *hit](Suspension& suspension) { explain_line_hit(suspension, hit); });
  } else if (stop.reason == StopReason::kStep && steps_.contains(stop.thread)) {
    prepare(stop.thread, true, steps_.at(stop.thread), as_it_is);
  } else {
    const bool has_jumped = stop.reason == StopReason::kJump;
    prepare(stop.thread, true, has_jumped ? Command::kJump : Command::kSuspend, as_it_is);
  }
}

void Suspensions::prepare(ThreadId thread, bool has_focus, Command reason, Stage next) {
  end(thread, reason);
  const auto& fresh = suspensions_[thread] = std::make_shared<Suspension>();
  *fresh = {.thread = thread, .has_focus = has_focus, .reason = reason};

  const auto take_frames = [this, next = std::move(next)](
                               Suspension& suspension, core::Result<std::vector<core::Frame>> got) {
    if (auto* frames = std::get_if<0>(&got)) {
      for (auto& [id, details, source] : *frames) {
        if (details.label || details.kind == link::FrameKind::kNative) continue;
        if (suspension.frames.empty()) suspension.top = id;
        suspension.frames.push_back({std::to_string(core::number(id)), std::move(details.name),
                                     std::move(details.path), details.line});
      }
    }
    if (suspension.frames.empty()) {
      finish(suspension);
    } else {
      next(suspension);
    }
  };
  const auto ask_for_frames = [this, take_frames](Suspension& suspension) {
    parts_.job.inspection().stack(suspension.thread, while_suspended(suspension, take_frames));
  };
  core::Threads& threads = parts_.job.threads();
  threads.refresh(threads.at(thread).place.process, while_suspended(*fresh, ask_for_frames));
}

void Suspensions::explain_line_hit(Suspension& suspension, const SetBreakpoint& hit) {
  // The IDE knows a hit only by its place. No code lies between that and where it really is.
  suspension.frames.front().file = hit.place.file;
  suspension.frames.front().line = hit.place.line;
  if (hit.log_expression.empty()) {
    finish(suspension);
    return;
  }
  const auto take_text = [this](Suspension& logged, std::string text) {
    logged.note = std::move(text);
    finish(logged);
  };
  parts_.inspection.log_text(suspension.top, hit.log_expression,
                             while_suspended(suspension, take_text));
}

void Suspensions::explain_exception(Suspension& suspension, const core::Stop& stop) {
  const auto take_id = [this](Suspension& raised, std::string id) {
    raised.note = std::move(id);
    if (raised.note.empty()) {
      pass_over(raised.thread);
    } else {
      finish(raised);
    }
  };
  parts_.inspection.match_exception(suspension.top, parts_.breakpoints.exceptions_behind(stop),
                                    while_suspended(suspension, take_id));
}

void Suspensions::finish(Suspension& suspension) {
  // The IDE shows no stop without frames, and would so offer no way to go on.
  const bool is_pause =
      suspension.reason == Command::kSuspend && !has_crashed(parts_.job, suspension.thread);
  if (suspension.has_focus && suspension.frames.empty() && !is_pause) {
    pass_over(suspension.thread);
    return;
  }
  suspension.is_ready = true;
  if (suspension.has_focus) {
    steps_.erase(suspension.thread);
    if (parts_.job.stops().is_pausing()) {
      shows_other_threads_ = true;
      show_other_threads(false);
      parking_timer_ = parts_.loop.after(kParkingTimeout, [this] {
        parts_.job.threads().refresh([this] { show_other_threads(true); });
      });
    }
  }
  show_what_is_ready();
}

/// Lets a thread go on from a stop that the IDE has no use for, as if it had not stopped.
void Suspensions::pass_over(ThreadId thread) {
  suspensions_.erase(thread);
  core::Stops& stops = parts_.job.stops();
  if (steps_.contains(thread)) {
    stops.step(thread, link::Motion::kCarryOn);
  } else if (stops.is_pausing()) {
    stops.pause(thread);
  } else {
    stops.resume(thread);
  }
}

void Suspensions::show_other_threads(bool also_unparked) {
  if (!shows_other_threads_) return;
  std::vector<ThreadId> others = parts_.job.stops().parked();
  if (also_unparked) {
    for (const auto& [id, thread] : parts_.job.threads().all()) {
      if (!steps_.contains(id)) others.push_back(id);
    }
  }
  for (const ThreadId thread : others) {
    if (!suspensions_.contains(thread)) on_stack_changed(thread);
  }
}

void Suspensions::on_stack_changed(ThreadId thread) {
  if (!shows_other_threads_) return;
  prepare(thread, false, Command::kSuspend, [this](Suspension& suspension) { finish(suspension); });
}

void Suspensions::show_what_is_ready() {
  if (!unaddressed_.empty()) return;
  // The IDE goes to the first stop that it hears of.
  for (const bool has_focus : {true, false}) {
    for (const auto& [thread, each] : suspensions_) {
      if (each->has_focus != has_focus || !each->shown_as.empty()) continue;
      if (!each->is_ready && has_focus) return;
      if (!each->is_ready || each->frames.empty()) continue;
      each->shown_as = parts_.threads.announce(thread);
      parts_.channel.send(suspended_event(each->shown_as, each->reason, each->note, each->frames));
    }
  }
}

void Suspensions::handle(const Suspend& request) {
  const std::optional<ThreadId> thread = parts_.threads.find(request.thread);
  if (!thread || suspensions_.contains(*thread)) return;
  // The IDE's Pause addresses every thread, and the first one pauses the job.
  core::Stops& stops = parts_.job.stops();
  if (!stops.is_pausing() || steps_.contains(*thread)) stops.pause(*thread);
}

void Suspensions::handle(const Resume& request) {
  const std::optional<ThreadId> thread = parts_.threads.find(request.thread);
  if (!thread) return;
  if (is_shown(*thread)) {
    const auto go = [this, how = request.how](Suspension& shown) { move(shown.thread, how); };
    parts_.breakpoints.when_armed(while_suspended(*suspensions_.at(*thread), go));
  }
  if (request.how == Command::kResume) await_rest_of_resume(*thread);
}

/// Resume addresses every thread in turn, stopped or not. A stop that was shown in the middle of
/// that would be resumed by it before anybody had seen it.
void Suspensions::await_rest_of_resume(ThreadId addressed) {
  if (unaddressed_.empty()) unaddressed_ = parts_.threads.announced();
  unaddressed_.erase(addressed);
  resume_timer_ = parts_.loop.after(kResumeTimeout, [this] {
    unaddressed_.clear();
    show_what_is_ready();
  });
  show_what_is_ready();
}

void Suspensions::move(ThreadId thread, Command how) {
  parts_.allow_libraries(how == Command::kStepInto);
  core::Stops& stops = parts_.job.stops();
  if (how == Command::kResume) {
    on_continued(thread, stops.is_pausing());
    stops.resume(thread);
  } else {
    end(thread, how);
    steps_[thread] = how;
    stops.step(thread, motion_of(how));
  }
}

void Suspensions::answer(Sequence sequence, const Jump& request) {
  const std::optional<ThreadId> thread = parts_.threads.find(request.thread);
  if (!thread || !is_shown(*thread)) throw core::Error("that thread is not suspended");
  core::Job& job = parts_.job;
  const core::Place place = job.threads().at(*thread).place;
  const std::string path = job.paths().to_process(suspensions_.at(*thread)->frames.front().file,
                                                  job.processes().at(place.process).hello);
  const auto done = [this, sequence, thread = *thread](core::Result<link::Nothing> result) {
    if (const auto* error = std::get_if<core::Error>(&result)) {
      parts_.channel.reply(sequence, jump_reply(error->what()));
    } else {
      parts_.channel.reply(sequence, jump_reply(std::nullopt));
      parts_.job.stops().moved(thread, StopReason::kJump);
    }
  };
  job.processes().ask(place, link::JumpQuery{path, request.line}, done);
}

void Suspensions::on_continued(ThreadId thread, bool all) {
  end(thread, Command::kResume);
  if (all) {
    end_all();
  } else {
    steps_.erase(thread);
  }
}

void Suspensions::on_thread_exited(ThreadId thread) {
  on_continued(thread, false);
  unaddressed_.erase(thread);
  show_what_is_ready();
}

void Suspensions::end(ThreadId thread, Command how) {
  // Without this event, the IDE ignores the thread's next stop.
  if (is_shown(thread)) parts_.channel.send(resumed_event(suspensions_.at(thread)->shown_as, how));
  suspensions_.erase(thread);
}

void Suspensions::end_all() {
  shows_other_threads_ = false;
  parking_timer_.reset();
  while (!suspensions_.empty()) end(suspensions_.begin()->first, Command::kResume);
}

}  // namespace dapdbg::pydevd
