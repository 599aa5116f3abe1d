#include "adapter/dap/events.hpp"

#include <utility>

#include "adapter/core/filters.hpp"
#include "adapter/dap/debuggee.hpp"
#include "adapter/dap/handlers.hpp"

namespace dapdbg::dap {
namespace {

const char* reason_name(link::StopReason reason) {
  using enum link::StopReason;
  switch (reason) {
    case kBreakpoint:
    case kCall:
      return "breakpoint";
    case kFunctionBreakpoint:
      return "function breakpoint";
    case kStep:
      return "step";
    case kPause:
      return "pause";
    case kEntry:
      return "entry";
    case kException:
    case kCrash:
      return "exception";
    case kJump:
      return "goto";
    case kRestart:
      return "restart";
  }
  return "pause";
}

/// VS Code gives this all the room that it wants beside the thread's name, and cuts the name. Its
/// own words, such as "Paused on breakpoint", leave too little for a worker's number.
std::string_view badge_of(const core::Stop& stop) {
  if (stop.reason == link::StopReason::kCrash) return "Crash";
  if (stop.failure == core::FailureOrder::kFirst) return "First failure";
  if (stop.failure == core::FailureOrder::kLater) return "Later failure";
  if (const core::Filter* filter = core::find_filter(stop.filter)) return filter->stop_label;
  switch (stop.reason) {
    case link::StopReason::kBreakpoint:
    case link::StopReason::kFunctionBreakpoint:
    case link::StopReason::kCall:
      return "Breakpoint";
    case link::StopReason::kException:
      return "Exception";
    case link::StopReason::kRestart:
      return "Replay";
    default:
      return "Paused";
  }
}

}  // namespace

void Events::command_started(const link::Command& command) {
  session_.debuggee().on_command_started(command);
}

void Events::process_joined(const link::Hello& process) { session_.debuggee().on_joined(process); }

void Events::thread_started(core::ThreadId thread) {
  if (!session_.client.takes_thread_events) return;
  session_.send_event("thread", {{"reason", "started"}, {"threadId", core::number(thread)}});
}

void Events::thread_exited(core::ThreadId thread) {
  if (!session_.client.takes_thread_events) return;
  session_.send_event("thread", {{"reason", "exited"}, {"threadId", core::number(thread)}});
}

void Events::stopped(const core::Stop& stop) {
  session_.debuggee().drain_output();
  if (!stop.advice.empty() && !session_.client.prints_stop_text) {
    session_.send_output("console", stop.text + "\n" + stop.advice + "\n");
  }
  Json body = {{"reason", reason_name(stop.reason)},
               {"description", badge_of(stop)},
               {"threadId", core::number(stop.thread)},
               {"allThreadsStopped", stop.all_threads}};
  if (!stop.text.empty()) body["text"] = stop.text;
  if (!stop.breakpoints.empty()) {
    body["hitBreakpointIds"] = list_of(stop.breakpoints, core::number<core::BreakpointId>);
  }
  session_.send_event("stopped", std::move(body));
  // Helix 25.07 selects no thread at a session's first stop, and then cannot continue.
  if (!std::exchange(has_stopped_, true) && !session_.client.takes_thread_events) {
    session_.send_event("thread", {{"reason", "started"}, {"threadId", core::number(stop.thread)}});
  }
}

void Events::wait_changed(core::ThreadId thread) {
  if (session_.client.caches_thread_names) thread_started(thread);
}

void Events::continued(core::ThreadId thread, bool all) {
  session_.send_event("continued",
                      {{"threadId", core::number(thread)}, {"allThreadsContinued", all}});
}

void Events::stack_changed(core::ThreadId thread) {
  if (!session_.client.takes_invalidated) return;
  session_.send_event("invalidated",
                      {{"areas", Json::array({"stacks"})}, {"threadId", core::number(thread)}});
}

void Events::breakpoint_changed(const core::Breakpoint& breakpoint) {
  session_.send_event(
      "breakpoint", {{"reason", "changed"}, {"breakpoint", describe(session_.client, breakpoint)}});
}

void Events::output(std::string_view category, std::string_view text) {
  session_.debuggee().drain_output();
  session_.send_output(category, text);
}

void Events::notice(core::ProcessId /*process*/, const link::Notice& notice) {
  Json body = Json::parse(notice.body, nullptr, false);
  if (body.is_object()) session_.send_event(("dapdbg/" + notice.name).c_str(), std::move(body));
}

void Events::disconnect_requested() { session_.send_event("dapdbg/stoptrace", Json::object()); }

void Events::ended(std::optional<int> status) { session_.debuggee().on_ended(status); }

}  // namespace dapdbg::dap
